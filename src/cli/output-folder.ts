/** Brings the folder of `migrate` up to date, and keeps whatever in it is the user's. */
import { accessSync, constants, existsSync, readFileSync, realpathSync, rmdirSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { someOf } from "../api/estate";
import type { LongFile, OutputFile } from "../api/types";
import { hashOf, MANIFEST, manifestText, openManifest, type PipelineOrigin } from "../input/manifest";
import { isInside } from "../input/paths";
import { systemReason } from "../input/system-errors";
import type { Plan } from "../plan/types";
import { idOf } from "../sql/names";
import { UsageError } from "../util/errors";
import { attempted, removeLeftovers, statsOf, writeAll, type FileWrite } from "./write-files";

/** The pipelines that a run speaks for. The folder's others may be halfway through a rollout. */
interface Coverage {
  /** The pipelines that the run writes, by folder. */
  readonly pipelines: ReadonlyMap<string, PipelineOrigin>;
  /** Whether the run has planned an earlier pipeline's tasks, or would have if they were still there. */
  covers(origin: PipelineOrigin | undefined): boolean;
}

/** `selective` says that the run was limited to some tasks. */
export function coverageOf({ tasks, pipelines }: Plan, paths: readonly string[], selective: boolean): Coverage {
  const planned = new Set(tasks.map(({ name, location }) => `${idOf(name)} ${resolve(location.file)}`));
  return {
    pipelines: new Map(
      pipelines.map(({ name, tasks: own }) => [
        name,
        { file: own[0]?.location.file ?? "", tasks: own.map((task) => idOf(task.name)) },
      ]),
    ),
    covers(origin) {
      if (!origin) return !selective;
      const file = resolve(origin.file);
      return (
        planned.has(`${origin.tasks[0]} ${file}`) || (!selective && paths.some((path) => isInside(resolve(path), file)))
      );
    },
  };
}

const NOT_A_FILE = "not a file";

/** Null if nothing is there. */
function hashOnDisk(path: string): string | null {
  try {
    const stats = statsOf(path);
    return !stats ? null : stats.isFile() ? hashOf(readFileSync(path, "utf8")) : NOT_A_FILE;
  } catch (error) {
    throw new UsageError(`Cannot write ${path}: ${systemReason(error)}. No file was changed.`);
  }
}

/** Finds out before a long rehearsal what would stop the writing after it. */
export function refuseUnusable(folder: string): void {
  if (!folder.trim() || folder === "-") throw new UsageError("--out needs the name of a folder.");
  let nearest = resolve(folder);
  while (!existsSync(nearest) && dirname(nearest) !== nearest) nearest = dirname(nearest);
  try {
    if (!statSync(nearest).isDirectory())
      throw new UsageError(`Cannot write to ${folder}: ${nearest} is not a folder.`);
    accessSync(nearest, constants.W_OK);
  } catch (error) {
    throw new UsageError(`Cannot write to ${folder}: ${systemReason(error)}.`);
  }
}

class Update {
  /** Files of an earlier run that are no longer wanted. Those that were edited are kept. */
  readonly removed: string[] = [];
  readonly kept: string[] = [];
  private readonly before: ReadonlyMap<string, string>;
  readonly after = new Map<string, string>();
  private readonly origins: ReadonlyMap<string, PipelineOrigin>;
  private readonly isDamaged: boolean;

  constructor(
    private readonly folder: string,
    private readonly force: boolean,
    private readonly coverage: Coverage,
  ) {
    const manifest = openManifest(folder);
    this.before = manifest?.files ?? new Map();
    this.origins = manifest?.pipelines ?? new Map();
    this.isDamaged = !manifest && existsSync(join(folder, MANIFEST));
  }

  *changes(files: Iterable<OutputFile | LongFile>): Generator<FileWrite> {
    yield* this.writes(files);
    yield* this.removals();
    const folders = new Set([...this.after.keys()].map(dirname));
    const origins = new Map([...this.origins, ...this.coverage.pipelines].filter(([name]) => folders.has(name)));
    const manifest = { path: join(this.folder, MANIFEST), contents: manifestText(this.after, origins) };
    if (hashOnDisk(manifest.path) !== hashOf(manifest.contents)) yield manifest;
  }

  private *writes(files: Iterable<OutputFile | LongFile>): Generator<FileWrite> {
    const conflicts = this.force ? [] : this.namesakes();
    for (const file of files) {
      const name = file.path;
      const contents = "text" in file ? file.text : Array.from(file.pieces, (piece) => Buffer.from(piece));
      const path = join(this.folder, name);
      const [found, written, wanted] = [hashOnDisk(path), this.before.get(name), hashOf(contents)];
      this.after.set(name, wanted);
      if (found === wanted) continue;
      if (found === null || found === written || this.force) yield { path, contents };
      else conflicts.push(`${path} ${written ? "was edited since task2dt wrote it" : "was not written by task2dt"}`);
    }
    if (conflicts.length === 0) return;
    if (this.isDamaged) {
      throw new UsageError(
        `${join(this.folder, MANIFEST)} cannot be read, perhaps because of a merge conflict, so task2dt cannot tell its own files from yours. ` +
          "No file was changed. Repair or restore it, or overwrite the files with --force.",
      );
    }
    const advice = "Move them, choose another --out, or overwrite them with --force.";
    throw new UsageError(["No file was changed, since these would be lost:", ...someOf(conflicts), advice].join("\n"));
  }

  /** The folders that this run needs, and that hold the scripts of other tasks. */
  private namesakes(): string[] {
    return [...this.coverage.pipelines].flatMap(([name, { tasks }]) => {
      const [earlier, path] = [this.origins.get(name), join(this.folder, name)];
      const isOther = earlier && !this.coverage.covers(earlier) && !earlier.tasks.some((task) => tasks.includes(task));
      return isOther && existsSync(path) ? [`${path} holds the scripts of ${earlier.tasks.join(", ")}`] : [];
    });
  }

  private *removals(): Generator<FileWrite> {
    const rewritten = new Set([...this.after.keys()].map(dirname));
    const folded = new Map([...this.after.keys()].map((name) => [name.toLowerCase(), name]));
    for (const [name, written] of this.before) {
      const path = join(this.folder, name);
      const found = this.after.has(name) ? null : hashOnDisk(path);
      if (found === null || this.isAlias(name, folded.get(name.toLowerCase()))) continue;
      const folder = dirname(name);
      if (!rewritten.has(folder) && !this.coverage.covers(this.origins.get(folder))) this.after.set(name, written);
      else if (found === written || (this.force && found !== NOT_A_FILE)) {
        this.removed.push(name);
        yield { path, contents: null };
      } else {
        this.kept.push(path);
        this.after.set(name, written);
      }
    }
  }

  /** Whether the name leads through a link to somewhere else, or is a current file on a disk that ignores case. */
  private isAlias(name: string, current: string | undefined): boolean {
    const path = join(this.folder, name);
    if (current !== undefined && statsOf(join(this.folder, current))?.ino === statsOf(path)?.ino) return true;
    return realpathSync(dirname(path)) !== join(realpathSync(this.folder), dirname(name));
  }
}

/** Returns the files of an earlier run that are no longer wanted, but were edited and so stay. */
export async function writeOutput(
  folder: string,
  files: Iterable<OutputFile | LongFile>,
  force: boolean,
  coverage: Coverage = { pipelines: new Map(), covers: () => true },
): Promise<string[]> {
  const update = new Update(folder, force, coverage);
  await writeAll(update.changes(files));
  const touched = [...update.after.keys(), ...update.removed].map((name) => join(folder, name));
  removeLeftovers(touched, ["tmp", "old"]);
  for (const name of update.removed) {
    // This fails for a folder that is not empty.
    if (dirname(name) !== ".") attempted(() => rmdirSync(join(folder, dirname(name))));
  }
  return update.kept;
}
