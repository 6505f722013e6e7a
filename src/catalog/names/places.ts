export function folderOf(file: string): string {
  return file.slice(0, Math.max(file.lastIndexOf("/"), file.lastIndexOf("\\")) + 1);
}

export function baseName(file: string): string {
  return file.slice(folderOf(file).length);
}

/** The file's folder and each one around it, nearest first. The last is the empty path. */
export function foldersAbove(file: string): string[] {
  const folders = [folderOf(file)];
  for (let last; (last = folders.at(-1));) folders.push(folderOf(last.slice(0, -1)));
  return folders;
}

/** How alike two paths' folders are, so that `tasks/dev/` prefers `tables/dev/` to `tables/prod/`. */
export function likeness(file: string, other: string): number {
  const foldersOf = (path: string): string[] => folderOf(path).split(/[\\/]/);
  const own = new Set(foldersOf(file));
  return foldersOf(other).reduce((sum, folder) => sum + (own.has(folder) ? 100 : -1), 0);
}
