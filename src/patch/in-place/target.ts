/** The statements about an old table that would fail on a dynamic table, or that its definition now holds. */
import { searchText } from "../../catalog/bodies/text-search";
import { DML_VERBS } from "../../catalog/keywords";
import type { Relation } from "../../catalog/types";
import type { ObjectHead } from "../../sql/head";
import { idOf } from "../../sql/names";
import { tokenize } from "../../sql/tokens";
import type { PatchContext } from "../context";
import type { PatchTarget } from "../repository/members";
import { creates, where, type FileStatement } from "../repository/statements";
import { isHistory } from "../revision";
import { LeftOut } from "../types";
import { asDynamic, regrant, restream } from "./respell";

/** The actions of ALTER TABLE that a dynamic table takes too, and that its definition cannot state. */
const LASTING = /^\s*(?:(?:add|drop)\s+search\s+optimization|(?:suspend|resume)\s+recluster)/i;
const METRIC = /^\s*(?:\w+\s+data\s+metric\s+function|(?:un)?set\s+data_metric_schedule)/i;
const RENAMING = /^\s*(?:rename\s+to|swap\s+with)\b/i;
const NO_ROWS = /\b(?:limit\s+0|where\s+(?:false|0\s*=\s*1|1\s*=\s*[02]))\s*\)?\s*$/i;

/** Whether its rows come from what the new table reads anyway, as those of a first load do. */
function onlyReloads(statement: FileStatement, target: PatchTarget, { references, streams }: PatchContext): boolean {
  const isKnown = (relation: Relation): boolean =>
    target.sources.includes(relation) ||
    streams.has(relation) ||
    references.about(target.task).some((own) => references.usedBy(own).includes(relation));
  const read = references.usedBy(statement).filter((thing) => thing.kind !== "task" && thing.kind !== "other");
  const others = read.filter((relation) => relation !== target.relation);
  // A name with no definition may be that of a CTE or a table function.
  return others.some(isKnown) && others.every((other) => isKnown(other) || other.kind === "undefined");
}

function refuseRows(statement: FileStatement, { name }: PatchTarget): never {
  throw new LeftOut(
    `The statement at ${where(statement)} writes rows of its own to ${idOf(name)}, which a dynamic table cannot take. ` +
      "Write them to its source instead, or delete the statement.",
  );
}

function refuseRenaming(statement: FileStatement, { name }: PatchTarget): void {
  if (RENAMING.test(statement.text.slice(statement.head?.nameRange.end)))
    throw new LeftOut(`${idOf(name)} is renamed or swapped at ${where(statement)}.`);
}

function reviseCreation(statement: FileStatement, head: ObjectHead, target: PatchTarget, context: PatchContext): void {
  const rest = tokenize(statement.text.slice(head.nameRange.end));
  const copies = rest[0]?.key === "CLONE" || rest.some(({ key }) => key === "SELECT");
  if (copies && !NO_ROWS.test(statement.text) && !onlyReloads(statement, target, context))
    refuseRows(statement, target);
  context.revision.remove(statement);
}

function reviseOwn(statement: FileStatement, head: ObjectHead, target: PatchTarget, context: PatchContext): void {
  const { revision, references } = context;
  const action = statement.text.slice(head.nameRange.end);
  switch (statement.verb) {
    case "CREATE":
    case "DEFINE":
      return reviseCreation(statement, head, target, context);
    case "GRANT":
    case "REVOKE":
      return regrant(statement, head, context);
    case "ALTER":
      refuseRenaming(statement, target);
      if (METRIC.test(action)) return;
      return LASTING.test(action) ? revision.edit(statement, [asDynamic(statement, head)]) : revision.remove(statement);
    case "COMMENT":
      return revision.remove(statement);
    case "DROP": {
      // A DROP before the CREATE acts as OR REPLACE, and would delete the old table before the guard runs.
      const own = references.about(target.relation);
      const clears = own.slice(own.indexOf(statement)).some((next) => next.file === statement.file && creates(next));
      return clears ? revision.remove(statement) : revision.edit(statement, [asDynamic(statement, head)]);
    }
    default:
      return revision.edit(statement, [asDynamic(statement, head)]);
  }
}

function writes({ text, scope }: FileStatement, { relation }: PatchTarget, { references }: PatchContext): boolean {
  return searchText(text, scope).writes.some(({ name }) => references.catalog.resolve(name, scope) === relation);
}

function reviseUser(statement: FileStatement, target: PatchTarget, context: PatchContext): void {
  const { verb, head } = statement;
  if (head?.kind === "STREAM" && creates(statement)) return restream(statement, context);
  if (verb === "ALTER") refuseRenaming(statement, target);
  if (!(DML_VERBS.has(verb) || verb === "COPY") || !writes(statement, target, context)) return;
  const empties = verb === "TRUNCATE" || (verb === "DELETE" && !/\b(where|using)\b/i.test(statement.text));
  if (!empties && !onlyReloads(statement, target, context)) refuseRows(statement, target);
  context.revision.remove(statement);
  context.revision.warnings.add(
    `The ${verb} at ${where(statement)} is removed: ${idOf(target.name)} now fills itself from its source.`,
  );
}

export function reviseTarget(target: PatchTarget, context: PatchContext): void {
  const { references, revision } = context;
  const isOpen = (statement: FileStatement): boolean => revision.isOpen(statement);
  for (const statement of references.about(target.relation).filter(isOpen)) {
    if (statement.head) reviseOwn(statement, statement.head, target, context);
  }
  for (const statement of references.using(target.relation).filter(isOpen)) reviseUser(statement, target, context);
}

/** It runs only when somebody calls it, so it does not hold up a deploy. */
export function warnOfWriters(target: PatchTarget, context: PatchContext): void {
  const { references, revision } = context;
  for (const statement of references.using(target.relation)) {
    if (statement.head?.kind !== "PROCEDURE" || !revision.isOpen(statement) || !writes(statement, target, context))
      continue;
    const procedure = references.subjectOf(statement);
    const call =
      procedure && references.using(procedure).find((use) => use.verb === "CALL" && !revision.isRemoved(use));
    if (call && !isHistory(call)) refuseRows(call, target);
    revision.warnings.add(`The procedure at ${where(statement)} writes ${idOf(target.name)}, and will fail if called.`);
  }
}
