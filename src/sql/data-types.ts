import { words } from "../util/collections";
import type { Cursor } from "./cursor";

export type TypeFamily = keyof typeof SPELLINGS | "other";

export interface DataType {
  /** As its author wrote it. */
  readonly sql: string;
  readonly family: TypeFamily;
  /** Digits of a number, or the length of a text or binary that states one. */
  readonly precision?: number;
  /** Decimals of a number, or of a time's seconds. */
  readonly scale?: number;
  /** Plain TIMESTAMP counts as NTZ, Snowflake's default mapping. */
  readonly zone?: "NTZ" | "LTZ" | "TZ";
  /** Worked out from the query that made the table. Snowflake's own length or precision may be less. */
  readonly inferred?: true;
}

const SPELLINGS = {
  number: "NUMBER DECIMAL DEC NUMERIC INT INTEGER BIGINT SMALLINT TINYINT BYTEINT LONG",
  float: "FLOAT FLOAT4 FLOAT8 DOUBLE REAL",
  text: "VARCHAR VARCHAR2 CHAR CHARACTER NCHAR STRING TEXT NVARCHAR NVARCHAR2",
  binary: "BINARY VARBINARY",
  boolean: "BOOLEAN BOOL",
  date: "DATE",
  time: "TIME",
  timestamp: "TIMESTAMP DATETIME TIMESTAMP_NTZ TIMESTAMPNTZ TIMESTAMP_LTZ TIMESTAMPLTZ TIMESTAMP_TZ TIMESTAMPTZ",
  variant: "VARIANT",
  object: "OBJECT",
  array: "ARRAY",
  geospatial: "GEOGRAPHY GEOMETRY",
  structured: "MAP",
};

const FAMILIES = new Map(
  Object.entries(SPELLINGS).flatMap(([family, list]) => list.split(" ").map((word) => [word, family as TypeFamily])),
);

export const familyOf = (word: string): TypeFamily => FAMILIES.get(word) ?? "other";

const INTERVAL_WORDS = /^(YEAR|MONTH|DAY|HOUR|MINUTE|SECOND|TO)$/;

function zoneOf(cursor: Cursor, word: string): DataType["zone"] {
  if (cursor.accept("WITH", "LOCAL", "TIME", "ZONE")) return "LTZ";
  if (cursor.accept("WITH", "TIME", "ZONE")) return "TZ";
  if (cursor.accept("WITHOUT", "TIME", "ZONE")) return "NTZ";
  return word.endsWith("LTZ") ? "LTZ" : word.endsWith("TZ") && !word.endsWith("NTZ") ? "TZ" : "NTZ";
}

export function readDataType(cursor: Cursor): DataType {
  if (cursor.token.kind !== "word") cursor.fail("a data type");
  const { start, key: word } = cursor.next();
  const varying = cursor.accept("PRECISION") || cursor.accept("VARYING");
  const size = cursor.at("(") ? cursor.since(cursor.skip().start) : "";
  if (word === "INTERVAL") while (INTERVAL_WORDS.test(cursor.token.key) || cursor.at("(")) cursor.skip();
  const family = familyOf(word);
  const zone = family === "timestamp" ? zoneOf(cursor, word) : undefined;
  const sql = cursor.since(start);
  const digits = size ? size.match(/\d+/g) : null;
  const first = digits ? Number(digits[0]) : undefined;
  switch (family) {
    case "number":
      return { sql, family, precision: first ?? 38, scale: Number(digits?.[1] ?? 0) };
    case "text":
    case "binary":
      return { sql, family, precision: first ?? (!varying && /^N?CHAR/.test(word) ? 1 : undefined) };
    case "time":
    case "timestamp":
      return { sql, family, scale: first ?? 9, zone };
    case "object":
    case "array":
      return { sql, family: size ? "structured" : family };
    default:
      return { sql, family };
  }
}

const NOT_TYPES = words("COMMENT WITH MASKING PROJECTION TAG NOT NULL AS DEFAULT PRIMARY UNIQUE");

/** What follows a column's name in its definition. Null where the type is left to a query. */
export function readColumnType(cursor: Cursor): DataType | null {
  return NOT_TYPES.has(cursor.token.key) ? null : readDataType(cursor);
}
