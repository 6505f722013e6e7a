/** GRANT and REVOKE, as far as they give an owner, or cover all tables or tasks. */
import { readGrantedHead } from "../../sql/head";
import { sqlOf, type Name } from "../../sql/names";
import type { EstateDraft } from "../estate";
import { keyOf } from "../names/name-index";
import { enter, qualify } from "../names/scopes";
import type { Grant } from "../types";
import type { Reader } from "./reader";

const GRANTEES = ["DATABASE ROLE", "APPLICATION ROLE", "APPLICATION", "SHARE", "USER", "ROLE"];

function readPrivilege(reader: Reader): string {
  const keys = [];
  while (reader.token.kind === "word" && !/^(ON|TO|FROM)$/.test(reader.token.key)) keys.push(reader.next().key);
  return keys.join(" ").replace("ALL PRIVILEGES", "ALL");
}

/** Reads the rest of the statement, and gives what it does to a list of grants. */
function readEffect(reader: Reader, privileges: readonly string[]): (grants: readonly Grant[]) => Grant[] {
  const gives = reader.accept("TO");
  if (!gives) reader.expect("FROM");
  const kind = reader.acceptPhrase(GRANTEES) ?? "ROLE";
  const grantee = `${kind} ${sqlOf(reader.name())}`;
  const isMeant = (grant: Grant): boolean =>
    grant.grantee.toUpperCase() === grantee.toUpperCase() &&
    (privileges.includes(grant.privilege) || (!gives && privileges.includes("ALL")));
  return (grants) => [
    ...grants.filter((grant) => !isMeant(grant)),
    ...(gives ? privileges.map((privilege) => ({ privilege, grantee })) : []),
  ];
}

export function ownerIn(grants: readonly Grant[]): string | undefined {
  return grants.findLast(({ privilege }) => privilege === "OWNERSHIP")?.grantee.replace(/^ROLE /, "");
}

/** The grants on ALL or FUTURE objects in the database or schema of that name. */
export function bulkGrantsOn(estate: EstateDraft, kind: "TABLES" | "TASKS", name: Name): Grant[] {
  if (!estate.bulkGrants[kind].size) return [];
  const containers = [`DATABASE ${keyOf(name.slice(0, -2))}`, `SCHEMA ${keyOf(name.slice(0, -1))}`];
  if (name.length === 3) containers.push(`SCHEMA ${keyOf(name.slice(1, 2))}`);
  return containers.flatMap((container) => estate.bulkGrants[kind].get(container) ?? []);
}

function readBulkGrant(reader: Reader, privileges: readonly string[]): void {
  reader.accept("ICEBERG");
  const objects = reader.acceptAny("TABLES", "TASKS");
  const kind = objects && reader.accept("IN") && reader.acceptAny("DATABASE", "SCHEMA");
  if (!kind) return;
  const { database, schema } = enter(reader.scope, kind, reader.name());
  const key = `${kind} ${keyOf([database, kind === "SCHEMA" ? schema : null].filter((part) => part !== null))}`;
  const grants = reader.estate.bulkGrants[objects];
  grants.set(key, readEffect(reader, privileges)(grants.get(key) ?? []));
}

export function readGrant(reader: Reader): void {
  const { estate } = reader;
  const privileges = reader.list(() => readPrivilege(reader));
  if (!reader.accept("ON") || privileges[0]?.startsWith("GRANT OPTION")) return;
  if (reader.acceptAny("ALL", "FUTURE")) return readBulkGrant(reader, privileges);
  const { kind } = readGrantedHead(reader);
  if (!["TABLE", "VIEW", "STREAM", "TASK"].includes(kind)) return;
  const name = reader.name();
  const owner = ownerIn(readEffect(reader, privileges)([]));
  reader.subject = qualify(name, reader.scope);
  if (!owner) return;
  if (kind === "TASK") return reader.change(estate.tasks, name, (task) => void (task.owner = owner));
  reader.change(estate.relations, name, (relation) => {
    if (relation.kind !== "undefined") relation.owner = owner;
  });
}
