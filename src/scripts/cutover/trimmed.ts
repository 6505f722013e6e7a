/** The streams of a trimmed task: their clones at cutover, and the one run from those at rollback. */
import type { Remainder } from "../../convert/types";
import { closed } from "../../sql/layout";
import { idOf, sqlOf } from "../../sql/names";
import { block, halt, ifThen } from "../blocks";
import { remark } from "../file";
import { ifShown, requireNotStale } from "./fragments";
import type { Ledger } from "./ledger";
import type { Switch } from "./switch";

const remaindersOf = ({ pipeline }: Switch): Remainder[] => pipeline.tasks.flatMap(({ remainder }) => remainder ?? []);

export const clonesOf = (change: Switch): Remainder["clones"] => remaindersOf(change).flatMap(({ clones }) => clones);

export function requireFreeClones(change: Switch): string[] {
  return clonesOf(change).flatMap(({ stream, clone }) =>
    ifShown("EXISTS", "STREAMS", clone, [
      halt(`${idOf(clone)} exists already, and that name is needed for a clone of ${idOf(stream)}. Rename it.`),
    ]),
  );
}

/**
 * A second run keeps the first clone, since the task may have been resumed. Snowflake documents that a clone has its
 * stream's offset, and not what becomes of SHOW_INITIAL_ROWS, so the two are compared.
 */
export function cloneStreams(change: Switch): string[] {
  return clonesOf(change).flatMap(({ stream, clone }) =>
    ifShown("NOT EXISTS", "STREAMS", clone, [
      `CREATE STREAM ${sqlOf(clone)} CLONE ${sqlOf(stream)};`,
      ifThen([clone, stream].map((name) => `(SELECT COUNT(*) FROM ${sqlOf(name)})`).join("\n  <> "), [
        `DROP STREAM ${sqlOf(clone)};`,
        halt(
          `A clone of ${idOf(stream)} shows other rows than the stream, so a rollback could not rely on it. The tasks are still paused. Run rollback.sql.`,
        ),
      ]),
    ]),
  );
}

export function requireFreshClones(change: Switch): string[] {
  return clonesOf(change).flatMap(({ clone }) =>
    ifShown("EXISTS", "STREAMS", clone, requireNotStale(clone, "the old table")),
  );
}

/**
 * The last clone is made last and dropped first, so it exists only if all do. Without it, either no body was changed or
 * this has run. The clones go before any task resumes, since a later run from them would repeat what the task wrote.
 */
export function catchUp(change: Switch, ledger: Ledger): string[] {
  return remaindersOf(change).flatMap(({ clones, catchUp: statements, parameters }) => {
    const last = clones.at(-1);
    if (!last) return [];
    const settings = Object.entries(parameters);
    const transaction = block({
      body: [
        "BEGIN TRANSACTION;",
        ...statements().map((sql) => `${closed(sql)};`),
        remark("Each stream now stands where its clone does, so the task will repeat no change."),
        ...clones.map(
          ({ stream }) =>
            `INSERT INTO ${ledger.table} SELECT NULL, NULL, NULL, NULL FROM ${sqlOf(stream)} WHERE 0 = 1;`,
        ),
        "COMMIT;",
      ],
      onError: ["ROLLBACK;", "RAISE;"],
    });
    return [
      ...ifShown("EXISTS", "STREAMS", last.clone, [
        ...settings.map(([name, value]) => `ALTER SESSION SET ${name} = ${value};`),
        transaction,
        ...settings.map(([name]) => `ALTER SESSION UNSET ${name};`),
      ]),
      ...clones.toReversed().map(({ clone }) => `DROP STREAM IF EXISTS ${sqlOf(clone)};`),
    ];
  });
}
