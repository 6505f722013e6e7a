/**
 * What a rollback runs. The moved writes take all changes since the cutover from clones of their streams, while the
 * streams themselves still hold what came after the task's last run. The restored task would write those changes to the
 * old tables a second time. So the statements that stay take them in the same transaction, which ends with every
 * stream at one offset.
 */
import type { Properties, Step, Stream } from "../../catalog/types";
import { sessionEffect } from "../../dialect/parameters";
import type { Blocker } from "../../findings/types";
import type { Objects } from "../../ir/objects";
import { Inliner } from "../../normalize/inline";
import type { Load } from "../../normalize/load";
import { applyEdits } from "../../sql/edits";
import { dedent } from "../../sql/layout";
import { idOf, withSuffix } from "../../sql/names";
import { renameEdits } from "../../sql/rename";
import type { BodyWrite } from "../body/types";
import { sharedStream } from "../neighbours";
import type { Remainder } from "../types";
import { unavailable, type Parts } from "./parts";

type CatchUp =
  | { readonly kind: "planned"; readonly plan: Omit<Remainder, "body" | "leftOut"> }
  | { readonly kind: "refused"; readonly blocker: Blocker };

type Entry = readonly [Step, BodyWrite];

/** Why the statements that stay cannot be run once outside their task. */
function whyNot(entries: readonly Entry[], parts: Parts): Blocker | undefined {
  const { task, body } = parts;
  const { catalog } = body.objects;
  const refuse = ({ summary, location }: Step, why: string): Blocker =>
    unavailable(`A rollback must run ${summary} once, with the moved write, and ${why}.`, location);
  for (const [step, write] of entries) {
    const { tree } = write.sql;
    if (tree.kind === "create-table-as") return refuse(step, "DDL would end their transaction");
    if (body.inliner.usageOf([write.sql]).calls.some(({ kind }) => kind === "variable"))
      return refuse(step, "has no value for its variables");
    if (
      parts
        .readsOf(write)
        .some((read) => read.kind === "stream" && sharedStream(read, task, body.folded, catalog).length)
    )
      return refuse(step, "it shares a stream with another statement");
    const user = task.steps.find(
      (other) =>
        (other.kind === "side-effect" && other.reads.some((read) => write.targets.includes(read))) ||
        ("target" in other && other.kind !== "load" && write.targets.includes(other.target)),
    );
    if (user) return refuse(step, `would not run ${user.summary}`);
    const empties =
      tree.kind === "truncate" || (tree.kind === "delete" && !tree.where) || ("overwrite" in tree && tree.overwrite);
    const child = empties && catalog.tasks.find(({ after }) => after.some((link) => link.task === task));
    if (child) return refuse(step, `${idOf(child.name)} would not see that batch before the next one replaces it`);
  }
  return undefined;
}

/** The statements with full names, and with each stream's clone in its place. */
function spelledOut(run: readonly (Pick<BodyWrite, "sql"> & Pick<Remainder, "clones">)[], objects: Objects): string[] {
  const inliner = new Inliner(objects);
  return run.map(({ sql, clones }) => {
    if (!clones.length) return dedent(inliner.spelledText(sql));
    const { snippet, tree } = inliner.spelled(sql);
    const edits = renameEdits(
      tree,
      ({ name }) => clones.find(({ stream }) => idOf(stream) === idOf(name))?.clone ?? null,
    );
    return dedent(applyEdits(snippet.text, edits, tree));
  });
}

/** `isChosen` says that the split is to be made, and not only offered. */
export function catchUpOf(loads: readonly Load[], parts: Parts, isChosen: boolean): CatchUp {
  const { objects, inliner, statements } = parts.body;
  const streams = new Set<Stream>(loads.flatMap((load) => load.streams));
  const clones = [...streams].map((each) => {
    const stream = objects.nameOf(each);
    return { stream, clone: withSuffix(stream, "_PRE_CUTOVER") };
  });
  const data = parts.kept.filter(([step, { isLog }]) => !isLog && !step.inHandler);
  const shares = data.some(([, write]) =>
    parts.readsOf(write).some((read) => read.kind === "stream" && streams.has(read)),
  );
  const kept = shares ? data : [];
  const refusal = whyNot(kept, parts);
  if (refusal) return { kind: "refused", blocker: refusal };

  const run = [...statements].flatMap(([step, { sql }]) => {
    // A table that its task creates anew reads no stream, and is whole again after the next run.
    const moves = streams.size > 0 && parts.moves(step) && sql.tree.kind !== "create-table-as";
    return moves || kept.some(([other]) => other === step) ? [{ sql, clones: moves ? clones : [] }] : [];
  });
  // A statement that is past a limit must fail here, and not when the scripts are written.
  for (const { sql, clones } of isChosen ? run : [])
    void (clones.length ? inliner.spelled(sql) : inliner.spelledText(sql));
  const catchUp = spelledOut.bind(null, run, objects);
  const set = loads.flatMap(({ parameters }) => Object.entries(parameters));
  const parameters: Properties = Object.fromEntries(
    set.filter(([name]) => /^(settings|merge)$/.test(sessionEffect(name) ?? "")),
  );
  return { kind: "planned", plan: { clones, catchUp, parameters } };
}
