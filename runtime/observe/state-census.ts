import { ByteReader } from '../codec/bytes.ts';
import { stateIdAt, statePrefix } from '../state/entry-key.ts';
import type { KeyGroupRange } from '../state/key-groups.ts';
import type { StateTable } from '../state/state-table.ts';
import { type StateSize, StateTally } from '../state/state-tally.ts';

const ROWS_PER_STEP = 512;
/** A pass ends with the key group in which it has seen this many. */
const ENOUGH_ROWS = 4096;
/** After each step it rests this many times as long, so it takes 2% of the worker's time at most. */
const REST_FACTOR = 50;

/**
 * The size of each state. The cache counts its own entries exactly. Those that are only in RocksDB are counted in the
 * worker's first key groups and scaled up, always in the same ones, so that a trend is not lost in noise.
 */
export class StateCensus {
  private readonly table: StateTable;
  private readonly range: KeyGroupRange;
  /** Absent until restored state has been looked at once. */
  private uncached: { tally: StateTally; scale: number } | undefined;
  private pass: Generator<void, void> | undefined;
  private restUntil = 0;
  private accessesSeen = -1;

  constructor(table: StateTable, range: KeyGroupRange) {
    this.table = table;
    this.range = range;
    if (table.cache.complete) this.uncached = { tally: new StateTally(), scale: 1 };
  }

  /** Call several times a second, outside of any handler. */
  step(now: number = performance.now()): void {
    const { cache, reads, writes } = this.table;
    if (cache.complete || now < this.restUntil) return;
    if (this.pass === undefined && reads + writes === this.accessesSeen) return;
    if (this.pass === undefined) this.accessesSeen = reads + writes;
    this.pass ??= this.count();
    const began = performance.now();
    if (this.pass.next().done) this.pass = undefined;
    this.restUntil = now + (performance.now() - began) * REST_FACTOR;
  }

  sizeOf(stateId: number): (StateSize & { isEstimate: boolean }) | undefined {
    if (this.uncached === undefined) return undefined;
    const { tally, scale } = this.uncached;
    const [cached, stored] = [this.table.cache.tally.of(stateId), tally.of(stateId)];
    return {
      entries: cached.entries + Math.round(stored.entries * scale),
      bytes: cached.bytes + Math.round(stored.bytes * scale),
      isEstimate: !this.table.cache.complete,
    };
  }

  private *count(): Generator<void, void> {
    const { table, range } = this;
    const tally = new StateTally();
    let rows = 0;
    let group = range.from;
    for (; group < range.to && rows < ENOUGH_ROWS; group++) {
      let start: Buffer | undefined = statePrefix(group);
      while (start !== undefined) {
        const scan = table.store!.scan(start, statePrefix(group + 1), false);
        start = undefined;
        for (const { key, value } of scan) {
          const entry = new ByteReader(key);
          if (!table.isCached(entry, key.length)) tally.add(stateIdAt(entry, 0), 1, key.length + value.length);
          if (++rows % ROWS_PER_STEP > 0) continue;
          start = Buffer.concat([key, Buffer.of(0)]);
          break;
        }
        if (start !== undefined) yield;
      }
    }
    this.uncached = { tally, scale: (range.to - range.from) / (group - range.from) };
  }
}
