import type { Remedy } from "./types";

/** As typed on a command line, safe to paste into a shell. */
export function flagOf({ option, value }: Remedy): string {
  return `--${option} ${/^[\w-]+$/.test(value) ? value : `'${value.replaceAll("'", String.raw`'\''`)}'`}`;
}
