/**
 * The config files of schemachange and Flyway. Single settings are searched for, since schemachange's file is YAML only
 * once Jinja has run. Nothing else is kept: they may hold a password.
 */
import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { migrationOf, type ConfiguredFile, type ToolConfig } from "../catalog/migrations";
import type { MigrationTool } from "../catalog/deploy-tools/tools";
import { groupBy } from "../util/collections";
import { peek } from "./bytes";
import type { SourceFile } from "./files";
import { formatByName } from "./formats";
import { foldersAround, isInside, workTreeOf } from "./paths";
import { systemReason } from "./system-errors";

function toolOf(path: string): MigrationTool | null {
  if (!/\.(?:ya?ml|toml|conf)$/i.test(path)) return null;
  if (/^(?:schema|snow)change-config\b.*\.ya?ml$/i.test(basename(path))) return "schemachange";
  return /^flyway\b.*\.(?:toml|conf)$/i.test(basename(path)) ? "flyway" : null;
}

const DEFAULT_NAMING = {
  sqlMigrationPrefix: "V",
  repeatableSqlMigrationPrefix: "R",
  baselineMigrationPrefix: "B",
  sqlMigrationSeparator: "__",
  sqlMigrationSuffixes: ".sql",
};

/** Of `key: value`, `flyway.key=value` or `key = ["value"]`. */
function valuesOf(key: string, text: string): string[] {
  const setting = new RegExp(String.raw`^[ \t]*(?:flyway\.)?${key}[ \t]*[:=](.*)`, "gm");
  return [...text.matchAll(setting)].map(([, value = ""]) => value.replace(/\s#.*|["'[\]]/g, "").trim());
}

/** What cannot be opened tells nothing. */
function orNothing<Item>(read: () => Item[]): Item[] {
  try {
    return read();
  } catch (error) {
    systemReason(error);
    return [];
  }
}

function configOf(tool: MigrationTool, paths: readonly string[]): ToolConfig {
  const [path = ""] = paths;
  const text = paths.flatMap((each) => orNothing(() => [peek(each).replace(/^[ \t]*#.*/gm, "")])).join("\n");
  const folder = dirname(path);
  const written =
    tool === "schemachange"
      ? valuesOf("root[-_]folder", text)
      : [...text.matchAll(/filesystem:([^"',\r\n]+)/g)].map(([, location = ""]) => location.trim());
  // They are relative to wherever the tool is started. A variable or a wildcard may stand for any folder.
  const roots = written.flatMap((root) => {
    const fixed = root.replace(/\\+/g, "/").replace(/[^/]*[*?{$].*/, "");
    return [folder, dirname(folder)].map((start) => resolve(start, fixed)).find(existsSync) ?? [];
  });
  const byDefault = valuesOf("baselineOnMigrate", text).includes("true") ? "1" : null;
  const [baseline = byDefault] = valuesOf("baselineVersion", text);
  const [renaming = null] =
    Object.entries(DEFAULT_NAMING).find(([key, usual]) => valuesOf(key, text).some((value) => value !== usual)) ?? [];
  const home = /^conf(?:ig)?$/.test(basename(folder)) ? dirname(folder) : folder;
  return { tool, path: relative(".", path), roots: roots.length ? roots : [home], baseline, renaming };
}

/** Up to the top of the git work tree. Outside git, up to the working folder. */
function foldersToSearch(start: string): string[] {
  const tree = workTreeOf(start);
  return [start, ...foldersAround(start)].filter(
    (each, at) => (!tree && at < 2) || isInside(tree ?? process.cwd(), each),
  );
}

/** `others` are the paths of the input's other files. Configs above the input count too. */
export function withToolConfigs(files: readonly SourceFile[], others: readonly string[]): ConfiguredFile[] {
  const folders = new Set(
    [...new Set(files.flatMap(({ real }) => (real ? dirname(real) : [])))].flatMap(foldersToSearch),
  );
  const above = [...folders]
    .flatMap((folder) => [folder, join(folder, "conf")])
    .filter(existsSync)
    .flatMap((folder) => orNothing(() => readdirSync(folder).filter(toolOf)).map((name) => join(folder, name)));
  const paths = [...new Set([...above, ...others.filter(toolOf).map((path) => resolve(path))])].sort();
  const configs = [...groupBy(paths, (path) => `${toolOf(path)} ${dirname(path)}`).values()].map((own) =>
    configOf(toolOf(own[0] ?? "") as MigrationTool, own),
  );
  const claims = (foldersOf: (config: ToolConfig) => readonly string[]) =>
    configs
      .flatMap((config) => foldersOf(config).map((folder) => ({ config, folder })))
      .sort((a, b) => b.folder.length - a.folder.length);
  const [roots, homes] = [claims(({ roots }) => roots), claims(({ path }) => [dirname(resolve(path))])];

  // A script that is not SQL still takes a version, and may tell the tool.
  const scripts = others.filter((path) => migrationOf(path) && formatByName(path) === null);
  return [...files, ...scripts.map((path) => ({ path, text: "", real: resolve(path) }))].map(({ path, text, real }) => {
    const claimsOn = (all: typeof roots) => all.filter(({ folder }) => real && isInside(folder, real));
    const inRoots = claimsOn(roots);
    const [nearest, ...rest] = inRoots.length ? inRoots : claimsOn(homes);
    const asNear = rest.filter(({ folder }) => folder === nearest?.folder);
    if (asNear.some(({ config }) => config.tool !== nearest?.config.tool)) return { path, text, isInRoot: false };
    return { path, text, config: nearest?.config, isInRoot: inRoots.length > 0 };
  });
}
