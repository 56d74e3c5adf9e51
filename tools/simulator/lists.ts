// Small helpers for arrays and caching, which the simulator and the tests share.

/** Returns the integers 0, 1, ..., count - 1. */
export function upTo(count: number): number[] {
  const integers: number[] = [];
  for (let n = 0; n + 1 <= count; n++) integers.push(n);
  return integers;
}

/** Splits `items` into consecutive groups of `size`. The last group can be smaller. */
export function splitIntoGroups<T>(items: readonly T[], size: number): T[][] {
  return upTo(Math.ceil(items.length / size)).map((n) => items.slice(n * size, (n + 1) * size));
}

/** Wraps `compute` so that it runs only once for each key. */
export function memoized<Key, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const cache = new Map<Key, Value>();
  return (key) => {
    let value = cache.get(key);
    if (value === undefined) {
      value = compute(key);
      cache.set(key, value);
    }
    return value;
  };
}
