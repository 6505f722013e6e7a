/** A row of SHOW TASKS or SHOW STREAMS and a CREATE may describe one object. Each knows what the other does not. */
import { placeOf } from "../../sql/location";
import type { Named, Namespace } from "../names/namespace";
import { scopeInside } from "../names/scopes";
import { withoutLayout } from "../notes";
import type { Defined } from "../types";
import { without } from "./options";
import type { Reader } from "./reader";
import { readStream } from "./streams";
import { newTask } from "./tasks";

function twinOf<Value extends Named>(namespace: Namespace<Value>, row: Defined): Value | undefined {
  const binding = namespace.bind(row.name, row.scope);
  return binding?.match === "exact" || binding?.match === "partial" ? binding.value : undefined;
}

/** The row knows the full name and the owner. */
function adopt<Value extends Named>(namespace: Namespace<Value>, twin: Value & Defined, row: Defined): void {
  const name = row.name.length > twin.name.length ? row.name : twin.name;
  namespace.rename(twin, name, twin.scope.file);
  Object.assign(twin, { scope: scopeInside(name, twin.scope), owner: row.owner ?? twin.owner });
}

/** Says whether the row had a twin. Where the two differ the row wins, since it tells what the account runs. */
export function mergeListedTask(reader: Reader): boolean {
  const { tasks } = reader.estate;
  const row = newTask(reader, false);
  const twin = twinOf(tasks, row);
  if (!twin) return false;
  adopt(tasks, twin, row);
  if (row.problem) return true;
  // An export may lack columns, so what the row leaves out stays.
  if (row.after.length) Object.assign(twin, { after: row.after, options: without(twin.options, ["SCHEDULE"]) });
  Object.assign(twin.options, row.options);
  Object.assign(twin, { when: row.when ?? twin.when, state: row.state ?? twin.state });
  if (withoutLayout(row.body?.text ?? "") !== withoutLayout(twin.body?.text ?? "")) {
    twin.body = row.body;
    twin.notes.push(
      `The account runs another body than this file gives. The one at ${placeOf(row.location)} was read.`,
    );
  }
  return true;
}

export function mergeListedStream(reader: Reader): boolean {
  const { relations, streamSources } = reader.estate;
  const row = readStream(reader, reader.defined());
  const twin = twinOf(relations, row);
  const source = streamSources.get(row);
  streamSources.delete(row);
  if (twin?.kind !== "stream" || !source) return false;
  adopt(relations, twin, row);
  Object.assign(twin, { on: row.on, mode: row.mode, properties: { ...twin.properties, ...row.properties } });
  const { name, scope } = source.uses[0];
  streamSources.set(twin, { uses: [{ name, scope: { ...scope, file: twin.scope.file } }], isBare: false });
  return true;
}
