/** The tables that calls of Snowpark write. */
import type { WriteVerb } from "../types";
import { ANY_CHANGE } from "./effects";
import { matchesOf } from "./name-patterns";

const CALL = /(?:\b(save_?as_?table|copy_into_table)|\b(write_pandas)|\.table)\(/gi;
/** These methods return no Table, and only a Table can be updated, merged into or deleted from. */
const ONLY_READS =
  /^\.table\([^()]*\)\s*\.(?:count|collect|select|filter|where|join|group_by|agg|limit|to_pandas|show)\(/;
const MAX_CALL = 2000;

interface SnowparkWrite {
  /** The name as it would stand in a string of SQL that the program puts together. */
  readonly target: string;
  readonly verbs: readonly WriteVerb[];
}

/** The items of the bracket that opens just before the text. */
function itemsIn(text: string): string[] {
  const items: string[] = [];
  let [from, depth] = [0, 0];
  for (const { 0: mark, index } of text.matchAll(/"[^"\n]*"|'[^'\n]*'|[,()[\]{}]/g)) {
    if ("([{".includes(mark)) depth++;
    else if (")]}".includes(mark)) depth--;
    if (depth < 0 || (mark === "," && !depth)) {
      items.push(text.slice(from, index).trim());
      from = index + 1;
    }
    if (depth < 0) break;
  }
  return items;
}

/** An argument may be a string, an expression, or a list of the name's parts. */
function spliced(value: string): string {
  if (value.startsWith("[")) return itemsIn(value.slice(1)).filter(Boolean).map(spliced).join(".");
  const opened = /^f?['"]/.test(value) ? value.replace(/^f?./, "") : `" + ${value}`;
  return /['"]$/.test(opened) ? opened.slice(0, -1) : `${opened} + "`;
}

export function snowparkWrites(text: string): SnowparkWrite[] {
  const changes = text.includes(".merge(")
    ? ANY_CHANGE
    : ANY_CHANGE.slice(1).filter((verb) => text.includes(`.${verb}(`));
  return matchesOf(text, CALL).flatMap(({ 0: call, 1: saves, 2: pandas, index }) => {
    const onlyReads = ONLY_READS.test(text.slice(index, index + MAX_CALL));
    const verbs = saves || pandas ? (["insert", "replace"] as const) : onlyReads ? [] : changes;
    const args = verbs.length ? itemsIn(text.slice(index + call.length, index + MAX_CALL)) : [];
    const named = (keyword: string): string | undefined =>
      args.find((arg) => arg.split("=")[0]?.trim() === keyword)?.replace(/^[^=]*=\s*/, "");
    // The connector's write_pandas takes a connection first, and a session's does not.
    const position = pandas ? (text[index - 1] === "." && !/_tools\.$/.test(text.slice(index - 7, index)) ? 1 : 2) : 0;
    const table = named("table_name") ?? named("name") ?? args[position] ?? args[position - 1];
    const parts = [named("database"), named("schema"), table].flatMap((part) => (part ? spliced(part) : []));
    return table ? [{ target: parts.join("."), verbs }] : [];
  });
}
