/** What `rehearse` prints: each table's status and counterexamples, and last the totals. */
import { finalName } from "../plan/names";
import type { Plan, TablePlan } from "../plan/types";
import { idOf } from "../sql/names";
import { code, command, prose, toned, type Block, type Tone } from "./content/blocks";
import { rehearsalNotes } from "./content/summary";
import { evidence, withheldBlocks } from "./content/table";
import { converts, newTables } from "./content/tally";
import { counted } from "./content/words";
import { Terminal, type TerminalOptions } from "./render/terminal";

export function rehearsalReport(plan: Plan, options: TerminalOptions): string {
  const terminal = new Terminal(options);
  const entry = (table: TablePlan, status: string, tone: Tone, blocks: readonly Block[]): string => {
    const origin = prose("Written by ", code(idOf(table.task)), " (", code(table.transform), ").");
    return `${terminal.rule(idOf(finalName(table)), toned(tone, status))}\n\n${terminal.blocks([origin, ...blocks], "  ")}`;
  };
  const kept = newTables(plan)
    .filter((table) => table.target)
    .map((table) => {
      const status = table.rehearsal?.status ?? "not-rehearsed";
      return entry(table, status, status === "matched" ? "declarative" : "strong", evidence(table, true));
    });
  const withheld = plan.tasks
    .flatMap((task) => task.withheld)
    .map((table) => entry(table, "withheld", "alarm", withheldBlocks(table)));

  const totals = rehearsalNotes(plan);
  const others = plan.tasks.filter((task) => !converts(task) && !task.withheld.length).length;
  if (others) {
    const subject = counted(others, "task does not convert, and has", "tasks do not convert, and have");
    totals.push(prose(`${subject} nothing to rehearse. `, command("task2dt plan"), " says why."));
  }
  return `${[...kept, ...withheld, terminal.blocks(totals)].join("\n\n")}\n`;
}
