import { exportScript } from "../../scripts/export-script";
import { EXIT } from "../exit-codes";
import { print } from "../terminal";

export function run(databases: string[]): number {
  print(exportScript(databases));
  return EXIT.done;
}
