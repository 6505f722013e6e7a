/** Snowflake's date and time formats, as those of strftime. */
const ELEMENTS: Readonly<Record<string, string>> = {
  YYYY: "%Y",
  YY: "%y",
  MMMM: "%B",
  MON: "%b",
  MM: "%m",
  DD: "%d",
  DY: "%a",
  HH24: "%H",
  HH12: "%I",
  HH: "%H",
  MI: "%M",
  SS: "%S",
  AM: "%p",
  PM: "%p",
  FF0: "",
  FF3: "%g",
  FF6: "%f",
  FF9: "%n",
  FF: "%n",
  "TZH:TZM": "%z",
  TZHTZM: "%z",
  TZH: "%z",
  "%": "%%",
};

const ELEMENT = new RegExp(`"([^"]*)"|FF[124578]|${Object.keys(ELEMENTS).join("|")}`, "gi");

/** Undefined for a number of decimals that strftime lacks. In reading, any number of them is accepted. */
export function strftimeFormat(format: string, reading: boolean): string | undefined {
  let isComplete = true;
  const translated = format.replace(ELEMENT, (element, quoted?: string) => {
    if (quoted !== undefined) return quoted.replaceAll("%", "%%");
    const specifier = reading && /^FF/i.test(element) ? "%n" : ELEMENTS[element.toUpperCase()];
    isComplete &&= specifier !== undefined;
    return specifier ?? "";
  });
  return isComplete ? translated : undefined;
}
