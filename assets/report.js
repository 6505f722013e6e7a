/* global document, window */
// Search and filters for the HTML report, which inlines this file.
"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const input = document.querySelector("search input");
const reset = document.getElementById("reset");
const verdictButtons = all("button[data-verdict]");
const blockerButtons = all("button[data-blocker]");
const buttons = [...verdictButtons, ...blockerButtons];
const tasks = all(".task").map((row) => ({ row, blockers: row.dataset.blockers.split(" "), text: null }));
const flows = all(".flow").map((picture) => ({ picture, links: all("a", picture) }));

const isPressed = (button) => button.getAttribute("aria-pressed") === "true";

function filter() {
  const verdicts = verdictButtons.filter(isPressed).map((button) => button.dataset.verdict);
  const blockers = blockerButtons.filter(isPressed).map((button) => button.dataset.blocker);
  const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
  const shown = new Set();
  for (const task of tasks) {
    const matches =
      (!verdicts.length || verdicts.includes(task.row.dataset.verdict)) &&
      (!blockers.length || blockers.some((id) => task.blockers.includes(id))) &&
      words.every((word) => (task.text ??= task.row.textContent.toLowerCase()).includes(word));
    task.row.hidden = !matches;
    if (matches) shown.add(`#${task.row.id}`);
  }
  for (const { picture, links } of flows) {
    const faded = links.filter((link) => link.classList.toggle("faded", !shown.has(link.getAttribute("href"))));
    picture.toggleAttribute("hidden", faded.length === links.length);
  }
  const chosen = [...verdicts, ...blockers].join(", ");
  document.querySelector("output").value = `Showing ${shown.size} of ${tasks.length}${chosen && `: ${chosen}`}`;
  document.getElementById("graph").hidden = shown.size === 0;
  document.getElementById("none").hidden = shown.size > 0;
  reset.hidden = !chosen && !words.length;
}

function showAll() {
  input.value = "";
  for (const button of buttons) button.setAttribute("aria-pressed", "false");
  filter();
}

function reveal(hash) {
  const row = document.getElementById(hash.slice(1));
  if (!row?.matches(".task")) return;
  if (row.hidden) showAll();
  row.open = true;
  row.querySelector("summary").focus({ preventScroll: true });
  row.scrollIntoView();
}

for (const button of buttons) {
  button.addEventListener("click", () => {
    button.setAttribute("aria-pressed", String(!isPressed(button)));
    filter();
  });
}
input.addEventListener("input", filter);
reset.addEventListener("click", () => {
  showAll();
  input.focus();
});
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") showAll();
  if (event.key === "/" && event.target !== input && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    input.select();
  }
});
// A second click on one task leaves the address as it is, and fires no hashchange.
document.querySelector(".flows").addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (link) reveal(link.getAttribute("href"));
});
window.addEventListener("hashchange", () => reveal(window.location.hash));

document.querySelector("search").hidden = false;
if (tasks.length === 1) tasks[0].row.open = true;
filter();
reveal(window.location.hash);
