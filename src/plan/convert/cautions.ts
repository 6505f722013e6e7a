/** What the user should know about a load that converts. */
import { columnsOf } from "../../analysis/columns";
import { isGroupingSets } from "../../snowflake/expressions";
import { builtin } from "../../snowflake/functions";
import { listOf, sentences } from "../../snowflake/wording";
import { placeOf } from "../../sql/location";
import { idOf } from "../../sql/names";
import { exprsOf } from "../../sql/walk";
import type { Context } from "./types";

export function cautions({ load, objects, task }: Context): string[] {
  const { catalog } = objects;
  const target = idOf(load.target.name);
  const byHand = catalog
    .writersOf(load.target, task)
    .filter(({ by }) => by.kind === "script" || by.kind === "procedure");
  const calls = exprsOf(load.sql.tree).filter((expr) => expr.kind === "call");
  const unknown = new Set(
    calls
      .filter((call) => !builtin(call.name) && !objects.functionNamed(call.path) && !isGroupingSets(call))
      .map(({ name }) => name),
  );
  const undefinedSources = [...load.streams.map(({ source }) => source), ...load.others].filter(
    (relation) => relation.kind === "undefined" && relation !== load.target && !columnsOf(relation, catalog),
  );
  const warnings = [
    byHand[0] &&
      `${target} is also written outside any task (${listOf(byHand.slice(0, 3).map(({ location }) => placeOf(location)))}). A dynamic table takes no such writes, and a SELECT does not hold the rows that they made.`,
    unknown.size > 0 &&
      `The input does not define ${listOf([...unknown])}, taken here to be scalar, and to give the same result for the same arguments. Write its name in full if it is not in the schema of ${target}.`,
    undefinedSources.length > 0 &&
      `The input does not define ${listOf(undefinedSources.map(({ name }) => idOf(name)))}, taken here to be a table that a dynamic table can read, whose keys and times have the types that ${target} gives them.`,
  ];
  return sentences(warnings);
}
