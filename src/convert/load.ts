/** Chooses the route for one load: a SELECT if nothing forbids it, or else the port. */
import type { Column } from "../catalog/types";
import { blocker } from "../findings";
import { flagOf } from "../findings/remedies";
import type { Blocker } from "../findings/types";
import { blocked, type Blocked } from "../ir/blocked";
import { findColumn } from "../ir/scope";
import { locate } from "../ir/statement-text";
import { isVolatile } from "../ir/volatile";
import type { Load } from "../normalize/load";
import { notAWatermark } from "../prove/control-table";
import { readWrite } from "../prove/read-write";
import { idOf, quoteIdentifier } from "../sql/names";
import { columnsFrom, resolveDefaults } from "./clocks";
import { declarative } from "./declarative";
import { refused } from "./drafting";
import { numberingOf, type Numbering } from "./numbering";
import { generatedKeys, layoutOf, type Layout } from "./outputs";
import { judgePast } from "./past";
import { ported } from "./ported";
import { rebuilt } from "./rebuilt";
import { missing, sourceBlockers, whereWritten } from "./source-blockers";
import { failed, liftedIf, stands, type Attempt, type Context } from "./types";

export const isUnreadable = ({ id }: Blocker): boolean => id === "parse-error" || id === "missing-definition";

/** A statement that names a column which its target lacks cannot have run against this definition. */
function unknownColumn({ write, target }: Load, columns: readonly Column[]): Blocked | undefined {
  for (const { values } of write.exact.clauses) {
    for (const name of values.keys()) {
      if (findColumn(columns, name)) continue;
      const message = `It writes the column ${quoteIdentifier(name)}, which the input does not show in ${idOf(target.name)}.`;
      return blocked("missing-definition", message);
    }
  }
  return undefined;
}

function routes(layout: Layout, guessed: boolean, context: Context): Attempt {
  const { load, objects, choices } = context;
  if (load.control && load.rebuild) return failed(refused(notAWatermark(load.control), context));
  const read = load.rebuild ? null : readWrite(load, layout.columns, objects);
  const write = read && read.kind !== "blocked" ? read : null;
  const clocks = columnsFrom(layout.columns, load, (expr) => isVolatile(expr, objects));
  const select = read
    ? judgePast(declarative(read, clocks, layout, context), context)
    : rebuilt(clocks, layout, context);
  const mustPort = choices.strategy === "custom-incremental" || layout.numbered !== undefined;
  if (choices.strategy === "declarative" || (select.draft && !mustPort) || select.blockers.some(isUnreadable))
    return select;
  if (load.rebuild && !load.streams.length && !mustPort) return select;

  const port = guessed
    ? failed(missing(load.target, "its target, whose exact columns a port needs", whereWritten(load)))
    : ported(write, clocks, layout, context);
  const lifted = select.blockers.map((found) => liftedIf(found, port.draft !== null && "custom-incremental"));
  const followUpDeletes = port.draft
    ? []
    : load.followUpDeletes.flatMap(({ sql, task }) =>
        task
          ? [
              blocker(
                "other-writer",
                `Task ${idOf(task.name)} deletes from ${idOf(load.target.name)}, and only a SELECT could take that in.`,
                locate(sql),
              ),
            ]
          : [],
      );
  return { ...port, blockers: [...lifted, ...port.blockers, ...followUpDeletes] };
}

function withContinuing(found: Blocker, numbering: Numbering, continues: boolean): Blocker {
  const remedy = { option: "generated-keys", value: "continue" } as const;
  const flag = flagOf(remedy);
  if (numbering.kind === "refused")
    return { ...found, help: `${found.help} ${flag} does not apply: ${numbering.reason}.` };
  const help = `${found.help} Or ${flag} keeps the numbers that were issued, in a custom incremental table that numbers on.`;
  return liftedIf({ ...found, remedy, help }, continues && flag);
}

export function convertLoad(context: Context): Attempt {
  const { load } = context;
  const found = sourceBlockers(context);
  if (found.some((entry) => isUnreadable(entry) || entry.id === "unsupported-source")) return failed(...found);

  const known = load.columns;
  const unreadable = load.target.kind === "undefined" && load.target.problem;
  if (!known || unreadable)
    return failed(...found, missing(load.target, "its target, or not with all its columns", whereWritten(load)));
  const { columns, guessed } = known;
  const unknown = unknownColumn(load, columns) ?? load.binder.gaps.find(({ id }) => id === "missing-definition");
  if (unknown) return failed(...found, refused(unknown, context));
  if (context.crowd) return failed(...found, context.crowd);

  resolveDefaults(columns, context);
  const plain = layoutOf(columns, context);
  const numbering = numberingOf(plain, context);
  const { generatedKeys: mode, strategy } = context.choices;
  const continues =
    numbering?.kind === "continues" &&
    mode === "continue" &&
    strategy !== "declarative" &&
    !plain.dropped.has(numbering.column);
  const layout = continues ? { ...plain, numbered: numbering.column } : plain;
  const attempt = routes(layout, guessed, context);
  const keys = generatedKeys(layout, context, attempt.draft?.transform === "custom-incremental");
  const blockers = [
    ...found,
    ...keys.map((key) => (stands(key) && numbering ? withContinuing(key, numbering, continues) : key)),
    ...attempt.blockers,
  ];
  const guess = `The input does not show the columns of ${idOf(load.target.name)}, so they are taken from the statement. Any other column, and all types, defaults and policies, are unknown.`;
  return {
    blockers,
    warnings: [...(guessed ? [guess] : []), ...attempt.warnings],
    draft: blockers.some(stands) ? null : attempt.draft,
  };
}
