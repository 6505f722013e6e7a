/** Brings the folder of `migrate` up to date, and keeps whatever in it is the user's. */
import { createHash } from "node:crypto";
import { accessSync, constants, existsSync, readFileSync, realpathSync, rmdirSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { someOf } from "../api/estate";
import type { OutputFile } from "../api/migration";
import { MANIFEST, manifestText, readManifest } from "../catalog/input/manifest";
import { systemReason } from "../catalog/input/system-errors";
import { UsageError } from "../sql/errors";
import { attempted, statsOf, writeAll, type FileChange } from "./write-files";

/** Git may change line ends on checkout. That is no edit. */
const hashOf = (text: string): string => createHash("sha256").update(text.replaceAll("\r\n", "\n")).digest("hex");

/** Null if nothing is there. What is not a plain file matches no hash. */
function hashOnDisk(path: string): string | null {
  try {
    const stats = statsOf(path);
    return !stats ? null : stats.isFile() ? hashOf(readFileSync(path, "utf8")) : "";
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

function* changesTo(folder: string, files: Iterable<OutputFile>, force: boolean, stale: Stale): Generator<FileChange> {
  const before = readManifest(folder);
  const after = new Map<string, string>();
  const conflicts: string[] = [];
  for (const { path: name, text } of files) {
    const path = join(folder, name);
    const [found, wanted] = [hashOnDisk(path), hashOf(text)];
    after.set(name, wanted);
    if (found === wanted) continue;
    if (found === null || found === before.get(name) || force) yield { path, contents: text };
    else
      conflicts.push(
        `${path} ${before.has(name) ? "was edited since task2dt wrote it" : "was not written by task2dt"}`,
      );
  }
  if (conflicts.length > 0) {
    const advice = "Move them, choose another --out, or overwrite them with --force.";
    throw new UsageError(
      ["No file was changed, because these would be lost:", ...someOf(conflicts), advice].join("\n"),
    );
  }

  const folded = new Map([...after.keys()].map((name) => [name.toLowerCase(), name]));
  for (const [name, hash] of before) {
    const path = join(folder, name);
    const found = after.has(name) ? null : hashOnDisk(path);
    if (found === null || isAlias(folder, name, folded.get(name.toLowerCase()))) continue;
    if (found === hash || (force && found !== "")) {
      stale.removed.push(name);
      yield { path, contents: null };
    } else {
      stale.kept.push(path);
      after.set(name, hash);
    }
  }
  const manifest = { path: join(folder, MANIFEST), contents: manifestText(after) };
  if (hashOnDisk(manifest.path) !== hashOf(manifest.contents)) yield manifest;
}

interface Stale {
  readonly removed: string[];
  readonly kept: string[];
}

/** Whether the name leads through a link to somewhere else, or is a current file on a disk that ignores case. */
function isAlias(folder: string, name: string, current: string | undefined): boolean {
  const path = join(folder, name);
  if (current !== undefined && statsOf(join(folder, current))?.ino === statsOf(path)?.ino) return true;
  return realpathSync(dirname(path)) !== join(realpathSync(folder), dirname(name));
}

/** Returns the files of an earlier run that are no longer wanted, but were edited and so stay. */
export async function writeOutput(folder: string, files: Iterable<OutputFile>, force: boolean): Promise<string[]> {
  const stale: Stale = { removed: [], kept: [] };
  await writeAll(changesTo(folder, files, force, stale));
  for (const name of stale.removed) {
    // Only an empty folder can be removed.
    for (let inner = dirname(name); inner !== "." && attempted(() => rmdirSync(join(folder, inner)));)
      inner = dirname(inner);
  }
  return stale.kept;
}
