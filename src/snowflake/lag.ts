export const MIN_LAG_SECONDS = 60;

const UNITS = [
  { word: "day", seconds: 86400, spellings: /^(d|days?)$/ },
  { word: "hour", seconds: 3600, spellings: /^(h|hrs?|hours?)$/ },
  { word: "minute", seconds: 60, spellings: /^(m|mins?|minutes?)$/ },
  { word: "second", seconds: 1, spellings: /^(s|secs?|seconds?)$/ },
] as const;

/** The seconds of a TARGET_LAG, quoted or not. Null if the text is no lag. */
export function parseLag(text: string): number | "DOWNSTREAM" | null {
  const bare = text
    .trim()
    .replace(/^('|\$\$)([^]*)\1$/, "$2")
    .trim()
    .toLowerCase();
  if (bare === "downstream") return "DOWNSTREAM";
  const [, count, word = ""] = /^(\d{1,9})\s*([a-z]+)$/.exec(bare) ?? [];
  const unit = UNITS.find(({ spellings }) => spellings.test(word));
  return unit ? Number(count) * unit.seconds : null;
}

/** In the largest unit that gives a whole number. */
export function formatLag(seconds: number): string {
  const unit = UNITS.find((each) => seconds > 0 && seconds % each.seconds === 0) ?? UNITS[3];
  const count = seconds / unit.seconds;
  return `${count} ${unit.word}${count === 1 ? "" : "s"}`;
}
