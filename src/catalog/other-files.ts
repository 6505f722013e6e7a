/** Searches the files whose format is not read, such as Python or shell, for tasks and for writes. */
import { idOf, lastPart, type Name } from "../sql/names";
import { once, words } from "../util/collections";
import { pattern } from "./bodies/name-patterns";
import { searchText, usesIn } from "./bodies/text-search";
import type { EstateDraft } from "./estate";
import type { Linked } from "./link";
import { NameIndex } from "./names/name-index";
import { noContext } from "./names/scopes";
import type { OtherFile, WriteVerb } from "./types";

const CREATE_TASK = pattern(
  String.raw`(?:create|define) (?:or \w+ )?(?:[{$<%][^\n]{0,40}? )?task (?:if not exists )?@`,
);
const ACTS_ON_TASK = pattern("(?:alter|execute|drop) task (?:if exists )?@");
/** Where the SQL of a task surely ends, in a string of any language. */
const TASK_TEXT = /\b(?:create|define)\s+(?:or\s+\w+\s+)?task\s[^]*?(?=;|"""|'''|"\s*\)|\bcreate\s|$)/gi;
/** A task whose name is computed, or that is defined without SQL: by Terraform, Pulumi, or Snowflake's Python API. */
const TASK_OBJECT =
  /\bresource\s+"?snowflake_task\b|\bsnowflake\.(?:core\.task\b|Task\()|\bsnowflake:(?:index:)?Task\b|\bcreate\s+(?:or\s+\w+\s+)?task\s+(?:if not exists\s+)?[{%$"']/i;
/** "Create task to load the orders" is a heading. */
const NO_NAMES = words("TO FOR THAT WHICH THE A AND IS FAILED STATEMENT STATEMENTS PRIVILEGE");
const ADDING: readonly WriteVerb[] = ["insert", "load"];

const tasksAfter = (lead: RegExp, text: string): Name[] =>
  usesIn(text, lead, noContext(""))
    .map(({ name }) => name)
    .filter((name) => !NO_NAMES.has(idOf(name)));

const wordsIn = (text: string): string[] =>
  text
    .replaceAll("\\n", " ")
    .toUpperCase()
    .match(/[\w$]+/g) ?? [];

function indexOf(names: readonly Name[]): (name: Name) => boolean {
  const index = new NameIndex<true>();
  for (const name of names) index.ensure(name, () => true);
  return (name) => index.fitting(name).length > 0;
}

function someOf(verb: string, names: readonly Name[]): string[] {
  const ids = [...new Set(names.map(idOf))];
  const more = ids.length > 3 ? ` and ${ids.length - 3} more` : "";
  return ids.length ? [`${verb} ${ids.slice(0, 3).join(", ")}${more}`] : [];
}

function soughtIn(estate: EstateDraft, { tasks, accesses }: Linked) {
  const read = new Set(estate.mentions.map(({ scope }) => scope.file));
  const targets = accesses.targets().map(({ name }) => name);
  const sources = [...estate.streamSources.keys()].map(({ source }) => source.name);
  // The search for writes is slow, so it is kept for the files that hold a word of some table's name.
  const tableWords = new Set([...targets, ...sources].flatMap((name) => wordsIn(lastPart(name).value)));
  // A plain word such as LOAD names a task only after TASK.
  const distinctive = new Map(
    tasks.flatMap(({ name }) => (lastPart(name).value.includes("_") ? [[lastPart(name).value, name]] : [])),
  );
  const [isKnown, isTarget, isSource] = [indexOf(tasks.map(({ name }) => name)), indexOf(targets), indexOf(sources)];
  return { read, isKnown, isTarget, isSource, tableWords, distinctive };
}

/** Each file that matters becomes a problem. Its writes become doubts, or rivals where a task of its own makes them. */
export function searchOtherFiles(files: Iterable<OtherFile>, estate: EstateDraft, linked: Linked): void {
  const { resolver, accesses } = linked;
  const sought = once(() => soughtIn(estate, linked));
  for (const file of files) {
    const { read, isKnown, isTarget, isSource, tableWords, distinctive } = sought();
    const { text, isProse } = file;
    const scope = noContext(file.path);
    if (read.has(file.path) && !file.part) continue;
    const own = isProse ? [] : wordsIn(text);
    const hasTask = /task/i.test(text);
    const defined = hasTask ? tasksAfter(CREATE_TASK, text).filter((name) => !isProse || !isKnown(name)) : [];
    const named = isProse
      ? []
      : [
          ...(hasTask ? tasksAfter(ACTS_ON_TASK, text) : []),
          ...own.map((word) => distinctive.get(word)).filter((name) => !!name),
        ].filter((name) => !defined.some((other) => lastPart(other).value === lastPart(name).value));
    const writesIn = (code: string) =>
      searchText(code, scope).writes.filter(
        ({ name, verbs }) => isTarget(name) || (isSource(name) && verbs.some((verb) => !ADDING.includes(verb))),
      );
    const writes = own.some((word) => tableWords.has(word)) ? writesIn(text) : [];
    const written = writes.map(({ name }) => name);
    const object = isProse || defined.length ? -1 : text.search(TASK_OBJECT);
    const findings = [
      ...someOf("defines the task", defined),
      ...(object >= 0 ? ["defines a task"] : []),
      ...someOf("names the task", named),
      ...someOf("writes", written),
    ];
    if (!findings.length) continue;

    const placeOf = (name: Name) => {
      const word = lastPart(name).value.replace(/\W/g, "\\$&");
      return file.locate(text.search(new RegExp(String.raw`(?<![\w$])${word}(?![\w$])`, "i")));
    };
    const first = defined[0] ?? written[0] ?? named[0];
    estate.problems.push({
      message: `${file.part ?? "This kind of file"} is not read, and it ${findings.join("; it ")}. Add its SQL to the input, or export the account.`,
      location: first ? placeOf(first) : file.locate(object),
    });
    for (const { verbs, ...use } of writes) {
      const access = { by: { kind: "script" }, label: "a file that is not read", step: null } as const;
      const doing = `holds code that would ${verbs.join(" or ")} its rows`;
      accesses.suspected.add(resolver.resolve(use), { ...access, location: placeOf(use.name), verbs, doing });
    }
    for (const { 0: sql, index } of writes.length ? text.matchAll(TASK_TEXT) : []) {
      const [name] = tasksAfter(CREATE_TASK, sql);
      if (!name || isKnown(name)) continue;
      const access = { by: { kind: "altered-task" }, label: `task ${idOf(name)}`, step: null } as const;
      accesses.record({ ...access, location: file.locate(index) }, { writes: writesIn(sql), reads: [] });
    }
  }
}
