/** The migrations of the input: their projects, the tool of each, and the order in which they have run. */
import { distinctBy, groupBy, memoized } from "../util/collections";
import { divide, interleave, type NamedText } from "./deploy-tools/projects";
import { MIGRATION_TOOLS, migrationOf, runs, sortedBy, TOOLS, type MigrationTool } from "./deploy-tools/tools";

export { migrationOf } from "./deploy-tools/tools";

/** What the config files of one tool in one folder say. */
export interface ToolConfig {
  readonly tool: MigrationTool;
  readonly path: string;
  /** The absolute paths of the folders that the tool searches. */
  readonly roots: readonly string[];
  /** Flyway skips the versions up to this one. */
  readonly baseline: string | null;
  /** A setting that gives migrations other names than `V1__name.sql`. */
  readonly renaming: string | null;
}

export interface ConfiguredFile extends NamedText {
  /** The nearest config that names its folder, or else stands above it. */
  readonly config?: ToolConfig;
  readonly isInRoot?: boolean;
}

/** Migrations that share a history table. */
export interface MigrationProject {
  readonly id: string;
  /** The tool that deploys it, or both if nothing tells. */
  readonly tools: readonly MigrationTool[];
  readonly config?: ToolConfig;
  readonly files: readonly string[];
}

/** A migration that `patch` wrote. */
export const isOwnVersion = memoized(({ text }: { readonly text: string }) => /^-- task2dt: /m.test(text));

const JINJA = /\{%[-+]?\s*\w|\{\{-?\s*[A-Za-z_]/;

/** By what only one of them would run. */
function toolsOf(files: readonly NamedText[]): readonly MigrationTool[] {
  const fitting = MIGRATION_TOOLS.filter((tool) =>
    files.every(
      ({ path, text }) =>
        (runs(tool, path) || !MIGRATION_TOOLS.some((other) => runs(other, path))) &&
        (tool === "schemachange" || !JINJA.test(text)),
    ),
  );
  return fitting.length ? fitting : MIGRATION_TOOLS;
}

/** A flag can override a config's root, so files outside it belong to it if they are numbered with those inside. */
function byConfig(files: readonly ConfiguredFile[]): Map<ToolConfig | undefined, ConfiguredFile[]> {
  const overridden = new Set<ToolConfig | undefined>();
  for (const [config, own] of groupBy(files, (file) => file.config)) {
    const pathsIf = (isInside: boolean) => own.flatMap(({ path, isInRoot }) => (isInRoot === isInside ? path : []));
    if (interleave(pathsIf(true), pathsIf(false))) overridden.add(config);
  }
  return groupBy(files, ({ config, isInRoot }) => (isInRoot || overridden.has(config) ? config : undefined));
}

export class Migrations {
  readonly projects: MigrationProject[] = [];
  /** The id of each migration's project. */
  readonly projectIds: ReadonlyMap<string, string>;
  /** Any file of the input, to the config that renames its tool's migrations. */
  readonly renamed = new Map<string, ToolConfig>();
  private readonly byFile = new Map<string, MigrationProject>();
  private readonly positions = new Map<string, number>();

  constructor(files: readonly ConfiguredFile[], stated?: MigrationTool) {
    for (const { path, config, isInRoot } of files) if (config?.renaming && isInRoot) this.renamed.set(path, config);
    const migrations = distinctBy(files, ({ path }) => path).filter(({ path }) => migrationOf(path));
    for (const [config, configured] of byConfig(migrations)) {
      for (const [folder, own] of divide(configured)) {
        const tool = stated ?? config?.tool;
        const id = `${config?.path ?? ""}:${folder}`;
        const project = { id, config, tools: tool ? [tool] : toolsOf(own), files: own.map(({ path }) => path) };
        this.projects.push(project);
        for (const file of project.files) this.byFile.set(file, project);
      }
    }
    this.projectIds = new Map([...this.byFile].map(([file, { id }]) => [file, id]));
    // Projects take turns by version, since `dev/V2` may build on `common/V1`. Each fills its turns in its own order.
    const queues = new Map(this.projects.map((each) => [each, sortedBy(toolOf(each), each.files).reverse()]));
    for (const [position, file] of sortedBy("flyway", [...this.byFile.keys()]).entries())
      this.positions.set(queues.get(this.byFile.get(file) as MigrationProject)?.pop() ?? file, position);
  }

  projectOf(file: string): MigrationProject | undefined {
    return this.byFile.get(file);
  }

  /** Plain files come first, and are equal. */
  compare(a: string, b: string): number {
    return (this.positions.get(a) ?? -1) - (this.positions.get(b) ?? -1);
  }

  /** Why no deploy runs a file that is named like a migration. Null if one may. */
  reasonToSkip(file: string): string | null {
    if (migrationOf(file)?.kind === "undo") return "This undo script was passed over.";
    const { tools = [], files = [], config } = this.projectOf(file) ?? {};
    const [tool] = tools;
    if (!tool || config?.renaming || tools.some((each) => runs(each, file))) return null;
    // If it would run none, a build step must rename them.
    if (tools.length > 1 || !files.some((other) => runs(tool, other))) return null;
    return `${TOOLS[tool].title} runs no file of such a name, so this one was passed over.`;
  }
}

/** If nothing tells, either will do: `requireOneOrder` stops the run where it matters. */
const toolOf = ({ tools }: MigrationProject): MigrationTool => tools.at(-1) ?? "flyway";
