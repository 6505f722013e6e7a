import { existsSync } from "node:fs";
import { dirname, isAbsolute, join, relative, sep } from "node:path";

/** With forward slashes, as git wants it. */
export const pathFrom = (root: string, path: string): string => relative(root, path).replaceAll(sep, "/");

export function isInside(folder: string, path: string): boolean {
  const inner = pathFrom(folder, path);
  return inner !== ".." && !inner.startsWith("../") && !isAbsolute(inner);
}

function* foldersAround(path: string): Generator<string> {
  for (let folder = path; folder !== dirname(folder);) yield (folder = dirname(folder));
}

/** The top of the git work tree around a file. Outside git, the working folder, or else one that holds all the files. */
export function rootOf(file: string, all: readonly string[]): string {
  const around = [...foldersAround(file)];
  const holdsAll = (folder: string): boolean => all.every((path) => isInside(folder, path));
  return around.find((folder) => existsSync(join(folder, ".git"))) ?? [process.cwd(), ...around].find(holdsAll) ?? sep;
}
