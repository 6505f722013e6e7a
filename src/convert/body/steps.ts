/** What the steps that are no DML mean for a conversion. */
import type { Problem, Relation, Step } from "../../catalog/types";
import { blocker, unreadBlocker } from "../../findings";
import { flagOf } from "../../findings/remedies";
import type { Blocker } from "../../findings/types";
import { idOf, lastPart, type Name } from "../../sql/names";
import { matchesGlob } from "../../sql/globs";
import type { Declaration } from "./scratch";

export function loggingBlocker(message: string, step: Step, name: Name, dropped: boolean): Blocker {
  const remedy = { option: "drop-logging", value: lastPart(name).value } as const;
  const flag = flagOf(remedy);
  const help = `A dynamic table cannot do this. If it is only logging, ${flag} leaves it out; the refresh history records each run.`;
  return { ...blocker("side-effect", message, step.location, help), remedy, liftedBy: dropped ? flag : null };
}

/** A table that is fed from a stream is never offered to be dropped as a log. */
export function unlessFed(found: Blocker, fed: readonly Relation[]): Blocker {
  const { remedy } = found;
  const table = remedy?.option === "drop-logging" && fed.find(({ name }) => lastPart(name).value === remedy.value);
  if (!table) return found;
  return {
    ...found,
    remedy: undefined,
    help: `${idOf(table.name)} is fed from the stream, and a dynamic table cannot write a row for each run. Keep a task for it. A statement that only makes sure of a constant row can run once, outside the task.`,
  };
}

/** The procedure that the user named as logging, if the step stands in one or calls one. */
export function loggingProcedure(step: Step, globs: readonly string[]): Name | undefined {
  const names = step.kind === "call" ? [...step.within, step.procedure] : step.within;
  return names.find((name) => matchesGlob(name, globs));
}

function declarationBlocker({ target, temporary, ifNotExists, plain, location }: Declaration): Blocker {
  const name = idOf(target.name);
  if (ifNotExists && !temporary) {
    const help = `Define ${name} outside the task too, as GET_DDL does. This statement is then left out.`;
    const message = `It creates ${name} if that is missing, and nothing else shows the columns of the ${name} that exists.`;
    return blocker("procedural-logic", message, location, help);
  }
  const why = plain
    ? "and then does not fill it anew with one INSERT … SELECT"
    : "with more than a list of names and types, such as a default or a key";
  const help = temporary
    ? `Make ${name} with one CREATE TEMPORARY TABLE … AS SELECT.`
    : `Create ${name} outside the task, and replace its rows with INSERT OVERWRITE.`;
  return blocker("procedural-logic", `It creates ${name} ${why}.`, location, help);
}

/** `isAlone` says that the task has no other step, so this one is its work and no log. */
export function blockerOfStep(step: Step, isAlone = false): Blocker | null {
  const { summary, location } = step;
  switch (step.kind) {
    case "unreadable":
      return unreadBlocker(step.problem);
    case "procedural":
      return blocker("procedural-logic", `${summary} decides at run time what the task does.`, location);
    case "side-effect":
      return blocker("side-effect", `${summary} would no longer happen.`, location);
    case "call": {
      const name = idOf(step.procedure);
      const why = step.defined
        ? "whose body is not read: it is in another language, on a stage, or not the only overload that could be meant"
        : "whose definition is not in the input";
      const message = `It calls ${name}, ${why}.`;
      const found = isAlone
        ? blocker("side-effect", message, location, "Write its statements in SQL, in the task or in one procedure.")
        : loggingBlocker(message, step, step.procedure, false);
      if (step.defined) return found;
      const add = "Add it to the input: `task2dt export-script DATABASE` prints the SQL that exports it.";
      const drop = `If you know that it only logs, --drop-logging ${lastPart(step.procedure).text} leaves it out.`;
      return { ...found, id: "missing-definition", help: isAlone ? add : `${add} ${drop}` };
    }
    case "declare":
      return declarationBlocker(step);
    case "load":
    case "drop":
    case "housekeeping":
      return blocker("procedural-logic", `It also runs ${summary}, which a dynamic table cannot.`, location, OWN_TASK);
    default:
      return null;
  }
}

export const OWN_TASK =
  "Keep this task if that statement removes or changes rows that the others read or write: run apart from them, it could remove rows that were never loaded. Otherwise move it to a separate task in the same graph, keeping the order.";

export const leftOut = (step: Step, why: string): Problem => ({
  message: `${step.summary}: ${why}`,
  location: step.location,
});
