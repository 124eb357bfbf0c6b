import type { Key } from '../../codec/key-codec.ts';
import { releasing } from '../../dataflow/origins.ts';
import { KeyMap } from '../../steps/windows/key-map.ts';

/** These bound the heap that a batch takes, and how long its release keeps other work waiting. */
const MOST_KEYS = 8192;
const MOST_WEIGHT = 65_536;

/** What a step has gathered on the heap for each key, so that it touches state and emits once for many rows. */
export class MiniBatch<Pending> {
  private pending = new KeyMap<Pending>();
  private keys = 0;
  private weight = 0;
  private readonly finish: (pending: Pending) => void;

  constructor(finish: (pending: Pending) => void) {
    this.finish = finish;
  }

  get isEmpty(): boolean {
    return this.keys === 0;
  }

  get(key: Key): Pending | undefined {
    return this.pending.get(key);
  }

  begin(key: Key, pending: Pending): Pending {
    this.pending.set(key, pending);
    this.keys++;
    return pending;
  }

  /** Call after each addition, with about how many values it has put on the heap. It may release the batch. */
  grew(weight: number): void {
    this.weight += weight;
    if (this.keys >= MOST_KEYS || this.weight >= MOST_WEIGHT) this.release();
  }

  release(): void {
    if (this.keys === 0) return;
    const all = this.pending.values();
    this.pending = new KeyMap();
    this.keys = 0;
    this.weight = 0;
    releasing(() => {
      for (const pending of all) this.finish(pending);
    });
  }
}
