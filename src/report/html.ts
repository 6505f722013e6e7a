/** One file that needs no network. It reads without its script, which adds sorting, search and filters. */
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Plan } from "../plan/types";
import { headline } from "./content/summary";
import { problemItem } from "./content/task";
import { ARROW } from "./graph/svg";
import { answerCards, causeSection } from "./page/answer";
import { detailPages } from "./page/details";
import { pipelineListing, taskListing } from "./page/listings";
import { each, foldedList } from "./page/markup";
import { packed } from "./page/packing";
import { blocksHtml, textHtml } from "./render/html";

const MOST_PROBLEMS = 5;

/** Found through the package's own name, since the sources and the build stand at different depths. */
function asset(name: string): string {
  const root = dirname(require.resolve("task2dt/package.json"));
  // A browser hashes a script after it has made the line ends LF.
  return readFileSync(join(root, "assets", name), "utf8").replaceAll("\r\n", "\n");
}

function problemSection({ problems }: Plan): string {
  if (!problems.length) return "";
  const items = problems.map((problem) => blocksHtml(problemItem(problem), 3));
  return `<section id="problems" class="card"><h2>Input that could not be read</h2>${foldedList(items, MOST_PROBLEMS)}</section>`;
}

/** The file in pieces, so that a large one is never held whole. */
export function* htmlReportText(plan: Plan): Generator<string> {
  const script = asset("report.js");
  const hash = createHash("sha256").update(script).digest("base64");
  const title = textHtml(headline(plan));
  const sections = [
    { id: "pipelines", label: "Pipelines", html: pipelineListing(plan) },
    { id: "causes", label: "What stays", html: causeSection(plan) },
    { id: "tasks", label: "Tasks", html: taskListing(plan) },
    { id: "problems", label: "Unread input", html: problemSection(plan) },
  ].filter(({ html }) => html);
  yield `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${hash}'">
<title>task2dt: ${title}</title>
<style>
${asset("report.css")}</style>
<script>${script}</script>
</head>
<body>
<nav><strong>task2dt</strong><a href="#overview">Overview</a>${each(sections, ({ id, label }) => `<a href="#${id}">${label}</a>`)}</nav>
<main>
${ARROW}
<div id="overview">
<header><p>Migration plan: streams and tasks to dynamic tables</p><h1>${title}</h1></header>
${answerCards(plan)}
${sections.map(({ html }) => html).join("\n")}
</div>
`;
  yield* packed(detailPages(plan));
  yield "</main>\n</body>\n</html>\n";
}
