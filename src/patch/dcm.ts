/** The cutover stage of a DCM project. Its files hold only DEFINE, GRANT and ATTACH, in any order, and so no guard. */
import { readParameters } from "../catalog/ddl/routines";
import { finalName } from "../plan/names";
import type { TablePlan } from "../plan/types";
import { finalDefinition, restate } from "../scripts/cutover/tables";
import { scriptFile } from "../scripts/file";
import { useTaskContext } from "../scripts/session";
import { Cursor } from "../sql/cursor";
import { replace, slice } from "../sql/edits";
import { idOf } from "../sql/names";
import { tokenize } from "../sql/tokens";
import type { PatchContext } from "./context";
import { removeOld } from "./in-place";
import { keepingJinja } from "./repository/jinja";
import type { PatchTarget } from "./repository/members";
import { where, type FileStatement } from "./repository/statements";
import type { RolloutFile } from "./rollout";
import { LeftOut } from "./types";

export const isDefine = ({ verb }: FileStatement): boolean => verb === "DEFINE";

/** Asked at both stages, so that no table is created that the project could not take over. */
export function requireDefinable({ pipeline }: PatchContext): void {
  const iceberg = pipeline.tables.find(({ definition }) => definition.iceberg);
  if (iceberg) {
    throw new LeftOut(
      `${idOf(finalName(iceberg))} would be a dynamic Iceberg table, which a DCM project cannot define.`,
    );
  }
}

/** DEFINE runs as CREATE OR ALTER, but takes no comments on columns. */
function define(table: TablePlan, { revision }: PatchContext): string {
  const definition = finalDefinition(table);
  if (definition.columns.some(({ comment }) => comment !== null)) {
    revision.warnings.add(`A DCM project cannot state the column comments of ${idOf(definition.name)}.`);
  }
  const columns = definition.columns.map((column) => ({ ...column, comment: null }));
  return restate({ ...definition, columns }).replace("CREATE OR ALTER", "DEFINE");
}

/** `ATTACH … TO TABLE t` must name the new kind of object. One statement may list several. */
function reattach({ name, relation }: PatchTarget, { references, revision }: PatchContext): void {
  for (const statement of references.attachments) {
    const tokens = tokenize(statement.text);
    const edits = tokens.flatMap((token, at) => {
      const isListed = token.key === "TABLE" && ["TO", ","].includes(tokens[at - 1]?.key ?? "");
      if (!isListed || !["word", "quoted"].includes(tokens[at + 1]?.kind ?? "")) return [];
      const table = new Cursor(statement.text, { start: token.end, end: statement.text.length }).name();
      return references.find("TABLE", table, statement.scope) === relation ? [replace(token, "DYNAMIC TABLE")] : [];
    });
    revision.edit(statement, edits);
    if (edits.length && tokens[1]?.key === "DATA")
      revision.warnings.add(`${where(statement)} measures ${idOf(name)}. Give its definition a DATA_METRIC_SCHEDULE.`);
  }
}

/** ALTER PROCEDURE names an overload by its types. */
function detach({ text, head }: FileStatement): string[] {
  if (!head) return [];
  const parameters = head.kind === "PROCEDURE" && readParameters(new Cursor(text.slice(head.nameRange.end)));
  const signature = parameters ? `(${parameters.map(({ type }) => type.sql.replace(/\(.*/s, "")).join(", ")})` : "";
  return [`ALTER ${head.kind} ${slice(text, head.nameRange)}${signature} UNSET DCM PROJECT;`];
}

/** Edits the definitions. Returns the script that keeps a deploy from dropping what they no longer define. */
export function redefine(context: PatchContext): RolloutFile {
  const { pipeline, references, revision, targets, origins } = context;
  const earlier = new Set(revision.removed);
  removeOld(context);
  for (const target of targets) {
    const anchor = [target.relation, target.task].flatMap((thing) => references.about(thing).filter(isDefine))[0];
    if (!anchor)
      throw new LeftOut(`A DCM project defines a part of it, but neither ${idOf(target.name)} nor its task.`);
    for (const table of context.defined.has(target.relation) ? [] : target.tables) {
      const sql = keepingJinja(define(table, context), origins, anchor);
      context.defined.set(target.relation, revision.addAfter(anchor, sql));
    }
    reattach(target, context);
  }
  const undefinedNow = [...revision.removed].filter((statement) => isDefine(statement) && !earlier.has(statement));
  const about = [
    "A DCM project drops what it no longer defines. This takes the old objects out of the project, since a rollback " +
      "needs them. Run it just before 4_cutover.sql: a deploy of the old definitions would take them back in.",
  ];
  const statements = [...useTaskContext(pipeline), undefinedNow.flatMap(detach).join("\n")];
  return { name: "4_detach.sql", text: scriptFile(pipeline, "4_detach.sql", about, statements) };
}
