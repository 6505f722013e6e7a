/** LIKE and regular expressions. */
import { asText, booleanOf } from "../values/casts";
import { asInteger } from "../values/coercion";
import { quote } from "../values/sql";
import { numberOf, valueOf, type Value } from "../values/types";
import type { Arguments, Rules } from "./rule";

export function like(operator: string, text: Value, pattern: Value, escape?: Value): string {
  return `(${asText(text)} ${operator} ${asText(pattern)}${escape ? ` ESCAPE ${asText(escape)}` : ""})`;
}

/** Of `c` and `i`, the last one counts. */
function withFlags(pattern: Value, parameters: string): string {
  const caseless = parameters.lastIndexOf("i") > parameters.lastIndexOf("c");
  const flags = (caseless ? "i" : "") + [..."ms"].filter((flag) => parameters.includes(flag)).join("");
  return flags ? `(${quote(`(?${flags})`)} || ${asText(pattern)})` : asText(pattern);
}

/** The pattern has to cover the whole text. */
export function regexpLike(text: Value, pattern: Value, parameters = ""): string {
  return `regexp_full_match(${asText(text)}, ${withFlags(pattern, parameters)})`;
}

/** The list of matches from the position on. `flagsAt` is the index of the parameters, which the group follows. */
function matches(args: Arguments, flagsAt: number): string | undefined {
  const parameters = args.constant(flagsAt, "");
  const group = Number(args.constant(flagsAt + 1, parameters?.includes("e") ? "1" : "0"));
  if (parameters === undefined || !Number.isInteger(group)) return undefined;
  const hasGroups = args.constant(1)?.includes("(") ?? true;
  const text = args.all[2] ? `substring(${asText(args.at(0))}, ${asInteger(args.at(2))})` : asText(args.at(0));
  return `regexp_extract_all(${text}, ${withFlags(args.at(1), parameters)}, ${hasGroups ? group : 0})`;
}

const occurrence = (args: Arguments): string => (args.all[3] ? asInteger(args.at(3)) : "1");

export const PATTERNS: Rules = {
  "LIKE ILIKE": (args) => booleanOf(like(args.name, args.at(0), args.at(1), args.all[2])),
  "REGEXP_LIKE RLIKE REGEXP": (args) => {
    const parameters = args.constant(2, "");
    return parameters === undefined ? undefined : booleanOf(regexpLike(args.at(0), args.at(1), parameters));
  },
  REGEXP_REPLACE: (args) => {
    const parameters = args.constant(5, "");
    const which = args.constant(4, "0");
    if (parameters === undefined || args.constant(3, "1") !== "1" || (which !== "0" && which !== "1")) return undefined;
    const parts = [asText(args.at(0)), withFlags(args.at(1), parameters), args.all[2] ? asText(args.at(2)) : "''"];
    return valueOf("text", `regexp_replace(${parts.join(", ")}, '${which === "0" ? "g" : ""}')`);
  },
  REGEXP_SUBSTR: (args) => {
    const list = matches(args, 4);
    return list ? valueOf("text", `list_extract(${list}, ${occurrence(args)})`) : undefined;
  },
  "REGEXP_SUBSTR_ALL REGEXP_EXTRACT_ALL": (args) => {
    const list = matches(args, 4);
    return list ? valueOf("array", `to_json(list_slice(${list}, ${occurrence(args)}, -1))`) : undefined;
  },
  REGEXP_COUNT: (args) => {
    const list = matches(args, 3);
    return list ? numberOf(`len(${list})`) : undefined;
  },
};
