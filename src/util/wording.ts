const SHOWN = 6;

/** Names the first `most` of `count`, and counts the rest: "A, B and 14 more". */
export function someOf(words: readonly string[], most: number, count = words.length): string {
  const all = count > most ? [...words.slice(0, most), `${count - most} more`] : words;
  return all.length > 1 ? `${all.slice(0, -1).join(", ")} and ${all.at(-1)}` : (all[0] ?? "");
}

/** "A", "A and B", "A, B and C". A long list counts its rest, unless that is only one. */
export const listOf = (words: readonly string[], most = SHOWN): string =>
  someOf(words, words.length > most + 1 ? most : Infinity);

/** Of a list of `condition && "sentence"`, those whose condition holds. */
export function sentences(candidates: readonly unknown[]): string[] {
  return candidates.filter((candidate) => typeof candidate === "string");
}

export const capitalized = (text: string): string => text.replace(/^./, (first) => first.toUpperCase());

/** Not `toLocaleString`, which loads ICU and so slows the start. */
export function figure(value: number): string {
  return String(value).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${figure(count)} ${count === 1 ? one : many}`;
}
