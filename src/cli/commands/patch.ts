import { someOf } from "../../api/estate";
import { patchOf } from "../../api/patching";
import type { PatchSettings } from "../../api/types";
import { describeProblem } from "../../input/files";
import { descriptionOf, filesOf } from "../../patch/description";
import { unifiedDiff } from "../../patch/diff";
import type { Patch } from "../../patch/types";
import type { Plan } from "../../plan/types";
import { visibleLines } from "../../report/render/visible";
import { counted, sentences } from "../../util/wording";
import type { Flags } from "../flags";
import { exitCodeFor, readRequest, rehearsedPlan } from "../request";
import { complain } from "../terminal";
import { descriptionPath, requireWritable, writePatch } from "../write-patch";

interface PatchFlags extends Flags, PatchSettings {
  readonly write?: boolean;
  readonly description?: string;
}

function outcomeOf({ patched, changes, root }: Patch, { write }: PatchFlags): string {
  if (changes.length === 0) return "Nothing to patch.";
  const size = `${counted(patched.length, "pipeline")} in ${counted(changes.length, "file")}`;
  return write ? `Patched ${size} under ${root}.` : `The patch covers ${size}. Run git apply in ${root}.`;
}

function messagesOf({ tasks, problems, warnings }: Plan, patch: Patch, flags: PatchFlags): string[] {
  const staying = tasks.filter(({ verdict }) => verdict === "blocked" || verdict === "unreadable").length;
  const unread = patch.changes.length ? problems.map(describeProblem) : [];
  return sentences([
    ...[...warnings, ...patch.warnings].map((warning) => `warning: ${warning}`),
    unread.length && "warning: These could not be read, so check them for the old objects:",
    ...someOf(unread),
    ...patch.leftOut.map(({ pipeline, reason }) => `Left out ${pipeline}: ${reason}`),
    staying && `${counted(staying, "task")} cannot be converted. task2dt plan says why.`,
    ...(flags.write ? filesOf(patch) : []),
    outcomeOf(patch, flags),
  ]);
}

export async function run(paths: string[], flags: PatchFlags): Promise<number> {
  const { estate, failOn } = await readRequest(paths, flags);
  const path = flags.description && descriptionPath(flags.description, estate.files);
  const vet = flags.write ? requireWritable : unifiedDiff;
  const { plan, patch } = await patchOf(estate, paths, flags, (read) => rehearsedPlan(read, flags), vet);
  const diff = flags.write ? null : unifiedDiff(patch);
  const description = path ? [{ path, contents: descriptionOf(plan, patch) }] : [];
  await writePatch(flags.write ? patch : { changes: [] }, description);
  if (diff) process.stdout.write(process.stdout.isTTY ? visibleLines(diff.toString()) : diff);
  messagesOf(plan, patch, flags).forEach(complain);
  return exitCodeFor(plan, failOn);
}
