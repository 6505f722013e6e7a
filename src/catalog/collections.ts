/** The value under a key, made on first use. */
export function ensure<Key, Value>(map: Map<Key, Value>, key: Key, make: () => Value): Value {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = make()));
  return value;
}

export function append<Key, Value>(map: Map<Key, Value[]>, key: Key, value: Value): void {
  ensure(map, key, () => []).push(value);
}

export function once<Value>(make: () => Value): () => Value {
  let made: { value: Value } | undefined;
  return () => (made ??= { value: make() }).value;
}

/** A definition while later statements can still change it. */
export type Draft<Type> = { -readonly [Key in keyof Type]: Type[Key] };
