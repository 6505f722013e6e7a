/** When a table's definition moves down, moves the statements that depend on it too. */
import { qualify } from "../../catalog/names/scopes";
import { Cursor } from "../../sql/cursor";
import { replace, type Edit } from "../../sql/edits";
import { idOf, sqlOf, type Name } from "../../sql/names";
import type { Range } from "../../sql/tokens";
import { words } from "../../util/collections";
import type { PatchContext } from "../context";
import { runTogether } from "../repository/conditions";
import { isRaw, liveText } from "../repository/jinja";
import type { DeployPosition } from "../repository/order";
import type { Thing } from "../repository/references";
import { creates, isInTerraform, isQuery, where, type FileStatement } from "../repository/statements";
import { LeftOut } from "../types";

/** Snowflake resolves the names in these bodies only when they run. */
const LATE_BINDING = words("TASK PROCEDURE ALERT");

function streamSource({ text, head }: FileStatement): (Range & { name: Name })[] {
  const cursor = new Cursor(text, { start: head?.nameRange.end ?? 0, end: text.length });
  while (!cursor.done && !cursor.acceptAny("TABLE", "VIEW")) cursor.next();
  const { start } = cursor.peek();
  return cursor.atIdentifier() ? [{ start, name: cursor.name(), end: cursor.end }] : [];
}

/** Writes out the names that meant something else under another USE. A view's query has a scope of its own. */
function qualified(statement: FileStatement, anchor: FileStatement): Edit[] {
  const { head, scope } = statement;
  const names = [
    ...(head ? [{ ...head.nameRange, name: head.name }] : []),
    ...(head?.kind === "STREAM" && creates(statement) ? streamSource(statement) : []),
  ];
  return names.flatMap(({ name, ...range }) => {
    const full = qualify(name, scope);
    return idOf(full) === idOf(qualify(name, anchor.scope)) ? [] : [replace(range, sqlOf(full))];
  });
}

function isMovable(statement: FileStatement, thing: Thing, anchor: FileStatement, context: PatchContext): boolean {
  const { references, order, programs } = context;
  const { text } = statement;
  const staysRaw = !/\{[{%#]/.test(text) || liveText(statement) === (isRaw(anchor) ? "" : text);
  if (!staysRaw || !runTogether(statement, anchor, order) || !programs.canHold(anchor, text, [statement])) return false;
  const own = references.subjectOf(statement);
  return own === thing || (creates(statement) && (own?.kind === "view" || own?.kind === "stream"));
}

/** `from` is the old CREATE of the object, and `to` is the place of the new one. */
export function bringAlong(thing: Thing, from: FileStatement, to: DeployPosition, context: PatchContext): void {
  const { references, revision, order } = context;
  for (const statement of [...references.about(thing), ...references.using(thing)]) {
    const kind = statement.head?.kind ?? "";
    const own = references.subjectOf(statement);
    if (statement === from || LATE_BINDING.has(kind) || statement.verb === "DROP") continue;
    if (!revision.isOpen(statement) || isInTerraform(statement) || (own === thing && creates(statement))) continue;
    const place = revision.placeOf(statement);
    const old = { anchor: from, rank: 0 };
    // A statement that ran before the old definition cannot have depended on it.
    if (order.isCertain(place, old) && order.compare(place, old) < 0) continue;
    if (order.compare(place, to) > 0) {
      if (!order.isCertain(place, to) && !isQuery(statement)) {
        revision.warnings.add(
          `Deploy ${to.anchor.file.path} before ${place.anchor.file.path}, which needs ${idOf(thing.name)}.`,
        );
      }
    } else if (isQuery(statement)) revision.remove(statement);
    else if (isMovable(statement, thing, to.anchor, context)) {
      const moved = revision.move(statement, to.anchor, qualified(statement, to.anchor));
      if (statement.role !== to.anchor.role && statement.role) {
        revision.warnings.add(
          `The statement at ${where(statement)} moves to ${where(to.anchor)}, and no longer runs as ${statement.role}.`,
        );
      }
      if (own && own !== thing) bringAlong(own, statement, moved, context);
    } else {
      throw new LeftOut(
        `The statement at ${where(statement)} needs ${idOf(thing.name)}, which can only be created later, after ` +
          `${where(to.anchor)}. Move the statement below that.`,
      );
    }
  }
}
