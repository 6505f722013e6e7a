/** Characters that drive a terminal or reorder text are shown as escapes, in every format. */

const UNSAFE = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

function escaped(character: string): string {
  if (character === "\n") return "\\n";
  const point = character.charCodeAt(0).toString(16);
  return point.length <= 2 ? `\\x${point.padStart(2, "0")}` : `\\u${point.padStart(4, "0")}`;
}

/** For a name or a value, which must stay on one line. */
export function visible(text: string): string {
  return text.replace(UNSAFE, escaped);
}

/** For a message, whose line breaks are those of the SQL that it quotes. */
export function visibleProse(text: string): string {
  return visible(text.replace(/[ \t\r\n]{2,}|[\t\r\n]/g, " "));
}

/** For SQL, which keeps its lines and tabs. */
export function visibleLines(text: string): string {
  return text
    .replaceAll("\r\n", "\n")
    .replace(UNSAFE, (character) => (character === "\n" || character === "\t" ? character : escaped(character)));
}
