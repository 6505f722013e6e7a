/** SHOW and DESCRIBE, with the columns and spellings of Snowflake's reference pages. */
import { idOfPath, type AccountObject, type Grant, type Row } from "./objects";
import type { Commands, Statement } from "./statement";
import { securable } from "./table-commands";

const flag = (value: unknown) => (value ? "Y" : "N");

function describe(s: Statement, object: AccountObject): Row {
  const [database_name, schema_name, name] = object.path;
  const named = { name, database_name, schema_name, owner: object.owner, owner_role_type: "ROLE" };
  switch (object.kind) {
    case "VIEW":
      return { ...named, is_dynamic: "N", is_iceberg: "N" };
    case "TABLE":
      return {
        ...named,
        is_dynamic: flag(object.dynamic),
        is_iceberg: flag(object.iceberg),
        ...(s.kind === "DYNAMIC TABLES" && {
          data_timestamp: object.dynamic.refreshedAt,
          refresh_mode: object.dynamic.mode,
        }),
      };
    case "STREAM":
      return {
        ...named,
        table_name: idOfPath(object.source.path),
        base_tables: idOfPath(object.source.path),
        source_type: object.source.dynamic ? "Dynamic Table" : "Table",
        stale: String(object.stale),
        stale_after: 14 * 86400,
      };
    case "TASK GRAPH":
      return {
        ...named,
        state: object.started ? "STARTED" : "SUSPENDED",
        condition: object.when,
        has_pending_changes: String(object.pending),
      };
    case "TASK": {
      const Predecessors = object.after.map((task) => idOfPath(task.path));
      const graph = s.account.all("TASK GRAPH").find(({ finalizer }) => finalizer === object);
      return {
        ...named,
        state: object.started ? "started" : "suspended",
        definition: object.body,
        condition: object.when,
        predecessors: JSON.stringify(Predecessors),
        task_relations: JSON.stringify({
          Predecessors,
          FinalizedRootTask: object.finalizes ? idOfPath(object.finalizes.path) : undefined,
          FinalizedGraph: graph && idOfPath(graph.path),
        }),
      };
    }
  }
}

function like(text: string, pattern: string): boolean {
  const source = pattern.replace(/\\(.)|[^]/g, (character, escaped) =>
    character === "%" ? "[^]*" : character === "_" ? "[^]" : (escaped ?? character).replace(/[^\w\s]/g, "\\$&"),
  );
  return new RegExp(`^${source}$`, "i").test(text);
}

function show(s: Statement, objects: AccountObject[]): Row[] {
  const { c, account } = s;
  const pattern = c.accept("LIKE") ? c.string() : "%";
  c.expect("IN");
  const depth = c.accept("DATABASE") ? 1 : c.accept("SCHEMA") ? 2 : c.fail("DATABASE or SCHEMA");
  const given = c.done ? [] : c.name().map((part) => part.value);
  const scope = [...account.context.slice(0, depth - given.length), ...given];
  return objects
    .filter(({ path }) => scope.every((part, i) => part === path[i]) && like(path[2], pattern))
    .map((object) => describe(s, object));
}

/** The reference shows no database role as a grantee, so the model gives the form that is harder to use. */
function shownGrantee({ grantedTo, grantee }: Grant): string {
  if (grantedTo === "DATABASE_ROLE") return grantee.split(".")[1];
  return grantedTo === "SHARE" ? `ORG.ACCOUNT.${grantee}` : grantee;
}

function showGrants(s: Statement): Row[] {
  s.c.expect("ON");
  const object = securable(s);
  const owner = { privilege: "OWNERSHIP", grantedTo: "ROLE", grantee: object.owner, grantOption: true };
  return [owner, ...object.grants].map((grant) => ({
    privilege: grant.privilege,
    name: idOfPath(object.path),
    granted_to: grant.grantedTo,
    grantee_name: shownGrantee(grant),
    grant_option: String(grant.grantOption),
  }));
}

const describeOne = (s: Statement) => [describe(s, s.account.get(s.path(), s.kind as AccountObject["kind"]))];
const dynamicTables = (s: Statement) => s.account.all("TABLE").filter((table) => table.dynamic);

export const SHOW_COMMANDS: Commands = {
  "SHOW OBJECTS": (s) => show(s, s.account.all("TABLE", "VIEW")),
  "SHOW DYNAMIC TABLES": (s) => show(s, dynamicTables(s)),
  "SHOW STREAMS": (s) => show(s, s.account.all("STREAM")),
  "SHOW TASKS": (s) => show(s, s.account.all("TASK")),
  "SHOW GRANTS": showGrants,
  "DESCRIBE STREAM": describeOne,
  "DESCRIBE TASK": describeOne,
  "DESCRIBE TASK GRAPH": describeOne,
};
