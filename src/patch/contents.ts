import { encode } from "../input/encoding";
import { applyEdits } from "../sql/edits";
import type { PatchChange } from "./types";

/** The absolute path. */
export const pathOf = (change: PatchChange): string => (change.kind === "add" ? change.path : change.file.real);

/** Each file's absolute path and new bytes, or null for one that goes. */
export function contentsOf(change: PatchChange): { readonly path: string; readonly contents: Buffer | null } {
  if (change.kind === "add") return { path: change.path, contents: Buffer.from(change.text) };
  const { real: path, text, encoding } = change.file;
  return { path, contents: change.kind === "edit" ? encode(applyEdits(text, change.edits), encoding) : null };
}
