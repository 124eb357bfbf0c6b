/**
 * An endless stream of the numbers from 0. The first `keys` of them each create a key, at full speed and with no
 * output. Each later one counts up one key's value and rewrites it.
 */
export interface Load {
  version: number;
  keys: number;
  /** The random bytes in each value. */
  valueBytes: number;
  /** The number from which keys follow Zipf's law. They are uniform before. */
  zipfFrom?: number;
  /** Records a second, or as many as the job takes. */
  rate?: number;
  /** One record in this many gives a result. */
  every: number;
}

export interface Result {
  n: number;
  /** How often the key has occurred. */
  count: number;
  version: number;
  parallelism: number;
  /** When the record was to enter the job, and when the keyed step had processed it, in epoch milliseconds. */
  due: number;
  at: number;
}

/** A prime, so that neighbouring ranks are not neighbours on disk. */
const SCATTER = 7_368_787;

export function keyOf(n: number, { keys, zipfFrom = Number.POSITIVE_INFINITY }: Load): number {
  // MurmurHash3's finaliser, which Java computes alike.
  let mixed = Math.imul(n ^ (n >>> 16), 0x85ebca6b);
  mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
  const share = ((mixed ^ (mixed >>> 16)) >>> 0) / 2 ** 32;
  const rank = n < keys ? n : n < zipfFrom ? Math.floor(share * keys) : Math.floor((keys + 1) ** share) - 1;
  return (rank * SCATTER) % keys;
}
