/** What the table knows about a cached entry. */

/** Replaced by a newer entry, and no longer in the index. */
export const DEAD = 1 << 0;
/** The key has no value: it was deleted, or looked for in vain. */
export const ABSENT = 1 << 1;
/** Differs from what RocksDB holds. */
export const DIRTY = 1 << 2;
/** Changed and not yet logged. Checkpoints use the two marks in turn, so that a barrier only has to swap them. */
export const UNLOGGED_EVEN = 1 << 3;
const UNLOGGED_ODD = 1 << 4;
export const UNLOGGED = UNLOGGED_EVEN | UNLOGGED_ODD;
/** Used again since it was appended, which earns it a second pass through the cache. */
export const REFERENCED = 1 << 5;
/** RocksDB is known not to hold the key, so a delete need not reach it. */
export const NOT_STORED = 1 << 6;
/** Neither RocksDB nor the log has heard of this value, so a delete leaves no trace at all. */
export const FRESH = 1 << 7;
/** On its collection's chain. */
export const LINKED = 1 << 8;
/** Not state, but the start of a collection's chain. */
export const CHAIN_HEAD = 1 << 9;
/** Read ahead of its first use, which therefore does not count as a second one. */
export const READ_AHEAD = 1 << 10;
