/** Control flow whose course only a run would tell. Every path is followed, and what they disagree on is unknown. */
import type { ts } from "ts-morph";
import type { JsTry } from "./actions";
import { ENDINGS, type Completion, type JsRun } from "./run";
import { agreed, anyOf, UNDEFINED, type JsCell } from "./values";

const MOST_ROUNDS = 5000;

export const NORMAL: Completion = { ending: "normal", value: UNDEFINED };

/** Exactly one of the paths is taken. */
export function branch(run: JsRun, node: ts.Node, paths: readonly (() => Completion)[]): Completion {
  const [mark, start] = [run.memory.mark(), run.actions.length];
  const taken = paths.map((path) => ({ ...path(), writes: run.memory.undo(mark) }));
  // The choice matters only if a path runs SQL.
  if (run.actions.slice(start).some(({ kind }) => kind === "sql")) run.decision(node, undefined, start);
  run.memory.merge(taken.map((path) => path.writes));
  const nearest = ENDINGS.find((ending) => taken.some((path) => path.ending === ending)) ?? "normal";
  for (const { ending, value } of taken) {
    if (ending !== nearest) run.guards.push({ ending, value, node, reported: false });
  }
  return { ending: nearest, value: agreed(taken.filter((path) => path.ending === nearest).map((path) => path.value)) };
}

/** Does work at whose end one kind of jump arrives: a function for `return`, a loop for `break`. */
export function destination(run: JsRun, ending: Completion["ending"], work: () => Completion): Completion {
  const mark = run.memory.mark();
  const outer = run.guards.length;
  const result = work();
  const inner = run.guards.splice(outer);
  const arriving = inner.filter((guard) => guard.ending === ending);
  run.guards.push(...inner.filter((guard) => guard.ending !== ending));
  const arrives = result.ending === ending || result.ending === "normal";
  if (arriving.length === 0) return arrives ? { ...result, ending: "normal" } : result;

  run.memory.forgetSince(mark);
  for (const { node } of arrives ? [] : arriving) run.guards.push({ ...result, node, reported: false });
  return { ending: "normal", value: anyOf([result, ...arriving].map((each) => each.value)) };
}

/** The round runs any number of times, or not at all. */
export function repeat(run: JsRun, node: ts.Node, round: () => Completion): void {
  const { memory, trial } = run;
  const older = memory.nextNumber;
  const guards = run.guards.length;
  const changing = new Set<JsCell>();
  // Trial rounds find the variables that change, so that the round on record does not take their first values as given.
  run.trial = true;
  for (let known = -1; known < changing.size;) {
    known = changing.size;
    const mark = memory.mark();
    round();
    for (const cell of memory.forgetSince(mark)) if (cell.number < older) changing.add(cell);
  }
  run.trial = trial;
  run.guards.length = guards;
  const mark = memory.mark();
  destination(run, "break", () => branch(run, node, [round, () => NORMAL]));
  memory.forgetSince(mark);
}

/** A loop, written out round by round for as long as `proceed` can tell whether another follows. */
export function loop(run: JsRun, node: ts.Node, proceed: () => boolean | null, round: () => Completion): Completion {
  return destination(run, "break", () => {
    const guards = run.guards.length;
    for (let count = 0; ; count++) {
      const proceeds = proceed();
      if (proceeds === false) return NORMAL;
      if (proceeds === null || count === MOST_ROUNDS || run.guards.slice(guards).some((guard) => !guard.reported)) {
        repeat(run, node, () => {
          const result = round();
          proceed();
          return result;
        });
        return NORMAL;
      }
      const result = round();
      if (result.ending !== "normal") return result;
    }
  });
}

/** A `try` block and its handler. The procedure is read as it runs when nothing fails. */
export function attempt(run: JsRun, node: ts.Node, block: () => Completion, handler: () => Completion): Completion {
  const { memory, inHandler } = run;
  const start = memory.mark();
  const tried: JsTry = { location: run.body.locate(node.getStart()), ending: "normal" };
  const result = run.inTry(tried, false, block);
  const success = memory.mark();
  const guards = run.guards.length;
  run.note("incidental", node);
  memory.forgetSince(start);
  // A block that always throws makes its handler the usual path.
  if (result.ending === "throw") return handler();

  run.inHandler = true;
  const failure = run.inTry(tried, true, handler);
  run.inHandler = inHandler;
  const leaves = failure.ending === "throw" || (failure.ending === "return" && run.depth === 0);
  if (run.guards.length > guards || (!leaves && failure.ending !== "normal")) tried.ending = null;
  else if (leaves) tried.ending &&= failure.ending;
  run.guards.length = guards;
  if (leaves) {
    memory.undo(success);
    return result;
  }
  memory.forgetSince(start);
  if (failure.ending === result.ending) return { ...result, value: agreed([result.value, failure.value]) };
  if (result.ending === "normal") {
    run.guards.push({ ...failure, node, reported: true });
    return result;
  }
  run.guards.push({ ...result, node, reported: false });
  return failure;
}
