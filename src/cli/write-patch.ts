import { accessSync, constants, existsSync, readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { encode } from "../input/encoding";
import type { SourceFile } from "../input/files";
import { systemReason } from "../input/system-errors";
import { realPathOf } from "../input/paths";
import { contentsOf, pathOf } from "../patch/contents";
import type { Patch, PatchChange } from "../patch/types";
import { UsageError } from "../util/errors";
import { removeLeftovers, statsOf, writeAll, type FileWrite } from "./write-files";

/** A file is replaced by a rename, which would pass over its permissions. Root may write any, so the mode decides. */
function protectionOf(path: string): string | null {
  const { mode, uid } = statSync(path);
  if (!(mode & 0o222)) return "is read-only";
  const user = process.geteuid?.();
  if (!user) return null;
  if (uid !== user) return "belongs to another user, and would lose its owner";
  return mode & 0o200 ? null : "is read-only";
}

function conflictOf(change: PatchChange): string | null {
  if (change.kind === "add") return statsOf(change.path) ? `${change.path} exists already.` : null;
  const { path, real, text, encoding } = change.file;
  const isSame = existsSync(real) && readFileSync(real).equals(encode(text, encoding));
  if (!isSame) return `${path} has changed since it was read. Run patch again.`;
  const protection = protectionOf(real);
  return protection && `${path} ${protection}.`;
}

/** Throws a UsageError if `--write` could not make a change. */
export function requireWritable({ changes }: Pick<Patch, "changes">): void {
  for (const change of changes) {
    const conflict = conflictOf(change);
    if (conflict) throw new UsageError(`${conflict} No file was changed.`);
  }
}

/** The real path for `--description`. Throws a UsageError if no description can or may be written there. */
export function descriptionPath(named: string, inputs: readonly SourceFile[]): string {
  const path = realPathOf(resolve(named));
  const refuse = (why: string) => new UsageError(`Cannot write the description to ${named}: it ${why}.`);
  if (named === "-") throw refuse("must be a file, since stdout is for the patch");
  if (inputs.some(({ real }) => real === path)) throw refuse("is one of the files that were read");
  if (/[/\\]$/.test(named) || (existsSync(path) && !statSync(path).isFile())) throw refuse("is not a plain file");
  const protection = existsSync(path) && protectionOf(path);
  if (protection) throw refuse(protection);
  let folder = resolve(path, "..");
  while (!existsSync(folder)) folder = resolve(folder, "..");
  try {
    accessSync(`${folder}/.`, constants.W_OK);
  } catch (error) {
    throw refuse(`is in ${folder}: ${systemReason(error)}`);
  }
  return path;
}

/** A rehearsal can take minutes, in which an editor may save a file. `others` are written with the changes. */
export async function writePatch(
  { changes }: Pick<Patch, "changes">,
  others: readonly FileWrite[] = [],
): Promise<void> {
  const clash = others.find(({ path }) => changes.some((change) => pathOf(change) === path));
  if (clash) throw new UsageError(`${clash.path} is a file of the patch. No file was changed.`);
  requireWritable({ changes });
  await writeAll([...changes.map(contentsOf), ...others]);
  // A replaced file that a killed run set aside may be the user's only copy, so those stay.
  removeLeftovers(changes.map(pathOf), ["tmp"]);
}
