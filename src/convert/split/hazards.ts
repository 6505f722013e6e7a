/** Why a table cannot leave its task: what stays would not see what it saw before. */
import { taskOf } from "../../catalog/objects";
import type { Outline, Relation, Step } from "../../catalog/types";
import type { Blocker } from "../../findings/types";
import { feeding, reachedBy } from "../../ir/lineage";
import type { Load } from "../../normalize/load";
import { applyEdits, replace } from "../../sql/edits";
import { identifierOf, idOf, lastPart, parseName } from "../../sql/names";
import { stringValue } from "../../sql/strings";
import { tokenize } from "../../sql/tokens";
import { reachable } from "../../util/graph";
import type { BodyWrite } from "../body/types";
import { unavailable, type Parts } from "./parts";

/** The text of a node that stays, apart from the statements in it and from DML, whose reads are known exactly. */
function looseText(node: Outline, parts: Parts): string {
  if (node.kind === "try") return "";
  if (node.kind === "block") {
    const ranges = node.inner.flatMap((inner) => (inner.kind === "statement" && inner.range ? [inner.range] : []));
    return applyEdits(
      node.sql.text,
      ranges.map((range) => replace(range, "")),
    );
  }
  const isWrite = !node.inner.length && parts.actionsOf(node).some((step) => parts.body.statements.has(step));
  return isWrite || parts.fateOf(node) !== "kept" ? "" : node.sql.text;
}

/** The last part of each name in the text, those in `IDENTIFIER('…')` and the like included. */
function namesIn(text: string): string[] {
  return tokenize(text).flatMap((token, at, all) => {
    if (token.kind === "word" || token.kind === "quoted") return identifierOf(token).value;
    const isName = token.kind === "string" && /^(IDENTIFIER|TABLE|SYSTEM\$STREAM_\w+)$/.test(all[at - 2]?.key ?? "");
    const name = isName ? parseName(stringValue(token.text)) : null;
    return name ? lastPart(name).value : [];
  });
}

function readerOf({ target }: Load, parts: Parts): Blocker | undefined {
  const { catalog } = parts.body.objects;
  const above = reachable<Relation>([target], (each) => [...catalog.dependantsOf(each), ...catalog.streamsOn(each)]);
  const message = `A statement that stays reads ${idOf(target.name)}, and would no longer find it as the task has left it.`;
  const [step] = parts.kept.find(([, write]) => parts.readsOf(write).some((read) => above.has(read))) ?? [];
  if (step) return unavailable(message, step.location);
  const names = new Set([...above].map(({ name }) => lastPart(name).value));
  const node = parts.nodes.find((each) => namesIn(looseText(each, parts)).some((name) => names.has(name)));
  return node && node.kind !== "try" ? unavailable(message, node.sql.locate(0)) : undefined;
}

/** A refresh reads its sources later than the write did, and outside the task's transaction. Only a COPY is harmless. */
function sourceWriterOf(load: Load, parts: Parts): Blocker | undefined {
  const { task, body } = parts;
  const { catalog } = body.objects;
  const read = reachedBy(load, body.objects).flatMap((each) =>
    feeding(each.kind === "stream" ? each.source : each, catalog),
  );
  for (const table of new Set(read)) {
    const write = catalog
      .writersOf(table, task)
      .find((each) => taskOf(each)[0] === task && each.step && each.step.kind !== "load" && !parts.isGone(each.step));
    const message = `A statement that stays changes ${idOf(table.name)}, which ${idOf(load.target.name)} is made from. A refresh would not read it at the same point.`;
    if (write) return unavailable(message, write.location);
  }
  return undefined;
}

/** A statement that writes the table and is no part of its load, or that also writes a table which stays. */
function entangled({ target }: Load, parts: Parts): Blocker | undefined {
  const isEntangled = (step: Step): boolean => {
    const targets = parts.targetsOf(step);
    return targets.includes(target) && (step.inHandler || targets.some((other) => !parts.moved.has(other)));
  };
  const step = parts.task.steps.find(isEntangled);
  const what = step?.inHandler ? "in a handler" : "together with a table that stays";
  return step && unavailable(`${step.summary} writes ${idOf(target.name)} ${what}.`, step.location);
}

/** A handler that sets a failed batch aside lets the next one through. A refresh would fail on that batch for ever. */
function batchHandlerOf({ target, streams }: Load, parts: Parts): Blocker | undefined {
  const readsBatch = (write: BodyWrite): boolean =>
    parts.readsOf(write).some((read) => streams.some((each) => each === read));
  const [step] = parts.kept.find(([{ inHandler }, write]) => inHandler && readsBatch(write)) ?? [];
  const message = `A handler takes the batch when the write to ${idOf(target.name)} fails, and a refresh cannot skip a batch.`;
  return step && unavailable(message, step.location);
}

export const hazardOf = (load: Load, parts: Parts): Blocker | undefined =>
  entangled(load, parts) ?? readerOf(load, parts) ?? sourceWriterOf(load, parts) ?? batchHandlerOf(load, parts);
