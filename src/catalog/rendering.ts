/** The part of Jinja's work that is certain: the branches that `--var` decides, and the marks that only protect text. */
import { editSnippet, replace } from "../sql/edits";
import { ESCAPED_BRACES, Jinja, type JinjaTag } from "../sql/jinja";
import { splitStatements } from "./statements";
import type { Script } from "./types";

const TEXT = String.raw`(?:'[^'\\]*'|"[^"\\]*")`;
const TEST = new RegExp(
  String.raw`^\{% \w+ (not )?(\w+)(?: ?(?:\| ?|\.)(lower|upper)(?:\(\))?)?` +
    String.raw`(?: ?([=!]=) ?(${TEXT})| (not in|in) ?[[(] ?(${TEXT}(?:, ?${TEXT})+|${TEXT}(?= ?\])) ?[\])])? %\}$`,
);

/** Knows `env == 'prod'`, `env | lower not in ['dev', 'qa']` and `not is_prod`. Undefined for any other test. */
function holds({ name, text }: JinjaTag, values: ReadonlyMap<string, string>): boolean | undefined {
  if (name === "else") return true;
  const [, not, variable = "", filter, equals, one, among, several] = TEST.exec(text) ?? [];
  const given = values.get(variable.toUpperCase());
  if (given === undefined) return undefined;
  const [operator, choices] = [equals ?? among, (one ?? several)?.match(new RegExp(TEXT, "g"))];
  if (!choices) return /^(?:true|false)$/i.test(given) ? /t/i.test(given) !== !!not : undefined;
  const value = filter === "lower" ? given.toLowerCase() : filter ? given.toUpperCase() : given;
  const isAmong = choices.some((choice) => choice.slice(1, -1) === value);
  return (isAmong === (operator === "==" || operator === "in")) !== !!not;
}

/** Of each `{% if %}` that the values decide, only the content of the branch that runs is kept. */
export function withBranchesChosen(script: Script, values: ReadonlyMap<string, string>): Script {
  if (!values.size) return script;
  const jinja = new Jinja(script.text);
  // The file may give a variable another value.
  const own = jinja.tags.filter(({ name }) => ["set", "for", "with", "macro"].includes(name));
  const isOwn = (key: string) => own.some(({ text }) => text.toUpperCase().split(/\W+/).includes(key));
  const known = new Map([...values].filter(([key]) => !isOwn(key)));
  const cuts = jinja.tags.flatMap((close) => {
    const branches = close.name === "endif" ? jinja.blocksAt(close.start).at(-1) : undefined;
    if (branches?.[0].name !== "if") return [];
    const at = branches.findIndex((tag) => holds(tag, known) !== false);
    const [{ start }, taken, { end }] = [branches[0], branches[at], close];
    if (!taken) return { start, end, text: "" };
    const rest = { start: (branches[at + 1] ?? close).start, end, text: "" };
    return holds(taken, known) ? [{ start, end: taken.end, text: "" }, rest] : [];
  });
  return editSnippet(script, cuts);
}

/** The statements as the account gets them: without the `{% raw %}` blocks and `{{ '{{' }}` inside them. */
export function withoutEscapes(script: Script): Script {
  const { text } = script;
  if (script.container !== "sql" || !text.includes("{") || !/\{%[-+]?\s*raw|\{\{-?\s*['"][{}]/.test(text))
    return script;
  const [jinja, statements] = [new Jinja(text), splitStatements(text)];
  const blocks = jinja.tags.flatMap((open, at) => {
    const close = open.name === "raw" && jinja.tags[at + 1];
    // Without its tags, such text would be taken for a tag.
    if (!close || text.slice(open.end, close.start).includes("{%")) return [];
    if (!statements.some(({ start, outerEnd }) => start < open.start && open.end <= outerEnd)) return [];
    // Between statements a tag does no harm, and a patch must see it.
    return text.slice(0, close.start).trimEnd().endsWith(";") ? [open] : [open, close];
  });
  const constants = [...text.matchAll(ESCAPED_BRACES)].flatMap(({ 0: whole, 2: braces = "", index }) =>
    jinja.isRaw(index) ? [] : replace({ start: index, end: index + whole.length }, braces),
  );
  return editSnippet(script, [...blocks.map((tag) => replace(tag, "")), ...constants]);
}
