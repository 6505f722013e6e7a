import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";

const made: string[] = [];

afterAll(() => {
  for (const folder of made) rmSync(folder, { recursive: true, force: true });
});

/** A temporary folder that holds the files. It is removed after the test file. */
export function folderWith(files: Record<string, string | Buffer> = {}): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "task2dt-")));
  made.push(folder);
  for (const [path, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), contents);
  }
  return folder;
}

/** Everything under the folder, by relative path: the text of a file, or null for anything else. */
export function contentsOf(folder: string, at = folder): Record<string, string | null> {
  const contents = {};
  for (const entry of readdirSync(at, { withFileTypes: true })) {
    const path = join(at, entry.name);
    contents[relative(folder, path)] = entry.isFile() ? readFileSync(path, "utf8") : null;
    if (entry.isDirectory()) Object.assign(contents, contentsOf(folder, path));
  }
  return contents;
}
