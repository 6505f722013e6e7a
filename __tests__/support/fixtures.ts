import { readFileSync } from "node:fs";
import { join } from "node:path";

/** Gives the function that reads a file of that folder under fixtures/. */
export const fixturesIn =
  (folder: string, extension = "") =>
  (name: string) =>
    readFileSync(join(__dirname, "../fixtures", folder, name + extension), "utf8");
