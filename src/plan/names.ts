import type { Name } from "../sql/names";
import type { TablePlan } from "./types";

/** The name that its readers know it by, and that it has after cutover. */
export const finalName = ({ target, definition }: TablePlan): Name => target ?? definition.name;
