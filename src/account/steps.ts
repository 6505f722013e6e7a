/** The steps of a rollout, and which scripts of a folder each one runs. */
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { requireText } from "../input/files";
import { hashOf, openManifest } from "../input/manifest";
import { inWaveOrder } from "../report/content/tally";
import { UsageError } from "../util/errors";
import { groupBy } from "../util/collections";
import { listOf } from "../util/wording";
import { statementsOf, type ScriptStatement } from "./script";

interface Step {
  readonly file: string;
  /** False if it only reads, or refreshes a new table. */
  readonly changes: boolean;
  /** What to know before saying yes. */
  readonly caution?: string;
  /** The state of a pipeline whose script has stopped, and how to go on. */
  readonly ifStopped: string;
  /** What to add if no handler of the script ran: after Ctrl-C, or perhaps after a lost connection. */
  readonly ifCutOff?: string;
}

const UNCHANGED = "Nothing was changed, so the step can be run again.";

export const STEPS = {
  preflight: { file: "1_preflight.sql", changes: false, ifStopped: UNCHANGED },
  create: {
    file: "2_create.sql",
    changes: true,
    ifStopped: "Some of its new tables may exist, and readers notice nothing. Run the step again to create the rest.",
    ifCutOff:
      "A backfill suspends the root task, and a second run would not resume it: check its state with SHOW TASKS.",
  },
  parity: { file: "3_parity.sql", changes: false, ifStopped: UNCHANGED },
  cutover: {
    file: "4_cutover.sql",
    changes: true,
    ifStopped:
      "Unless a check stopped it, its tasks may be paused and a table may lack its name. TASK2DT_CUTOVER holds the progress: run the step again to finish, or --step rollback on this pipeline's folder to undo it.",
  },
  cleanup: {
    file: "5_cleanup.sql",
    changes: true,
    caution: "It drops the old tables, tasks and streams. After it there is no rollback.",
    ifStopped: "Unless a check stopped it, some old objects may be gone. Run the step again to drop the rest.",
  },
  rollback: {
    file: "rollback.sql",
    changes: true,
    ifStopped: "Its tasks may be paused, and a table may lack its name. Run the step again until it has finished.",
  },
  monitor: { file: "monitor.sql", changes: false, ifStopped: UNCHANGED },
  recover: {
    file: "recover.sql",
    changes: true,
    ifStopped: "The broken table is kept, perhaps under another name. Run the step again until it has finished.",
  },
} as const satisfies Record<string, Step>;

export type StepName = keyof typeof STEPS;
export const stepOf = (name: StepName): Step => STEPS[name];

export interface PipelineScript {
  readonly pipeline: string;
  readonly path: string;
  readonly statements: readonly ScriptStatement[];
  /** The names of the tasks that it replaces, if a manifest tells. */
  readonly tasks: readonly string[];
  /** No manifest vouches for it, so it may do more than its step says. */
  readonly edited: boolean;
  /** It may change the account, as an edited script may, and a monitor that creates an alert. */
  readonly changes: boolean;
}

interface Listed {
  readonly name: string;
  readonly wave?: number | null;
}

/** Null if the folder has no plan.json, or one that lists no pipelines. */
function listedIn(folder: string): Listed[] | null {
  const path = join(folder, "plan.json");
  if (!existsSync(path)) return null;
  // That of a large estate may pass the limit on input.
  const { text } = requireText(path, path, readFileSync);
  try {
    const { pipelines } = JSON.parse(text) as { pipelines?: Listed[] };
    return pipelines?.map(({ name, wave }) => ({ name: basename(name), wave })) ?? null;
  } catch {
    throw new UsageError(`${path} is damaged. Run migrate again, or name one pipeline's folder.`);
  }
}

function scriptIn(folder: string, { file, changes }: Step, manifest: ReturnType<typeof openManifest>): PipelineScript {
  const [path, pipeline] = [join(folder, file), basename(resolve(folder))];
  const saved = requireText(path).text;
  // Git may have changed every line end, those inside strings too.
  const text = /(?<!\r)\n/.test(saved) ? saved : saved.replaceAll("\r\n", "\n");
  const statements = statementsOf(text, path);
  if (!statements.length) throw new UsageError(`${path} holds no statement.`);
  const tasks = manifest?.pipelines.get(pipeline)?.tasks ?? [];
  const edited = manifest?.files.get(`${pipeline}/${file}`) !== hashOf(text);
  const creates = statements.some(({ sql }) => sql.startsWith("CREATE"));
  return { pipeline, path, statements, tasks, edited, changes: changes || edited || creates };
}

/** Copies of a task, as in dev/ and prod/, have a pipeline each. In one account they would name the same objects. */
function refuseCopies(scripts: readonly PipelineScript[]): void {
  const uses = scripts.flatMap(({ pipeline, tasks }) => [...new Set(tasks)].map((task) => ({ pipeline, task })));
  for (const [task, copies] of groupBy(uses, (use) => use.task)) {
    if (copies.length < 2) continue;
    const pipelines = listOf(copies.map(({ pipeline }) => pipeline));
    throw new UsageError(`${pipelines} each replace a copy of ${task}. Give --wave, or name one pipeline's folder.`);
  }
}

/**
 * `folder` is the output of `migrate`, or one pipeline's folder. The scripts come in the order of their waves, and
 * backwards for a rollback. `unlisted` are folders from another run of `migrate`, which plan.json does not name.
 */
export function scriptsOfStep(folder: string, step: StepName, wave?: number) {
  const { file } = STEPS[step];
  if (!existsSync(folder) || !statSync(folder).isDirectory()) throw new UsageError(`There is no folder ${folder}.`);
  const listed = listedIn(folder);
  if (wave !== undefined && !listed?.some((pipeline) => pipeline.wave === wave))
    throw new UsageError(`No plan.json in ${folder} has a pipeline in wave ${wave}.`);
  if (existsSync(join(folder, file)))
    return { scripts: [scriptIn(folder, STEPS[step], openManifest(dirname(resolve(folder))))], unlisted: [] };

  const present = readdirSync(folder).filter((name) => existsSync(join(folder, name, file)));
  const chosen = listed && inWaveOrder(listed.filter((it) => wave === undefined || it.wave === wave));
  // A script that migrate did not write does not apply. One that was deleted since is an error.
  const manifest = openManifest(folder);
  const applies = (name: string) => present.includes(name) || !manifest || manifest.files.has(`${name}/${file}`);
  const names = chosen?.map(({ name }) => name).filter(applies) ?? present.sort();
  if (!names.length)
    throw new UsageError(
      `${folder} holds no ${file}${step === "recover" ? ", which only a port has" : ""}. Name the folder that migrate wrote.`,
    );
  const scripts = names.map((name) => scriptIn(join(folder, name), STEPS[step], manifest));
  refuseCopies(scripts);
  return {
    scripts: step === "rollback" ? scripts.reverse() : scripts,
    unlisted: present.filter((name) => listed?.every((pipeline) => pipeline.name !== name)),
  };
}

/** A script's USE statements outlast it, so the next may share its session only if it starts with the same ones. */
export function sharesSession(before: PipelineScript, next: PipelineScript): boolean {
  const uses = before.statements.filter(({ sql }) => /^USE\b/i.test(sql));
  return uses.every(({ sql }, i) => sql === next.statements[i]?.sql);
}

/** The roles that a script runs as. Null is the connection's own. */
export function rolesOf({ statements }: PipelineScript): (string | null)[] {
  const roles = statements.map(({ sql }) => /^USE\s+ROLE\s+(.*)$/is.exec(sql)?.[1] ?? null);
  return roles.filter((role, i) => role !== null || i === 0);
}
