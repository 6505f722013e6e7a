const MOST_SUGGESTIONS = 3;

/** The least number of letters to insert, delete or replace. */
function distance(from: string, to: string): number {
  let above = Array.from({ length: to.length + 1 }, (_, at) => at);
  for (let i = 0; i < from.length; i++) {
    const row = [i + 1];
    for (let j = 0; j < to.length; j++) {
      const replaced = (above[j] ?? 0) + Number(from[i] !== to[j]);
      row.push(Math.min(replaced, (above[j + 1] ?? 0) + 1, (row[j] ?? 0) + 1));
    }
    above = row;
  }
  return above[to.length] ?? 0;
}

/** The known words that are a few slips away from the typed one, or that contain it. The nearest comes first. */
export function nearest(typed: string, known: readonly string[]): string[] {
  return known
    .map((word) => ({ word, slips: distance(typed, word) }))
    .filter(({ word, slips }) => slips <= word.length / 3 || (typed.length >= 3 && word.includes(typed)))
    .sort((a, b) => a.slips - b.slips)
    .slice(0, MOST_SUGGESTIONS)
    .map(({ word }) => word);
}
