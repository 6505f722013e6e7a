/** Bytes to text and back, since a patch must leave the rest of a file as it was, byte for byte. */
import { isUtf8 } from "node:buffer";
import { UsageError } from "../util/errors";

export interface FileEncoding {
  readonly name: "utf-8" | "utf-16le" | "utf-16be" | "windows-1252";
  readonly bom: boolean;
}

/** `before` is the text that precedes the fault, so that it can be located. */
type Decoded =
  { readonly text: string; readonly encoding: FileEncoding } | { readonly refusal: string; readonly before: string };

const BOM = "\ufeff";
const UTF_8_SEQUENCE = /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}/;

/** Without `stream`, some versions of Node read Windows-1252 as Latin-1. */
const textOf = (bytes: Uint8Array, name: string): string =>
  new TextDecoder(name, { ignoreBOM: true }).decode(bytes, { stream: name === "windows-1252" });

/** Windows tools write UTF-16 with or without a BOM. It shows in the zero byte of each ASCII character. */
function nameOf(bytes: Buffer): FileEncoding["name"] {
  const start = bytes.toString("latin1", 0, 4096);
  const wide = start.startsWith("\xfe\xff") ? 1 : start.search(/^\xff\xfe|(?:[ -~]\0){3}/);
  return wide >= 0 ? (wide % 2 ? "utf-16be" : "utf-16le") : isUtf8(bytes) ? "utf-8" : "windows-1252";
}

export function decode(bytes: Buffer): Decoded {
  const name = nameOf(bytes);
  const text = textOf(bytes, name);
  if (text.includes("\0")) {
    const refusal =
      "It holds a NUL byte, so it is not text. If it is an Excel workbook, a ZIP or gzip file, or UTF-32, save it as UTF-8 text or CSV.";
    return { refusal, before: text.slice(0, text.indexOf("\0")) };
  }
  const encoding = { name, bom: text.startsWith(BOM) };
  const isMixed = name === "windows-1252" && UTF_8_SEQUENCE.test(bytes.toString("latin1"));
  // Either reading would garble some characters, and one of them may stand in a string that a filter compares.
  if (isMixed || (name.startsWith("utf-16") && !encode(text, { name, bom: false }).equals(bytes))) {
    const flaw = isMixed ? "neither UTF-8 nor Windows-1252 throughout" : "UTF-16 with a broken character";
    const [before = ""] = (isMixed ? bytes.toString() : text).split("\ufffd", 1);
    return { refusal: `It is ${flaw}. Save it as UTF-8.`, before };
  }
  return { text: encoding.bom ? text.slice(1) : text, encoding };
}

/** The inverse of `decode`. Throws a UsageError for a character that the encoding lacks. */
export function encode(text: string, { name, bom }: FileEncoding): Buffer {
  const marked = bom ? BOM + text : text;
  if (name === "utf-8") return Buffer.from(marked);
  if (name === "utf-16le") return Buffer.from(marked, "utf16le");
  if (name === "utf-16be") return Buffer.from(marked, "utf16le").swap16();
  const characters = textOf(Uint8Array.from(Array(256).keys()), name);
  const latin = text.replace(/\P{ASCII}/gu, (character) => {
    if (characters.includes(character)) return String.fromCharCode(characters.indexOf(character));
    throw new UsageError(`Windows-1252 has no "${character}". Save the file as UTF-8 first.`);
  });
  return Buffer.from(latin, "latin1");
}
