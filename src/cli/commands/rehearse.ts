import { planJson } from "../../report/json";
import { rehearsalReport } from "../../report/rehearsal";
import type { Flags } from "../flags";
import { exitCodeFor, readRequest, rehearsedPlan } from "../request";
import { print, printJson, terminalOptions } from "../terminal";

export async function run(paths: string[], flags: Flags): Promise<number> {
  const request = await readRequest(paths, flags);
  const plan = await rehearsedPlan(request, flags);
  if (flags.format === "json") printJson(planJson(plan));
  else print(rehearsalReport(plan, terminalOptions()));
  return exitCodeFor(plan, request);
}
