import { replace, type Edit } from "./edits";
import { lastPart, withSuffix, type Name } from "./names";
import { qualifiersOf, replaceTable } from "./rename";
import type { Cte, Statement, TableSource } from "./tree";
import { walk } from "./walk";

/** Renames each CTE that would hide one of these objects, once a rewrite makes the statement name it. */
export function unhideEdits(statement: Statement, names: readonly Name[]): Edit[] {
  const hidden = new Set(names.filter((name) => name.length === 1).map((name) => lastPart(name).value));
  const ctes: Cte[] = [];
  const uses: TableSource[] = [];
  walk(statement, {
    body: (body) =>
      void (body.kind === "query" && ctes.push(...body.ctes.filter(({ name }) => hidden.has(name.value)))),
    source: (source) =>
      void (source.kind === "table" && source.cte && hidden.has(lastPart(source.name).value) && uses.push(source)),
  });
  if (!ctes.length) return [];
  const qualifiers = qualifiersOf(statement);
  return [
    ...ctes.map(({ name, start }) =>
      replace({ start, end: start + name.text.length }, lastPart(withSuffix([name], "_CTE")).text),
    ),
    ...uses.flatMap((use) => replaceTable(use, withSuffix(use.name, "_CTE"), qualifiers)),
  ];
}
