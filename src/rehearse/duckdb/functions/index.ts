import { CONDITIONAL } from "./conditional";
import { CONTAINERS } from "./containers";
import { CONVERSIONS } from "./conversions";
import { DATES } from "./dates";
import { ENCODINGS } from "./encodings";
import { NUMBERS } from "./numbers";
import { PATHS } from "./paths";
import { PATTERNS } from "./patterns";
import { byName } from "./rule";
import { TEXT } from "./text";

export const SCALARS = byName(CONDITIONAL, CONTAINERS, CONVERSIONS, DATES, ENCODINGS, NUMBERS, PATHS, PATTERNS, TEXT);
