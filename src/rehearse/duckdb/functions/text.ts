import { asText, cast } from "../values/casts";
import { collated, quote, share, strict } from "../values/sql";
import { numberOf, valueOf, type Value } from "../values/types";
import { simple, type Rules } from "./rule";

/** `||` gives NULL for a NULL, where DuckDB's `concat` skips it. Halving keeps a long chain shallow. */
function joined(parts: readonly string[]): string {
  const half = parts.length >> 1;
  return half ? `(${joined(parts.slice(0, half))} || ${joined(parts.slice(half))})` : (parts[0] ?? "NULL");
}

export function concatenate(values: readonly Value[]): Value {
  const kind = values.every(({ type }) => type.kind === "binary") ? "binary" : "text";
  return valueOf(kind, joined(values.map((value) => cast(value, kind).sql)));
}

export function collate(text: Value, specification: Value): Value {
  // As bytes, the text loses the collation that it had.
  return valueOf("text", collated(`decode(encode(${asText(text)}))`, specification.literal ?? ""));
}

/** A list of the parts. Tokens end at any one of the separator's characters, and are never empty. */
export function splitText(text: string, separator: string, tokens: boolean): string {
  return share([text, separator], (whole, at) => {
    if (!tokens) return `(${strict([whole, at], `if(${at} = '', [${whole}], string_split(${whole}, ${at}))`)})`;
    const marked = `translate(${whole}, ${at}, repeat(chr(1), length(${at})))`;
    return `list_filter(string_split(${marked}, chr(1)), lambda token: token <> '')`;
  });
}

/** Longer than any text, and short enough for DuckDB's `substring`. */
const TO_THE_END = "2147483647";
const WORD_BREAKS = '\\s!?@"^#$&~_,.:;+\\-*%/|\\\\\\[\\](){}<>';
const WORDS = quote(`[^${WORD_BREAKS}]+|[${WORD_BREAKS}]`);

/** Snowflake cuts a text that is too long, also where the padding is empty. */
const padded = (name: string): Rules[string] =>
  simple(["text", "integer", ["text", "' '"]], "text", (text, length, pad) => {
    const size = `CAST(greatest(${length}, 0) AS INTEGER)`;
    return strict([length], `if(${pad} = '', left(${text}, ${size}), ${name}(${text}, ${size}, ${pad}))`);
  });

const position = simple(["text", "text", ["integer", "1"]], "number", (part, text, from) => {
  const found = `instr(substring(${text}, ${from}), ${part})`;
  return `if(${found} = 0, 0, ${found} + ${from} - 1)`;
});

export const TEXT: Rules = {
  COLLATE: (args) => collate(args.at(0), args.at(1)),
  CONCAT: ({ all }) => concatenate(all),
  CONCAT_WS: (args) =>
    concatenate(args.all.slice(1).flatMap((value, index) => (index ? [args.at(0), value] : [value]))),
  "UPPER LOWER REVERSE": simple(["text"], "text"),
  "TRIM LTRIM RTRIM": simple(["text", ["text", "' '"]], "text"),
  "LENGTH LEN CHAR_LENGTH": (args) => {
    const value = args.at(0);
    return numberOf(value.type.kind === "binary" ? `octet_length(${value.sql})` : `length(${asText(value)})`);
  },
  OCTET_LENGTH: simple(["bytes"], "number"),
  "SUBSTR SUBSTRING": simple(["text", "integer", ["integer", TO_THE_END]], "text", (text, from, length) => {
    return `substring(${text}, if(${from} = 0, 1, ${from}), if(${length} < 0, 0, ${length}))`;
  }),
  "LEFT RIGHT": (args) =>
    simple(["text", "integer"], "text", (text, n) => `${args.name}(${text}, if(${n} < 0, 0, ${n}))`)(args),
  LPAD: padded("lpad"),
  RPAD: padded("rpad"),
  REPLACE: simple(["text", "text", ["text", "''"]], "text"),
  TRANSLATE: simple(["text", "text", "text"], "text"),
  REPEAT: simple(["text", "integer"], "text"),
  SPACE: simple(["integer"], "text", (n) => `repeat(' ', ${n})`),
  INSERT: simple(["text", "integer", "integer", "text"], "text", (text, at, length, part) => {
    return `left(${text}, ${at} - 1) || ${part} || substring(${text}, ${at} + ${length})`;
  }),
  INITCAP: simple(["text"], "text", (text) => {
    const words = `list_transform(regexp_extract_all(${text}, ${WORDS}), lambda w: upper(w[1]) || lower(w[2:]))`;
    return `array_to_string(${words}, '')`;
  }),
  CONTAINS: simple(["text", "text"], "boolean"),
  STARTSWITH: simple(["text", "text"], "boolean", "starts_with"),
  ENDSWITH: simple(["text", "text"], "boolean", "ends_with"),
  "POSITION CHARINDEX": position,
  SPLIT: simple(["text", "text"], "array", (text, at) => `to_json(${splitText(text, at, false)})`),
  SPLIT_PART: simple(["text", "text", "integer"], "text", (text, at, n) => {
    return strict([text, at, n], `coalesce(list_extract(${splitText(text, at, false)}, if(${n} = 0, 1, ${n})), '')`);
  }),
  STRTOK: simple(["text", ["text", "' '"], ["integer", "1"]], "text", (text, at, n) => {
    return `list_extract(${splitText(text, at, true)}, ${n})`;
  }),
  STRTOK_TO_ARRAY: simple(["text", ["text", "' '"]], "array", (text, at) => `to_json(${splitText(text, at, true)})`),
  ASCII: simple(["text"], "number"),
  UNICODE: simple(["text"], "number", (text) => `if(${text} = '', 0, unicode(${text}))`),
  "CHR CHAR": simple(["integer"], "text", (code) => `chr(CAST(${code} AS INTEGER))`),
  EDITDISTANCE: simple(["text", "text"], "number", "levenshtein"),
};
