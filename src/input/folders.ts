import { readdirSync, realpathSync, statSync, type Dirent } from "node:fs";
import { join, sep } from "node:path";
import { formatByName, mayBeCode } from "./formats";
import { inheritedRules, isIgnored, withRulesOf, type IgnoreRules } from "./gitignore";
import { DBT_FOLDER, MANIFEST, readManifest } from "./manifest";
import { isInside } from "./paths";
import { systemReason } from "./system-errors";

type FolderEntry =
  /** `real` is the absolute path with links resolved. */
  | { readonly kind: "file"; readonly path: string; readonly real: string }
  | { readonly kind: "ignored"; readonly path: string }
  | { readonly kind: "unreadable"; readonly path: string; readonly reason: string };

/** The last two are what macOS adds to archives and foreign disks. */
const NEVER_READ = /^(?:\.git|\.terraform|\.terragrunt-cache|node_modules|__MACOSX|\._.*)$/;

/** The same on every system and in every locale, with `2_b` before `10_a`. */
function inOrder(entries: readonly Dirent[]): Dirent[] {
  const keyOf = (name: string) =>
    `${name.toLowerCase().replace(/\d+/g, (digits) => digits.padStart(20, "0"))}\0${name}`;
  const keyed = entries.map((entry) => ({ entry, key: keyOf(entry.name) }));
  return keyed.sort((a, b) => (a.key < b.key ? -1 : 1)).map(({ entry }) => entry);
}

/** The files under a folder that may hold SQL. The scripts that `migrate` wrote count only if `generated` is set. */
export function walk(root: string, generated: boolean): FolderEntry[] {
  const found: FolderEntry[] = [];
  const top = realpathSync(root);
  const visited = new Set<string>();
  const written = new Set<string>();

  function visitFolder(path: string, real: string, outer: IgnoreRules): void {
    if (visited.has(real)) return;
    visited.add(real);
    const entries = readdirSync(real, { withFileTypes: true });
    const rules = withRulesOf(real, outer);
    if (entries.some(({ name }) => name === MANIFEST)) {
      for (const file of readManifest(real).keys())
        if (!generated || file.startsWith(DBT_FOLDER)) written.add(join(real, file));
    }
    const prefix = join(real, sep);
    const shownPrefix = join(path, "_").slice(0, -1);
    for (const entry of inOrder(entries)) {
      const inner = shownPrefix + entry.name;
      try {
        if (!NEVER_READ.test(entry.name)) visitEntry(entry, inner, prefix + entry.name, rules);
      } catch (error) {
        const reason = systemReason(error);
        if (entry.isDirectory() || formatByName(entry.name)) found.push({ kind: "unreadable", path: inner, reason });
      }
    }
  }

  function visitEntry(entry: Dirent, path: string, absolute: string, rules: IgnoreRules): void {
    const isLink = entry.isSymbolicLink();
    const isRead = !entry.isFile() || formatByName(entry.name);
    if (!isRead && !mayBeCode(entry.name)) return;
    if (written.has(absolute) || isIgnored(rules, absolute, entry.isDirectory())) {
      if (isRead) found.push({ kind: "ignored", path });
      return;
    }
    const real = isLink ? realpathSync(absolute) : absolute;
    const type = isLink ? statSync(real) : entry;
    if (type.isFile()) found.push({ kind: "file", path, real });
    // A link to a folder inside the walk adds nothing, and one to a folder around it would lead out of it.
    if (!type.isDirectory() || (isLink && (isInside(top, real) || isInside(real, top)))) return;
    visitFolder(path, real, isLink ? [] : rules);
  }

  visitFolder(root, top, inheritedRules(top));
  return found;
}
