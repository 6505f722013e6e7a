/** Reads the Snowflake resources of Terraform configurations as the SQL that they stand for. Terraform is not run. */
import { resolve } from "node:path";
import type { InputFile, OtherFile, Problem, Script } from "../../catalog/types";
import { assemble } from "../../sql/source-map";
import { reachable } from "../../util/graph";
import { otherFile, type Sources } from "../files";
import { locator } from "../lines";
import { partsOf } from "./ddl";
import { Folders, type Folder } from "./folders";
import type { HclBlock, Texts } from "./hcl";
import { Module, type Resource } from "./modules";
import { RESOURCES } from "./resources";
import type { Part } from "./values";

export interface Terraform {
  readonly texts: Texts;
  /** Each script, with the resource that it restates and the parts of its text. */
  readonly scripts: ReadonlyMap<Script, { readonly resource: Resource; readonly parts: readonly Part[] }>;
  /** The names that --var can set, in upper case. */
  readonly variables: readonly string[];
  readonly problems: readonly Problem[];
  /** The resources that are not read, such as a `null_resource` that runs SQL, to be searched for writes. */
  readonly rest: readonly OtherFile[];
  /** True for a Terraform file, and for one that file() or templatefile() has made part of a resource. */
  covers(path: string): boolean;
}

const ruleOf = (type: string): number => RESOURCES.findIndex(([pattern]) => pattern.test(type));
/** Of the provider's resources that are not read, only an alert runs SQL. */
const mayRunSql = ({ keyword, labels: [type = ""] }: HclBlock): boolean =>
  keyword === "resource" && (type === "snowflake_alert" || !type.startsWith("snowflake_"));

/** Folders that no other calls, and one of each circle of calls. */
function rootsOf(folders: Folders): Folder[] {
  const all = [...folders.all.values()];
  const calls = (folder: Folder) =>
    [...folder.declared.values()].flatMap((block) => folders.calledBy(folder, block) ?? []);
  const called = new Set(all.flatMap(calls));
  const reached = new Set<Folder>();
  return [...all.filter((folder) => !called.has(folder)), ...called].filter((folder) => {
    if (reached.has(folder)) return false;
    for (const each of reachable([folder], calls)) reached.add(each);
    return true;
  });
}

function restOf({ all, broken, texts }: Folders): OtherFile[] {
  const files = [...all.values()].flatMap((folder) => [...folder.files]);
  const snippets = [
    ...broken.map((file) => ({ ...file, locate: locator(file) })),
    ...files.map(([file, blocks]) => {
      const pieces = blocks
        .filter(mayRunSql)
        .map((block) => ({ text: `${texts.of(block)}\n`, at: block.start, verbatim: true }));
      return assemble({ ...file, locate: texts.locate }, pieces);
    }),
  ];
  const part = "This part of the Terraform file";
  return snippets.filter(({ text }) => text).map((snippet) => otherFile(snippet.path, snippet, part));
}

export function readTerraform(
  files: readonly InputFile[],
  sources: Omit<Sources, "folders">,
  vars: Readonly<Record<string, string>> = {},
): Terraform {
  const variables = Object.entries(vars).map(
    ([name, value]) => [name.toUpperCase().replace(/^VAR\./, ""), value] as const,
  );
  const folders = new Folders(files, sources, new Map(variables));
  const { texts } = folders;
  const roots = rootsOf(folders);
  const resources = roots.flatMap((folder) => new Module(folders, folder).resources((type) => ruleOf(type) >= 0));
  const scripts = resources.flatMap((resource) => {
    const { block, type, address, fields } = resource;
    const statements = folders.guarded(address, block, () =>
      RESOURCES[ruleOf(type)]?.[1](fields, type, [...block.attributes.keys()]),
    );
    return (statements ?? []).filter(Boolean).map((ddl) => {
      const parts = partsOf(ddl, block.start);
      const { file } = texts.locate(block.start);
      const script = assemble<Script>({ file, container: "terraform", text: "", locate: texts.locate }, parts);
      // What a snowflake_execute creates takes its turn with the resources of that kind.
      const kind = /^\s*create\s+(?:\w+\s+){0,3}?(database|schema|table|view|stream|task)\s/i.exec(script.text)?.[1];
      const rank = ruleOf(kind && type.endsWith("execute") ? `snowflake_${kind.toLowerCase()}` : type);
      return { script, resource, parts, rank };
    });
  });
  const covered = new Set([...files.map(({ path }) => resolve(path)), ...folders.included]);
  return {
    texts,
    scripts: new Map(scripts.sort((a, b) => a.rank - b.rank).map((entry) => [entry.script, entry])),
    variables: roots
      .flatMap(({ declared }) => [...declared.values()].filter(({ keyword }) => keyword === "variable"))
      .flatMap(({ labels: [name = ""] }) => [name.toUpperCase(), `VAR.${name.toUpperCase()}`]),
    problems: [...folders.problems.values()],
    rest: restOf(folders),
    covers: (path) => covered.has(resolve(path)),
  };
}
