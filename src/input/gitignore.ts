import { readFileSync, statSync } from "node:fs";
import { join, sep } from "node:path";
import type ignore from "ignore";
import { foldersAround, isInside, workTreeOf } from "./paths";

/** The .gitignore files that govern a folder, innermost first. Each `folder` ends in a separator. */
export type IgnoreRules = readonly { readonly folder: string; readonly patterns: ignore.Ignore }[];

export function patternsOf(text: string): ignore.Ignore {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- most runs never need it
  const create = require("ignore") as typeof ignore;
  return create({ ignorecase: false, allowRelativePaths: true }).add(text);
}

export function withRulesOf(folder: string, outer: IgnoreRules): IgnoreRules {
  const path = join(folder, ".gitignore");
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return outer;
  return [{ folder: join(folder, sep), patterns: patternsOf(readFileSync(path, "utf8")) }, ...outer];
}

/** The path is absolute, and inside the folders of all the rules. */
export function isIgnored(rules: IgnoreRules, path: string, isFolder: boolean): boolean {
  for (const { folder, patterns } of rules) {
    const inner = path.slice(folder.length).replaceAll(sep, "/");
    const { ignored, unignored } = patterns.test(isFolder ? `${inner}/` : inner);
    if (ignored || unignored) return ignored;
  }
  return false;
}

/** The rules from the repository's root down to the folder's parent. Naming an ignored folder overrides them. */
export function inheritedRules(folder: string): IgnoreRules {
  const top = workTreeOf(folder);
  const ancestors = [...foldersAround(folder)].filter((each) => top && isInside(top, each));
  const rules = ancestors.reduceRight((outer: IgnoreRules, ancestor) => withRulesOf(ancestor, outer), []);
  return isIgnored(rules, folder, true) ? [] : rules;
}
