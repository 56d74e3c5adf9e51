/** 0, 1, ... count - 1. */
export const upTo = (count: number): number[] => Array.from({ length: count }, (_, n) => n);

export function chunks<T>(items: readonly T[], size: number): T[][] {
  return upTo(Math.ceil(items.length / size)).map((n) => items.slice(n * size, (n + 1) * size));
}

/** Computes each key's value once. */
export function memoized<Key, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const known = new Map<Key, Value>();
  return (key) => {
    const value = known.get(key) ?? compute(key);
    known.set(key, value);
    return value;
  };
}
