/* eslint-disable @typescript-eslint/no-require-imports -- ts-morph loads only for input that has a program */
/** What differs between a statement in a SQL file and one in a literal of a program. */
import type { Script } from "../../catalog/types";
import type { Edit } from "../../sql/edits";
import { templatesIn } from "../../sql/templates";
import { once } from "../../util/collections";
import { bindingAt, liveText } from "../repository/jinja";
import type { FileStatement } from "../repository/statements";
import type { StatementOutcome } from "../revision";
import { inFile, scriptEdits } from "./script-edits";
import type * as Module from "./javascript/literals";

const inProgram = ({ origin }: FileStatement): boolean => origin.script.container === "program";

export class Programs {
  private readonly literals: () => Module.Literals;

  constructor(statements: readonly FileStatement[]) {
    const embedded = statements.filter(inProgram);
    this.literals = once(() => {
      const { Literals } = require("./javascript/literals") as typeof Module;
      return new Literals(embedded);
    });
  }

  /** The offset in its file at which the statement runs. */
  runsAt(statement: FileStatement): number {
    const { script, start } = statement.origin;
    return inProgram(statement) ? this.literals().runsAt(statement) : script.locate(start).offset;
  }

  /** Whether each template in the SQL would mean at the anchor what it means in the statements that it came from. */
  canHold(anchor: FileStatement, sql: string, origins: readonly FileStatement[]): boolean {
    return templatesIn(sql).every((template) => {
      const writers = origins.filter((origin) => liveText(origin).includes(template));
      const literals = writers.some(inProgram) ? this.literals() : undefined;
      if (literals?.isInterpolation(template)) {
        return inProgram(anchor) && writers.filter(inProgram).some((from) => literals.reaches(template, from, anchor));
      }
      return writers.every((writer) => bindingAt(template, writer) === bindingAt(template, anchor));
    });
  }

  /** Edits of the file that holds the script. */
  editsOf(script: Script, outcomes: readonly StatementOutcome[]): Edit[] {
    const isLiteral = script.container === "program" && outcomes.some(({ statement }) => !statement.origin.nested);
    if (isLiteral) return this.literals().editsOf(script, outcomes);
    return scriptEdits(script, outcomes).map((edit) => inFile(script, edit));
  }
}
