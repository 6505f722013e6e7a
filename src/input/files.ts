/** From paths to decoded files. */
import { realpathSync, statSync } from "node:fs";
import { normalize, sep } from "node:path";
import type { InputFile, OtherFile, Problem } from "../catalog/types";
import { exactPlaceOf, type Snippet } from "../sql/location";
import { UsageError } from "../util/errors";
import { LIMIT_MEGABYTES, peek, readBytes } from "./bytes";
import { decode, type FileEncoding } from "./encoding";
import { Exclusions } from "./exclusions";
import { walk } from "./folders";
import { formatByName, isOwnOutput, isProse, isSurvey, mayBeCode, mayHoldDdl, startsLike } from "./formats";
import { locator } from "./lines";
import { readNotebook } from "./notebook";
import { systemReason } from "./system-errors";

export interface SourceFile extends InputFile {
  /** The absolute path with links resolved. Null for standard input, a pipe, or text that a program passed. */
  readonly real: string | null;
  /** `encode(text, encoding)` gives the bytes that were read. */
  readonly encoding: FileEncoding;
  /** The user named it, rather than a folder that holds it. */
  readonly named: boolean;
}

export interface Sources {
  readonly files: SourceFile[];
  readonly problems: Problem[];
  /** What a .gitignore or the manifest of `migrate` kept out. */
  readonly ignored: string[];
  /** The paths of the files in which no SQL is read, and some may stand. */
  readonly others: string[];
  /** Those that were named, as reports show them, with a slash at the end. */
  readonly folders: string[];
}

const shown = (path: string): string => (path === "-" ? "<stdin>" : normalize(path).replaceAll(sep, "/"));

export function problemAt(path: string, message: string, before = ""): Problem {
  return { message, location: { ...locator({ path, text: before })(before.length), excerpt: "" } };
}

/** The decoded file, or why there is none. Throws the system's errors. */
export function readText(path: string, read = readBytes): (InputFile & { readonly encoding: FileEncoding }) | Problem {
  const bytes = read(path);
  const refusal = `It is larger than the limit of ${LIMIT_MEGABYTES} MB. Export each schema to a file of its own.`;
  const decoded = bytes ? decode(bytes) : { refusal, before: "" };
  if ("text" in decoded) return { path: shown(path), text: decoded.text, encoding: decoded.encoding };
  return problemAt(shown(path), `This file was not read. ${decoded.refusal}`, decoded.before);
}

export function describeProblem({ message, location }: Problem): string {
  return `${exactPlaceOf(location)}: ${message}`;
}

/** For a file that the command cannot do without. `what` names it in a message. */
export function requireText(path: string, what = path, read = readBytes): InputFile {
  try {
    const file = readText(path, read);
    if ("message" in file) throw new UsageError(describeProblem(file));
    return file;
  } catch (error) {
    throw new UsageError(`Cannot read ${what}: ${systemReason(error)}.`);
  }
}

/**
 * Reads files, folders and `-` in the order given, each file once. A named path that cannot be read is a UsageError.
 * A file inside a folder is only a problem. `generated` includes what `migrate` wrote into those folders.
 */
export function readSources(
  inputs: readonly (string | InputFile)[],
  { generated = false, exclusions = new Exclusions([]) } = {},
): Sources {
  const sources: Sources = { files: [], problems: [], ignored: [], others: [], folders: [] };
  const { files, problems, ignored, others, folders } = sources;
  const seen = new Set<string>();
  const unreadable = (path: string, reason: string) =>
    problems.push(problemAt(shown(path), `This could not be opened: ${reason}.`));

  function readNamed(path: string): void {
    const stats = path === "-" ? null : statSync(path);
    if (stats?.isDirectory()) return readFolder(path);
    if (stats && exclusions.covers(path)) return;
    const real = stats?.isFile() ? realpathSync(path) : null;
    if (seen.has(real ?? path)) return;
    seen.add(real ?? path);
    const file = readText(path);
    if ("message" in file) throw new UsageError(describeProblem(file));
    files.push({ ...file, real, named: true });
    if (real && !["sql", "export", "program"].includes(formatByName(path) ?? "")) others.push(path);
  }

  function readFolder(root: string): void {
    folders.push(shown(`${root}/`));
    for (const entry of walk(root, generated)) {
      if (exclusions.covers(entry.path, root)) continue;
      try {
        if (entry.kind === "ignored") ignored.push(shown(entry.path));
        else if (entry.kind === "unreadable") unreadable(entry.path, entry.reason);
        else if (!seen.has(entry.real)) readFound(entry.path, entry.real);
      } catch (error) {
        unreadable(entry.path, systemReason(error));
      }
    }
  }

  /** A folder holds data and programs of all kinds. Those with no sign of DDL pass without a word. */
  function readFound(path: string, real: string): void {
    const format = formatByName(path);
    const isRead = format === "export" || format === "text" ? startsLike(format, peek(path)) : format;
    const file = isRead ? readText(path) : null;
    if (format !== "sql" && mayBeCode(path)) others.push(path);
    if (!file || (format === "program" && !mayHoldDdl("text" in file ? file.text : peek(path)))) return;
    seen.add(real);
    if ("message" in file) problems.push(file);
    else files.push({ path: file.path, text: file.text, encoding: file.encoding, real, named: false });
  }

  for (const input of inputs) {
    if (typeof input === "string") {
      try {
        readNamed(input);
      } catch (error) {
        throw new UsageError(`Cannot read ${input || '""'}: ${systemReason(error)}.`);
      }
    } else if (!exclusions.covers(input.path)) {
      const text = input.text.replace(/^\ufeff/, "");
      const encoding = { name: "utf-8", bom: text !== input.text } as const;
      files.push({ path: input.path, text, encoding, real: null, named: true });
    }
  }
  return sources;
}

const SEARCHED_BYTES = 4 * 2 ** 20;

/** Its lines are never quoted: they may hold a password. */
export function otherFile(path: string, code: Snippet, part?: string): OtherFile {
  return { path, text: code.text, isProse: isProse(path), part, locate: (at) => ({ ...code.locate(at), excerpt: "" }) };
}

/** One at a time, since a repository may have thousands. */
export function* otherFiles(paths: readonly string[], parts: readonly OtherFile[] = []): Generator<OtherFile> {
  yield* parts;
  for (const path of new Set(paths)) {
    try {
      const isNotebook = formatByName(path) === "notebook";
      const file = { path: shown(path), text: peek(path, isNotebook ? Infinity : SEARCHED_BYTES) };
      const code = isNotebook ? readNotebook(file).otherCode : { text: file.text, locate: locator(file) };
      const part = isNotebook ? "A cell that is not SQL" : undefined;
      if (!isOwnOutput(file.text) && !isSurvey(file.text)) yield otherFile(file.path, code, part);
    } catch (error) {
      systemReason(error); // What cannot be opened, and has no format that is read, is not worth a word.
    }
  }
}
