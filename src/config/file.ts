import type { PlanOptions } from "../convert/types";
import { describeProblem, requireText } from "../input/files";
import { membersOf, parseJson } from "../input/json";
import { locator } from "../input/lines";
import { UsageError } from "../util/errors";
import { describeFault, validate, type Fault } from "./schema";
import type { Node } from "jsonc-parser";

function offsetOf(node: Node, [key, ...rest]: Fault["path"]): number {
  const member = membersOf(node).findLast((each) => each.key === key);
  if (member && rest.length === 0) return member.at;
  const child = member?.value ?? (node.type === "array" && typeof key === "number" ? node.children?.[key] : undefined);
  return child ? offsetOf(child, rest) : node.offset;
}

/** JSON.parse would keep the last and drop the other without a word. */
function repeatedKeys(node: Node, path: Fault["path"]): Fault[] {
  const seen = new Set<string>();
  return membersOf(node).flatMap(({ key, value }) => {
    if (seen.has(key)) return [{ path: [...path, key], message: "It is set twice." }];
    seen.add(key);
    return repeatedKeys(value, [...path, key]);
  });
}

/** With its `$schema` and `version`. Throws a UsageError with a located line for each fault. */
export function readWholeConfig(path: string): PlanOptions {
  const file = requireText(path, `the config file ${path}`);
  const located = (offset: number, message: string) => describeProblem({ message, location: locator(file)(offset) });
  const { tree, fault } = parseJson(file.text, true);
  if (fault) throw new UsageError(located(fault.at, fault.message));
  const { settings, faults } = validate(JSON.parse(file.text), "file");
  faults.unshift(...repeatedKeys(tree, []));
  if (faults.length > 0) {
    throw new UsageError(faults.map((fault) => located(offsetOf(tree, fault.path), describeFault(fault))).join("\n"));
  }
  return settings;
}

export function readConfig(path: string): PlanOptions {
  const entries = Object.entries(readWholeConfig(path));
  return Object.fromEntries(entries.filter(([key]) => key !== "$schema" && key !== "version"));
}
