import { detached } from '../codec/detached.ts';
import { type Key, keyIdentity } from '../codec/key-codec.ts';

/** Between two readings. Once there are this many, every other one is dropped and the stride doubles. */
const MOST_PICKED = 512;
const MOST_TRACKED = 64;
const MOST_SHOWN = 5;
/** What a reading keeps of the weight of those before it. */
const DECAY = 0.85;

export interface FrequentKey {
  key: Key;
  /** Of the records that this sampler has seen lately. */
  share: number;
}

/** Finds a step's most frequent keys from a few hundred of its records a second, however many it gets. */
export class KeySampler {
  private picked: Key[] = [];
  private stride = 1;
  private skip = 0;
  private total = 0;
  private tracked = new Map<unknown, { key: Key; weight: number }>();

  /** Takes a run of a batch's keys. Signals have none. */
  offer(keys: readonly (Key | undefined)[], from: number, to: number): void {
    let at = from + this.skip;
    // A random step falls in with no pattern of the records.
    for (; at < to; at += 1 + Math.floor(Math.random() * (2 * this.stride - 1))) {
      const key = keys[at];
      if (key === undefined || this.picked.push(detached(key)) < MOST_PICKED) continue;
      this.picked = this.picked.filter((_, index) => index % 2 === 0);
      this.stride *= 2;
    }
    this.skip = at - to;
  }

  /** Call about once a second. The most frequent comes first. */
  read(): FrequentKey[] {
    const { picked, stride, tracked } = this;
    if (picked.length > 0) {
      this.total = this.total * DECAY + picked.length * stride;
      for (const entry of tracked.values()) entry.weight *= DECAY;
    }
    for (const key of picked) {
      const identity = keyIdentity(key);
      tracked.set(identity, { key, weight: (tracked.get(identity)?.weight ?? 0) + stride });
    }
    const heaviest = [...tracked].sort(([, a], [, b]) => b.weight - a.weight).slice(0, MOST_TRACKED);
    this.tracked = new Map(heaviest);
    this.picked = [];
    this.stride = Math.ceil(stride / 4);
    this.skip = Math.min(this.skip, this.stride);
    return heaviest.slice(0, MOST_SHOWN).map(([, { key, weight }]) => ({ key, share: weight / this.total }));
  }
}
