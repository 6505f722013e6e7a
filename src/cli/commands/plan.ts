import type { Command } from "commander";
import { planOf } from "../../api/planning";
import type { Plan } from "../../plan/types";
import type { Flags } from "../flags";
import { exitCodeFor, readRequest, refuseMisspeltCommand } from "../request";
import { print, terminalOptions } from "../terminal";

async function printPlan(plan: Plan, format?: string): Promise<void> {
  if (format === "json") for (const piece of (await import("../../report/json.js")).planJsonText(plan)) print(piece);
  else if (format === "markdown") print((await import("../../report/markdown.js")).markdownReport(plan));
  else if (format === "html") print((await import("../../report/html.js")).htmlReport(plan));
  else print((await import("../../report/text.js")).textReport(plan, terminalOptions()));
}

export async function run(paths: string[], flags: Flags, command: Command): Promise<number> {
  refuseMisspeltCommand(paths, command.parent?.commands.map((each) => each.name()) ?? []);
  const request = await readRequest(paths, flags);
  const plan = planOf(request.estate);
  await printPlan(plan, flags.format);
  return exitCodeFor(plan, request);
}
