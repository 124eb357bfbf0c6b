/** V8 copies a shorter slice, and keeps a longer one as a pointer into its source. */
const SHORTEST_SLICE = 13;

/**
 * For a value that is to stay on the heap: its strings may be slices that keep a whole block of input alive. Arrays get
 * equal members in place.
 */
export function detached<T>(value: T): T {
  if (typeof value === 'string') return value.length < SHORTEST_SLICE ? value : (` ${value}`.slice(1) as T);
  if (value instanceof Map) return new Map(detached([...value])) as T;
  if (!Array.isArray(value)) return value;
  for (let i = 0; i < value.length; i++) if (typeof value[i] !== 'number') value[i] = detached(value[i]);
  return value;
}
