import type { Verdict } from "../../plan/types";

export const VERDICT_MEANINGS: Readonly<Record<Verdict, string>> = {
  declarative: "becomes a dynamic table with a plain SELECT",
  "custom-incremental": "becomes a dynamic table that runs the same DML",
  blocked: "stays a task",
  skipped: "has nothing to convert",
  unreadable: "could not be read, or lacks a definition",
};

/** Not `toLocaleString`, which loads ICU and so slows the start. */
export function figure(value: number): string {
  return String(value).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${figure(count)} ${count === 1 ? one : many}`;
}
