import { ByteReader, ByteWriter } from '../codec/bytes.ts';
import type { StateDescriptor } from './descriptors.ts';
import { stateIdAt, statePrefix } from './entry-key.ts';
import { EntryHeader } from './entry-value.ts';
import type { Clock, StateBinding } from './state-host.ts';

const ROWS_PER_SCAN = 512;
/** Each step looks at this many entries, and two more for each write since the last, so it outruns any churn. */
const LEAST_PER_STEP = 10_000;
const LONGEST_PAUSE_MS = 60 * 60_000;

/**
 * Removes expired entries that are never read again. RocksDB's binding has no compaction filter, so this passes over the
 * states with a TTL, a little at a time, and pauses for a quarter of the shortest TTL between passes.
 */
export class ExpirySweeper {
  private readonly binding: StateBinding;
  private readonly clock: Clock;
  private readonly onShrunk: () => void;
  private readonly states: Map<number, StateDescriptor>;
  private readonly header = new EntryHeader();
  private readonly key = new ByteWriter();
  /** Yields how many entries it has just looked at. */
  private pass: Generator<number, void> | undefined;
  private nextPassAt = 0;
  private writesSeen = 0;
  private removed = 0;

  /** `onShrunk` is called when so much has gone that the stored files are worth rewriting. */
  constructor(binding: StateBinding, clock: Clock, onShrunk: () => void) {
    this.binding = binding;
    this.clock = clock;
    this.onShrunk = onShrunk;
    this.states = new Map(
      binding.descriptors.filter((state) => state.ttlMs !== undefined).map((state) => [state.id, state]),
    );
  }

  /** Call several times a second, outside of any handler. */
  step(): void {
    const { writes } = this.binding.table;
    let budget = LEAST_PER_STEP + 2 * (writes - this.writesSeen);
    if (this.states.size > 0 && this.clock.now() >= this.nextPassAt) this.pass ??= this.sweep();
    while (this.pass !== undefined && budget > 0) {
      const looked = this.pass.next();
      if (looked.done) this.pass = undefined;
      else budget -= looked.value + 1;
    }
    this.writesSeen = this.binding.table.writes;
  }

  private *sweep(): Generator<number, void> {
    const live = (yield* this.sweepCache()) + (this.binding.table.cache.complete ? 0 : yield* this.sweepStore());
    if (this.removed > 0 && this.removed >= live) {
      this.removed = 0;
      this.onShrunk();
    }
    const shortestTtl = Math.min(...this.states.values().map((state) => state.ttlMs!));
    this.nextPassAt = this.clock.now() + Math.min(shortestTtl / 4, LONGEST_PAUSE_MS);
  }

  private *sweepCache(): Generator<number, number> {
    const { table } = this.binding;
    const reader = new ByteReader();
    const expired: string[] = [];
    let now = this.clock.now();
    let looked = 0;
    let live = 0;
    const walk = table.cache.visitPresent((page, start, keyLength, valueLength) => {
      looked++;
      const state = this.states.get(stateIdAt(page, start));
      if (state && this.header.read(reader.pointAt(page, start + keyLength, valueLength)).isExpired(state, now)) {
        expired.push(page.bytes.toString('latin1', start, start + keyLength));
      } else {
        live++;
      }
    });
    for (let done = false; !done; looked = 0) {
      now = this.clock.now();
      done = walk.next().done === true;
      // A page that left the cache was visited at that time, so its entries may have been renewed since.
      for (const text of expired.splice(0)) {
        this.key.length = 0;
        this.key.latin1(text);
        const stored = table.get(this.key);
        if (stored) this.removeIfExpired(stored, now);
      }
      // The cache is many times cheaper to look through than RocksDB.
      yield looked / 8;
    }
    return live;
  }

  private *sweepStore(): Generator<number, number> {
    const { table, range } = this.binding;
    let live = 0;
    for (let group = range.from; group < range.to; group++) {
      for (const id of this.states.keys()) {
        let start: Buffer | undefined = statePrefix(group, id);
        while (start !== undefined) {
          const scan = table.store!.scan(start, statePrefix(group, id + 1), false);
          const rows = Iterator.from(scan)
            .take(ROWS_PER_SCAN + 1)
            .toArray();
          start = rows.length > ROWS_PER_SCAN ? rows.pop()!.key : undefined;
          // Removing can evict, which would outdate the rows, so the cached ones are set aside first.
          const uncached = rows.filter(({ key }) => !table.isCached(new ByteReader(key), key.length));
          const now = this.clock.now();
          for (const { key, value } of uncached) {
            this.key.length = 0;
            this.key.append(key);
            if (!this.removeIfExpired(new ByteReader(value), now)) live++;
          }
          yield rows.length;
        }
      }
    }
    return live;
  }

  private removeIfExpired(stored: ByteReader, now: number): boolean {
    if (!this.header.read(stored).isExpired(this.states.get(stateIdAt(this.key, 0))!, now)) return false;
    this.binding.table.remove(this.key);
    this.removed++;
    return true;
  }
}
