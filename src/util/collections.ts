/** A Map or a WeakMap. */
type Store<Key, Value> = Pick<Map<Key, Value>, "get"> & { set(key: Key, value: Value): unknown };

/** The value under a key, made on first use. */
export function ensure<Key, Value>(map: Store<Key, Value>, key: Key, make: () => Value): Value {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = make()));
  return value;
}

export function append<Key, Value>(map: Map<Key, Value[]>, key: Key, value: Value): void {
  // Most lists stay at one item, and a `push` to an empty one makes room for 17.
  if (!map.get(key)?.push(value)) map.set(key, [value]);
}

export function groupBy<Item, Key>(items: Iterable<Item>, key: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) append(groups, key(item), item);
  return groups;
}

/** Of those that are equally common, the first. */
export function commonest<Item>(items: readonly Item[]): Item | undefined {
  return [...groupBy(items, (item) => item)].sort(([, a], [, b]) => b.length - a.length)[0]?.[0];
}

/** A function of one object that works out its result once, and keeps it for as long as the object lives. */
export function memoized<Key extends object, Value>(make: (key: Key) => Value): (key: Key) => Value {
  const known = new WeakMap<Key, Value>();
  return (key) => ensure(known, key, () => make(key));
}

/** As `memoized`, for results too large to keep: only the latest `most` stay. */
export function recent<Key, Value>(most: number, make: (key: Key) => Value): (key: Key) => Value {
  // Not a Map: the tables that one outgrows would keep their values alive until the next full garbage collection.
  const known: { key: Key; value: Value }[] = [];
  return (key) => {
    const at = known.findIndex((entry) => entry.key === key);
    const found = at < 0 ? undefined : known.splice(at, 1)[0];
    const entry = found ?? { key, value: make(key) };
    known.unshift(entry);
    if (known.length > most) known.pop();
    return entry.value;
  };
}

export const constant =
  <Value>(value: Value) =>
  (): Value =>
    value;

/** It lets go of `make`, and so of all that this holds, once it has the value. */
export function once<Value>(make: (() => Value) | null): () => Value {
  let value: Value;
  return () => {
    if (make) value = make();
    make = null;
    return value;
  };
}

/** A definition while later statements can still change it. */
export type Mutable<Type> = { -readonly [Key in keyof Type]: Type[Key] };

/** The index of the last number in an ascending list that is not above `value`, or 0 if all are. */
export function floorIndex(ascending: ArrayLike<number>, value: number): number {
  let low = 0;
  let high = ascending.length - 1;
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if ((ascending[middle] ?? 0) <= value) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** Of the items that share a key, the last stands in the place of the first. */
export function distinctBy<Item>(items: readonly Item[], key: (item: Item) => string): Item[] {
  return [...new Map(items.map((item) => [key(item), item])).values()];
}

export function words(list: string): ReadonlySet<string> {
  return new Set(list.trim().split(/\s+/));
}

export function chunks<Item>(items: readonly Item[], size: number): Item[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, i) => items.slice(i * size, (i + 1) * size));
}
