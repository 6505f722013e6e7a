export { cleanupScript } from "./cleanup";
export { cutoverScript } from "./cutover";
export { recoverScript } from "./recover";
export { rollbackScript } from "./rollback";
