/** The `-- task2dt:` line of a migration, which names its stage and tables so that a later run can continue. */
import { createHash } from "node:crypto";
import { migrationOf, type Migrations } from "../../catalog/migrations";
import type { InputFile } from "../../catalog/types";
import type { TablePlan } from "../../plan/types";
import { idOf, type Name } from "../../sql/names";

/** A user writes `drop`, in a version that drops the new tables so that the shadow stage can start again. */
export type VersionMark = "shadow" | "cutover" | "rollback" | "cleanup" | "drop";

const MARK = /^-- task2dt: (shadow|cutover|rollback|cleanup|drop) (\w+) (\w+)\r?$/gm;

/**
 * Hashes, since a name may hold a template, which the deploy tool would expand, or a line break. The second one, of the
 * definition, is not compared: a later release may print the same definition otherwise.
 */
const digest = (text: string): string =>
  createHash("sha256").update(text.replace(/\s+/g, " ")).digest("hex").slice(0, 12);

export function markLines(mark: VersionMark, tables: readonly TablePlan[]): string[] {
  return tables.flatMap(({ target, ddl }) =>
    target ? [`-- task2dt: ${mark} ${digest(idOf(target))} ${digest(ddl)}`] : [],
  );
}

export class Marks {
  private readonly progress = new Map<string, VersionMark>();
  private readonly shadows = new Map<string, Pick<InputFile, "path" | "text">>();
  private readonly marked = new Map<string, string[]>();
  private readonly projects: ReadonlyMap<string, string>;

  constructor(files: readonly InputFile[], migrations: Migrations) {
    const scripts = files.filter(({ path }) => migrationOf(path)).sort((a, b) => migrations.compare(a.path, b.path));
    this.projects = migrations.projectIds;
    for (const { path: file, text } of scripts) {
      const keys = [...text.matchAll(MARK)].map(([, mark, target = ""]) => {
        this.progress.set(this.keyOf(file, target), mark as VersionMark);
        if (mark === "shadow") this.shadows.set(this.keyOf(file, target), { path: file, text });
        return this.keyOf(file, target);
      });
      if (keys.length) this.marked.set(file, keys);
    }
  }

  /** `file` is any migration of the table's project. */
  stageOf(target: Name, file: string): "none" | "shadow" | "switched" {
    return stageOf(this.progress.get(this.keyOf(file, digest(idOf(target)))));
  }

  /** The version that created a target's new table, until the cutover. */
  shadowOf(target: Name, file: string): Pick<InputFile, "path" | "text"> | undefined {
    return this.stageOf(target, file) === "shadow"
      ? this.shadows.get(this.keyOf(file, digest(idOf(target))))
      : undefined;
  }

  isSwitched(target: Name, file: string): boolean {
    return this.progress.size > 0 && this.stageOf(target, file) === "switched";
  }

  /** A version whose tables have not been switched. Planning passes over it, and so gives the plan that it came from. */
  isPending(file: string): boolean {
    return this.marked.get(file)?.every((key) => stageOf(this.progress.get(key)) === "shadow") ?? false;
  }

  private keyOf(file: string, target: string): string {
    return `${target} ${this.projects.get(file)}`;
  }
}

function stageOf(mark: VersionMark | undefined): "none" | "shadow" | "switched" {
  if (!mark || mark === "drop") return "none";
  return mark === "shadow" || mark === "rollback" ? "shadow" : "switched";
}
