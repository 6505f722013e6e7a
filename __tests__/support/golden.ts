import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";

/**
 * Fails unless the checked-in file holds exactly `text`. `UPDATE=1 npx jest` writes it instead.
 * A relative path starts at the repository's root.
 */
export function expectCurrent(path: string, text: string): void {
  const file = resolve(__dirname, "../..", path);
  if (process.env.UPDATE === "1") {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  }
  if (!existsSync(file)) throw new Error(`${path} is missing. Run the test with UPDATE=1 to write it.`);
  expect(text).toBe(readFileSync(file, "utf8"));
}
