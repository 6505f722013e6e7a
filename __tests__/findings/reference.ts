/** The reference pages under docs/, as the registry gives them. */
import { ASSUMPTIONS, BLOCKERS, TRANSFORMS } from "../../src/findings";

function page(title, introduction, entries, headings, cells, section) {
  const rows = entries.map((entry) => [`[\`${entry.id}\`](#${entry.id})`, ...cells(entry)]);
  return [
    "<!-- Generated from src/findings. Edit it there, then run: UPDATE=1 npx jest __tests__/findings -->",
    `# ${title}`,
    introduction,
    [
      "<!-- prettier-ignore -->",
      ...[headings, headings.map(() => "---"), ...rows].map((row) => `| ${row.join(" | ")} |`),
    ].join("\n"),
    ...entries.flatMap((entry) => [`## ${entry.id}`, `**${entry.title}.**`, ...entry.paragraphs, ...section(entry)]),
  ]
    .join("\n\n")
    .concat("\n");
}

const sql = (text) => `\`\`\`sql\n${text}\n\`\`\``;

export const PAGES = {
  "docs/blockers.md": page(
    "Blockers",
    "A blocker is a reason why a task cannot simply become a SELECT. Every blocker that applies is reported, with " +
      "what lifted it, if anything did. Custom incremental means that the task's own statement is " +
      "[ported](transforms.md#custom-incremental); `--strategy declarative` turns that off. `task2dt explain ID` " +
      "prints any section of this page.",
    BLOCKERS,
    ["Id", "Applies when", "Lifted by"],
    ({ title, liftedBy }) => [title, liftedBy.join("; ") || "Nothing"],
    ({ help }) => [help],
  ),
  "docs/assumptions.md": page(
    "Assumptions",
    "A task folds batches of changes into a table. A dynamic table is a function of the source as it is now. An " +
      "assumption is a condition under which the two agree, and each converted table lists those that it needs. " +
      "A broken one often means that the old table is wrong.\n\n`1_preflight.sql` probes each on your data. A probe " +
      "is read-only and gives PASS, FAIL or UNKNOWN with a count. A probe of history passes only if Time Travel " +
      "reaches back to the stream's creation, so with the default retention of one day, expect UNKNOWN. " +
      "[Accept](parity.md#accepting-a-difference) an assumption's id to pass its probe with a reason.",
    ASSUMPTIONS,
    ["Id", "Holds when"],
    ({ title }) => [title],
    ({ probing }) => [`Probe: ${probing}`],
  ),
  "docs/transforms.md": page(
    "Transforms",
    "A transform recognises what a statement means, whatever its wording or the order of its branches, and accepts " +
      "it only when every clause and column is accounted for. The result is equal under its " +
      "[assumptions](assumptions.md). What none accepts is ported or [blocked](blockers.md).",
    TRANSFORMS,
    ["Id", "The task"],
    ({ title }) => [title],
    ({ before, after }) => [sql(before), "becomes", sql(after)],
  ),
};
