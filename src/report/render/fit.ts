/** Shares out a limited number of characters. */

export interface Fitted {
  readonly parts: readonly string[];
  /** How many items are in less than their fullest form, and how many are absent. */
  readonly shortened: number;
  readonly omitted: number;
}

type Form<T> = (item: T) => string;

/**
 * `forms` run from the briefest to the fullest. Every item gets its briefest form before any gets more, and earlier
 * items grow first. Only the items that are shown are ever written in a fuller form.
 */
export function fit<T>(
  items: readonly T[],
  [briefest, ...fuller]: readonly [Form<T>, ...Form<T>[]],
  room: number,
): Fitted {
  const shown: { item: T; text: string; full: boolean }[] = [];
  for (const item of items) {
    const text = briefest(item);
    if (text.length >= room) break;
    shown.push({ item, text, full: true });
    room -= text.length + "\n\n".length;
  }
  for (const form of fuller) {
    for (const entry of shown) {
      const text = form(entry.item);
      const growth = text.length - entry.text.length;
      entry.full = growth <= Math.max(room, 0);
      if (!entry.full) continue;
      entry.text = text;
      room -= growth;
    }
  }
  return {
    parts: shown.map(({ text }) => text),
    shortened: shown.filter(({ full }) => !full).length,
    omitted: items.length - shown.length,
  };
}
