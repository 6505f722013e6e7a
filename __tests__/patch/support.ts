/** A git repository in a temporary folder, patched as a user would patch it. */
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { check, patch } from "../../src/api";
import { contentsOf, folderWith } from "../support/folders";

export const SOURCE = "CREATE TABLE IF NOT EXISTS shop.raw.orders (id NUMBER, amount NUMBER);";
export const TARGET = "CREATE TABLE shop.mart.big (id NUMBER, amount NUMBER);";
export const STREAM = "CREATE STREAM shop.raw.orders_s ON TABLE shop.raw.orders;";
export const LOAD = `INSERT INTO shop.mart.big (id, amount)
SELECT id, amount FROM shop.raw.orders_s WHERE METADATA$ACTION = 'INSERT' AND amount > 100`;
export const TASK = `CREATE TASK shop.ops.load WAREHOUSE = wh SCHEDULE = '5 MINUTES'
  WHEN SYSTEM$STREAM_HAS_DATA('shop.raw.orders_s') AS\n${LOAD};`;
export const RESUME = "ALTER TASK shop.ops.load RESUME;";

export const lines = (...statements) => `${statements.join("\n")}\n`;
export const PIPELINE = lines(SOURCE, TARGET, STREAM, TASK, RESUME);

export class Repository {
  readonly root: string;

  constructor(
    files,
    private readonly input = ".",
  ) {
    this.root = folderWith(files);
    this.git(["init", "-q"]);
  }

  git(args, input = undefined) {
    return execFileSync("git", ["-c", "core.autocrlf=false", ...args], { cwd: this.root, input, stdio: "pipe" });
  }

  draft(options = {}) {
    return patch(join(this.root, this.input), { rehearse: false, ...options });
  }

  /** Applies the patch with git, which must give the bytes that --write would, and leave nothing for a second one. */
  async apply(options = {}) {
    const result = await this.draft(options);
    expect(result.leftOut).toEqual([]);
    this.git(["apply", "--whitespace=nowarn"], result.diff());
    const present = this.paths;
    for (const { path, contents } of result.files) {
      expect(present.includes(path) ? this.bytes(path) : null).toEqual(contents);
    }
    expect((await this.draft(options)).files).toEqual([]);
    return result;
  }

  async expectChecked() {
    const report = JSON.stringify(await check(this.root));
    expect(report).toContain('"tables":[{');
    expect(report).not.toContain('"severity":"error"');
  }

  get paths() {
    return Object.entries(contentsOf(this.root)).flatMap(([path, text]) =>
      text === null || path.startsWith(".git/") ? [] : [path],
    );
  }

  bytes(path) {
    return readFileSync(join(this.root, path));
  }

  text(path) {
    return this.bytes(path).toString();
  }
}

/** Each guard as one word, and each definition as its first line. */
export const outline = (sql) =>
  sql
    .replace(/EXECUTE IMMEDIATE \$\$\s+BEGIN\s+SHOW OBJECTS[^]*?\$\$;/g, "GUARD")
    .replace(/CREATE (?:OR ALTER )?DYNAMIC TABLE (?:IF NOT EXISTS )?(\S+)[^]*?;/g, "DEFINE $1")
    .split(/\r?\n/)
    .filter(Boolean);

/** The outline of one file after its patch. */
export async function patched(sql, options = {}) {
  const repository = new Repository({ "a.sql": sql });
  const { warnings } = await repository.apply(options);
  return { outline: outline(repository.text("a.sql")), warnings: warnings.join("\n") };
}

export async function reasonFor(files, options = {}) {
  const result = await new Repository(typeof files === "string" ? { "a.sql": files } : files).draft(options);
  expect(result.files).toEqual([]);
  return result.leftOut.map(({ reason }) => reason).join("\n");
}
