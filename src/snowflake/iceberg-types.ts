/** Snowflake's types in Iceberg (user-guide/tables-iceberg-data-types). */
import type { DataType, TypeFamily } from "../sql/data-types";

const NEAREST: Partial<Record<TypeFamily, string>> = {
  float: "DOUBLE",
  text: "STRING",
  binary: "BINARY",
  time: "TIME(6)",
};

/** The nearest type of format version 2, or null. In Iceberg, INT and FLOAT mean 32 bits, and a length is exact. */
export function icebergType({ family, precision, scale, zone, sql }: DataType): string | null {
  if (family === "number") return `NUMBER(${precision}, ${scale})`;
  if (family === "timestamp") return zone === "TZ" ? null : `TIMESTAMP_${zone}(6)`;
  const isKept = ["boolean", "date", "structured"].includes(family) || /^(UUID$|FIXED\b)/i.test(sql);
  return NEAREST[family] ?? (isKept ? sql : null);
}

/** The lowest format version that has the type as it is written in an Iceberg table's DDL. Null if none has. */
export function icebergVersionOf(type: DataType): 2 | 3 | null {
  const { family, scale, sql } = type;
  if (family === "variant" || family === "geospatial") return 3;
  if (!icebergType(type)) return null;
  // With no scale, a timestamp has microseconds there.
  return family === "timestamp" && scale === 9 && sql.includes("(") ? 3 : 2;
}

/** A text with a length below the maximum, of today (128 MB) or of earlier releases (16 MB). Iceberg has no lengths. */
export const isShortText = ({ family, precision }: DataType): boolean =>
  family === "text" && (precision ?? Infinity) < 16_777_216;

/** Users report that an Iceberg table's DDL must give a number's precision. */
export const isBareNumber = ({ sql }: DataType): boolean => /^(NUMBER|DECIMAL|DEC|NUMERIC)$/i.test(sql);
