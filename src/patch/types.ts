import type { SourceFile } from "../input/files";
import type { Pipeline } from "../plan/types";
import type { Edit } from "../sql/edits";

export const STAGES = ["shadow", "cutover"] as const;
export type PatchStage = (typeof STAGES)[number];

/** A file that was read from the disk, and so can be patched. */
export type DiskFile = SourceFile & { readonly real: string };

/** `path` is absolute. */
export interface NewFile {
  readonly kind: "add";
  readonly path: string;
  readonly text: string;
}

export type PatchChange =
  /** The edits are in order, and do not overlap. */
  | { readonly kind: "edit"; readonly file: DiskFile; readonly edits: readonly Edit[] }
  | { readonly kind: "delete"; readonly file: DiskFile }
  | NewFile;

/**
 * How a pipeline reaches the account: as files that state the desired objects behind a guard, as the versions of a
 * migration tool, or as the files of a tool that must take over the tables that the scripts have switched.
 */
export type Route = "in-place" | "versions" | "dcm" | "terraform";

export interface Rollout {
  readonly pipeline: Pipeline;
  readonly route: Route;
  /** Where its scripts are, as an absolute path. */
  readonly folder: string;
}

export interface Patch {
  /** The absolute path from which the diff names its files. */
  readonly root: string;
  readonly changes: readonly PatchChange[];
  readonly stage: PatchStage;
  readonly patched: readonly Rollout[];
  readonly leftOut: readonly { readonly pipeline: string; readonly reason: string }[];
  /** What the reviewer must know that the diff does not show. */
  readonly warnings: readonly string[];
}

/** Thrown where a pipeline cannot be patched safely. The message is the reason. */
export class LeftOut extends Error {}
