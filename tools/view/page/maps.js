// Maps: of sums, and of results that take a pass over a long table.

/**
 * Remembers the results for the last few keys.
 * @template Given, Result
 * @param {(given: Given) => unknown} keyOf @param {(given: Given) => Result} compute
 * @returns {(given: Given) => Result}
 */
export function remembered(keyOf, compute) {
  const KEPT = 4;
  /** @type {Map<unknown, Result>} */
  const known = new Map();
  return (given) => {
    const key = keyOf(given);
    const result = known.get(key) ?? compute(given);
    known.delete(key);
    known.set(key, result);
    if (known.size > KEPT) known.delete(known.keys().next().value);
    return result;
  };
}

/**
 * The value for a key, which is added if it is new.
 * @template Key, Value
 * @param {Map<Key, Value>} map @param {Key} key @param {() => Value} create
 */
export function entryOf(map, key, create) {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = create()));
  return value;
}

/** @template Key @param {Map<Key, number>} sums @param {Key} key @param {number} amount */
export const addTo = (sums, key, amount) => sums.set(key, (sums.get(key) ?? 0) + amount);

/** The keys and their sums, the largest first. @template Key @param {Map<Key, number>} sums */
export const largestFirst = (sums) => [...sums].sort((a, b) => b[1] - a[1]);
