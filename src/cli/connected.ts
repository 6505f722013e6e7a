/** What the commands do with --connection: progress, Ctrl-C, asking before a change, and saving a result. */
import { existsSync, statSync } from "node:fs";
import { createInterface } from "node:readline";
import { connect, type Session } from "../account/driver";
import { resultBlocks, type ScriptRun } from "../account/results";
import {
  failureText,
  runScript,
  statementsOf,
  type Outcome,
  type ScriptStatement,
  type Watch,
} from "../account/script";
import { requireText } from "../input/files";
import { Terminal } from "../report/render/terminal";
import { UsageError } from "../util/errors";
import { EXIT } from "./exit-codes";
import { complain, print, terminalOptions, withProgress } from "./terminal";
import { writeAll } from "./write-files";

const SIGNALS = ["SIGINT", "SIGTERM"] as const;

export type Watched = Outcome & { readonly interrupted: boolean };

/** The first Ctrl-C cancels the running statement, and waits for it to end. A second one ends the process. */
export async function watched(
  session: Session,
  label: string,
  statements: readonly ScriptStatement[],
  onFailedBlock?: Watch["onFailedBlock"],
): Promise<Watched> {
  const controller = new AbortController();
  const release = () => SIGNALS.forEach((signal) => process.off(signal, interrupt));
  function interrupt() {
    release();
    complain("\nCancelling the running statement. Press Ctrl-C again to leave without waiting for that.");
    controller.abort();
  }
  for (const signal of SIGNALS) process.on(signal, interrupt);
  try {
    const { signal } = controller;
    const outcome = await withProgress(label, (onProgress) =>
      runScript(session, statements, { signal, onProgress, onFailedBlock }),
    );
    return { ...outcome, interrupted: signal.aborted };
  } finally {
    release();
  }
}

export interface Change {
  readonly action: string;
  /** Null is the connection's own. */
  readonly roles: readonly (string | null)[];
  /** True if the connection's database or schema may decide which objects change. */
  readonly hasBareNames?: boolean;
}

const WHEREABOUTS = `SELECT CURRENT_ORGANIZATION_NAME() || '-' || CURRENT_ACCOUNT_NAME() AS account_name,
  CURRENT_ROLE() AS role_name, CURRENT_DATABASE() AS database_name, CURRENT_SCHEMA() AS schema_name`;

/** Says what is about to change, in which account and as which role, and throws unless the user agrees. */
export async function confirm(session: Session, { action, roles, hasBareNames }: Change, yes?: boolean) {
  const answer = await session.execute(WHEREABOUTS);
  if ("kind" in answer)
    throw new UsageError(`Cannot tell the account and role: ${answer.message} Nothing was changed.`);
  const { ACCOUNT_NAME, ROLE_NAME, DATABASE_NAME, SCHEMA_NAME } = answer[0] ?? {};
  const names = [...new Set(roles.map((role) => role ?? ROLE_NAME))].join(", ");
  complain(`${action}\nAccount: ${ACCOUNT_NAME}\nRole: ${names}`);
  if (hasBareNames && DATABASE_NAME)
    complain(`Names that are not written in full: in ${[DATABASE_NAME, SCHEMA_NAME].filter(Boolean).join(".")}`);
  if (yes) return;
  process.stderr.write("Type yes to go on: ");
  const lines = createInterface({ input: process.stdin, terminal: false });
  const line = await lines[Symbol.asyncIterator]().next();
  lines.close();
  if (!line.done && /^y(es)?$/i.test(line.value.trim())) return;
  throw new UsageError("The answer was not yes, so nothing was changed. --yes goes on without asking.");
}

export function printResults(runs: readonly ScriptRun[]): void {
  print(`${new Terminal(terminalOptions()).blocks(resultBlocks(runs))}\n`);
}

export function exitCodeOfRuns(outcomes: readonly Watched[]): number {
  if (outcomes.some(({ interrupted }) => interrupted)) return EXIT.interrupted;
  if (outcomes.some(({ failure }) => failure?.kind === "lost")) return EXIT.usage;
  return outcomes.some(({ failure }) => failure) ? EXIT.found : EXIT.done;
}

export interface SaveFlags {
  readonly connection?: string;
  readonly out?: string;
}

interface Saving {
  readonly command: string;
  readonly script: string;
  /** A column that every such result has. It tells an earlier one from a file that must not be overwritten. */
  readonly column: string;
  /** What is lost with a block that fails, if the result is of use without it. */
  readonly ifBlockFails?: string;
  readonly text: (results: Outcome["results"]) => string;
}

/** Runs a script that only reads, and writes its result to --out. */
export async function saveResult(
  { connection, out }: SaveFlags,
  { command, script, column, ifBlockFails, text }: Saving,
) {
  if (connection === undefined || out === undefined)
    throw new UsageError("--connection and --out go together. With neither, the script is printed.");
  if (!/\.json$/i.test(out)) throw new UsageError(`The result is JSON, so --out needs a name that ends in .json.`);
  if (existsSync(out) && statSync(out).size > 0 && !requireText(out).text.toUpperCase().includes(`"${column}"`))
    throw new UsageError(`${out} exists, and is not a result of ${command}. Remove it, or name another file.`);
  const statements = statementsOf(script, command);
  const session = await connect(connection, command);
  const warn: Watch["onFailedBlock"] = (failure) =>
    complain(`warning: ${failureText(failure, command, session.tag)} ${ifBlockFails}`);
  const { results, failure, interrupted } = await watched(
    session,
    command,
    statements,
    ifBlockFails ? warn : undefined,
  ).finally(() => session.close());
  if (failure) {
    complain(`error: ${failureText(failure, command, session.tag)}`);
    complain(`The script only reads, so nothing was changed, and ${out} was not written. It can be run again.`);
    return interrupted ? EXIT.interrupted : EXIT.usage;
  }
  await writeAll([{ path: out, contents: text(results) }]);
  complain(`Wrote ${out}. Name it as an input of any command.`);
  return EXIT.done;
}
