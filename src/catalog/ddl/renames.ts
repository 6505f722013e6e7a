/** RENAME and SWAP of procedures, functions, schemas and databases. */
import { idOf, type Name } from "../../sql/names";
import type { Overloads } from "../estate";
import { Container } from "../names/containers";
import type { Namespace } from "../names/namespace";
import { qualify, scopeInside } from "../names/scopes";
import type { Defined, Scope } from "../types";
import { readParameters } from "./parameters";
import type { Reader } from "./reader";
import { readSignatureKey } from "./routines";

/** The names inside a definition resolve in the schema that it has moved to. */
function move(object: { name: Name; scope?: Scope }, name: Name): void {
  object.name = name;
  object.scope &&= scopeInside(name, object.scope);
}

export function alterRoutine<Routine extends Defined>(reader: Reader, namespace: Namespace<Overloads<Routine>>): void {
  if (!/\brename\s+to\b/i.test(reader.text)) return;
  const [from, key] = [reader.name(), readSignatureKey(reader)];
  if (!reader.accept("RENAME", "TO")) return;
  const [written, { scope }] = [reader.name(), reader];
  reader.change(namespace, from, (overloads) => {
    const [routine, file = scope.file] = [overloads.variants.get(key), namespace.fileOf(overloads)];
    if (!routine) return;
    overloads.variants.delete(key);
    if (!overloads.variants.size) namespace.remove(overloads);
    const name = qualify(written, scope.schema ? scope : routine.scope);
    move(routine, name);
    const variants = namespace.rival(name, file)?.variants ?? new Map<string, Routine>();
    namespace.define({ name, variants: variants.set(key, routine) }, file);
  });
}

type Member = { name: Name } | Overloads<Defined>;

function namespacesOf({ estate }: Reader): Namespace<Member>[] {
  const { relations, tasks, graphs, procedures, functions, pipes, alerts } = estate;
  return [relations, tasks, graphs, procedures, functions, pipes, alerts];
}

function renameContainer(reader: Reader, from: Container, to: Container): void {
  const moved = (name: Name): Name => [
    ...name.slice(0, -from.depth - to.name.length),
    ...to.name,
    ...name.slice(-from.depth),
  ];
  // A task stays behind its predecessors, which are in its own schema.
  for (const task of reader.inside(reader.estate.tasks, from)) task.after = task.after.map((name) => name.slice(-1));
  for (const namespace of namespacesOf(reader)) {
    for (const member of reader.inside(namespace, from)) {
      const name = moved(member.name);
      namespace.rename(member, name);
      for (const each of [member, ...("variants" in member ? member.variants.values() : [])]) move(each, name);
    }
  }
}

/** A SWAP is not followed: one side is most often a clone, whose objects the input does not list. */
export function alterContainer(reader: Reader, kind: "DATABASE" | "SCHEMA"): void {
  const from = new Container(kind, reader.name(), reader.scope);
  const renames = reader.accept("RENAME", "TO");
  if (!renames && !reader.accept("SWAP", "WITH")) return readParameters(reader, from);
  const to = new Container(kind, reader.name(), reader.scope);
  const isFollowed = renames && reader.isHistory;
  if (isFollowed) renameContainer(reader, from, to);
  const outcome = `${renames ? "renames" : "swaps"} ${idOf(from.name)} ${renames ? "to" : "with"} ${idOf(to.name)}, and was not followed. If it has run, export both with GET_DDL.`;
  const noteTheRest = (): void => {
    for (const member of namespacesOf(reader).flatMap((namespace) => namespace.values()))
      if (from.holds(member) || (!isFollowed && to.holds(member))) reader.note(member, outcome);
  };
  if (reader.session.migration) noteTheRest();
  else reader.session.postponed.push(noteTheRest);
}
