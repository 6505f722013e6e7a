/** The three grammars of CREATE DYNAMIC TABLE: which clauses each has, and in which order. */
import { tokenKeys } from "../sql/tokens";
import type { Definition } from "./types";

const words = (list: string): readonly string[] => list.split(/,\s+/);

const STANDARD =
  words(`TARGET_LAG, SCHEDULER, WAREHOUSE, INITIALIZATION_WAREHOUSE, REFRESH_MODE, INITIALIZE, CLUSTER BY,
  DATA_RETENTION_TIME_IN_DAYS, MAX_DATA_EXTENSION_TIME_IN_DAYS, COMMENT, COPY GRANTS, ROW ACCESS POLICY,
  AGGREGATION POLICY, TAG, FROZEN WHERE, STORAGE LIFECYCLE POLICY, BACKFILL FROM, START AT, EXECUTE AS USER,
  ROW_TIMESTAMP, CONTACT`);

/** The reference leaves SCHEDULER and INITIALIZATION_WAREHOUSE out of this one. dbt emits both. */
const MANAGED = words(`TARGET_LAG, SCHEDULER, WAREHOUSE, INITIALIZATION_WAREHOUSE, EXTERNAL_VOLUME, CATALOG,
  BASE_LOCATION, TARGET_FILE_SIZE, PARTITION BY, PATH_LAYOUT, ICEBERG_VERSION, TABLE_PROPERTIES, REFRESH_MODE,
  FROZEN WHERE, INITIALIZE, CLUSTER BY, DATA_RETENTION_TIME_IN_DAYS, MAX_DATA_EXTENSION_TIME_IN_DAYS, COMMENT,
  COPY GRANTS, ROW ACCESS POLICY, STORAGE LIFECYCLE POLICY, TAG, EXECUTE AS USER`);

const EXTERNAL = MANAGED.filter((name) => !["EXTERNAL_VOLUME", "CATALOG", "CLUSTER BY", "COPY GRANTS"].includes(name));

export function tableClauses(iceberg: Definition["iceberg"]): readonly string[] {
  return iceberg === null ? STANDARD : iceberg === "managed" ? MANAGED : EXTERNAL;
}

const COLUMN = words("COLLATE, MASKING POLICY, PROJECTION POLICY, TAG, COMMENT, CONTACT");
const ICEBERG_COLUMN = words("COLLATE, MASKING POLICY, TAG, COMMENT");

export const columnClauses = (iceberg: Definition["iceberg"]): readonly string[] => (iceberg ? ICEBERG_COLUMN : COLUMN);

/** The name in the grammar of an entry of `governance`: TAG, CONTACT, ROW ACCESS POLICY and so on. */
export function governanceKind(sql: string): string {
  const keys = tokenKeys(sql);
  const last = keys.findIndex((key) => key === "POLICY" || key === "TAG" || key === "CONTACT");
  return keys.slice(1, last + 1).join(" ");
}
