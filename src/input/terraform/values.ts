/** What an expression stands for, as far as the files tell. Numbers and booleans are text, as Terraform converts them. */
import { createHash } from "node:crypto";
import { joinedText, type Piece } from "../../sql/source-map";

export interface Part extends Piece {
  /**
   * Set if the text depends on an input variable, or is not known: the expression that gives it in the root module.
   * Null if there is no such expression.
   */
  readonly code?: string | null;
  /** The text is a template such as `${var.env}`, which stands for the value. */
  readonly unknown?: boolean;
}

export interface Text {
  readonly kind: "text";
  readonly parts: readonly Part[];
}

/** Its members are worked out when asked for, so a resource may refer to another that refers back to it. */
export interface Collection {
  readonly kind: "list" | "map";
  readonly keys: readonly string[];
  get(key: string): HclValue | undefined;
  /** Its keys or members depend on an input variable. */
  readonly varies?: boolean;
}

export type HclValue = Text | Collection | null;

export const textOf = (parts: readonly Part[]): Text => ({ kind: "text", parts });
export const constant = (text: string, at: number): Text => textOf([{ text, at, verbatim: false }]);

export const listOf = (items: readonly HclValue[]): Collection => ({
  kind: "list",
  keys: items.map((_, index) => String(index)),
  get: (key) => (/^\d+$/.test(key) ? items[Number(key)] : undefined),
});

export function mapOf(entries: Iterable<readonly [string, HclValue]>): Collection {
  const members = new Map(entries);
  return { kind: "map", keys: [...members.keys()].sort(), get: (key) => members.get(key) };
}

export const isCollection = (value: HclValue | undefined): value is Collection => !!value && value.kind !== "text";
export const isKnown = (value: HclValue): boolean =>
  value?.kind !== "text" || !value.parts.some(({ unknown }) => unknown);

/** Undefined unless it is text, and all of it is known. */
export const stringOf = (value: HclValue | undefined): string | undefined =>
  value?.kind === "text" && isKnown(value) ? joinedText(value.parts) : undefined;

export function varies(value: HclValue | undefined): boolean {
  if (value?.kind === "text") return value.parts.some(({ code }) => code !== undefined);
  return !!value && (!!value.varies || value.keys.some((key) => varies(value.get(key))));
}

/** Marks a value as depending on an input variable. Text of several words keeps its parts, and so its locations. */
export function varying(value: HclValue, code: string | null): HclValue {
  if (value?.kind !== "text") return value && { ...value, varies: true };
  const [text, [first]] = [stringOf(value), value.parts];
  if (first && text !== undefined && (value.parts.length === 1 || !/\s/.test(text)))
    return textOf([{ text, at: first.at, verbatim: first.verbatim && value.parts.length === 1, code }]);
  return textOf(value.parts.map((part) => (part.unknown ? part : { ...part, code: null })));
}

export function memberOf(collection: Collection, key: string): HclValue | undefined {
  const member = collection.get(key);
  return collection.varies && member ? varying(member, null) : member;
}

export const membersOf = (collection: Collection): HclValue[] =>
  collection.keys.map((key) => memberOf(collection, key) ?? null);

/** The key and the value that a loop sees for one member. */
export function entryOf(collection: Collection, name: string, at: number): Record<"key" | "value", HclValue> {
  const key = constant(name, at);
  return { key: collection.varies ? varying(key, null) : key, value: memberOf(collection, name) ?? null };
}

/** A template for a value that is not known. One that SQL's tokenizer could not take whole gets a stand-in name. */
export function unknown(label: string, at: number, code: string | null): Text {
  const name = /^[\w.-]{1,200}$/.test(label)
    ? label
    : `expression_${createHash("sha256").update(label).digest("hex").slice(0, 8)}`;
  return textOf([{ text: `\${${name}}`, at, verbatim: false, code, unknown: true }]);
}

/** Replaces within each known part. `pattern` is global. */
export const replaced = (parts: readonly Part[], pattern: RegExp, by: string): Part[] =>
  parts.map((part) => {
    const text = part.unknown ? part.text : part.text.replace(pattern, by);
    return { ...part, text, verbatim: part.verbatim && text.length === part.text.length };
  });

export function sliceParts(parts: readonly Part[], start: number, end: number): Part[] {
  let offset = 0;
  return parts.flatMap((part) => {
    const from = Math.max(start - offset, 0);
    const text = part.text.slice(from, Math.max(end - offset, 0));
    offset += part.text.length;
    const cut = text !== part.text && part.code !== undefined ? { code: null } : {};
    const isInside = part.text ? text : part.code !== undefined && start <= offset && offset <= end;
    return isInside ? { ...part, text, at: part.at + (part.verbatim ? from : 0), ...cut } : [];
  });
}
