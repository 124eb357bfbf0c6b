export interface Timer {
  time: number;
  /** The Latin-1 text of its entry's key. */
  entry: string;
}

/** The middle of this many timers is near enough to that of all. */
const SAMPLE_SIZE = 255;

/** By time, and then as RocksDB orders them. */
export function compareTimers(a: Timer, b: Timer): number {
  if (a.time !== b.time) return a.time - b.time;
  return a.entry < b.entry ? -1 : Number(a.entry > b.entry);
}

/** A binary min-heap of timers by time. */
export class TimerHeap {
  private times: number[] = [];
  private entries: string[] = [];
  private readonly ordersTies: boolean;

  /** `ordersTies` gives the order of `compareTimers`, at a cost. */
  constructor({ ordersTies = false } = {}) {
    this.ordersTies = ordersTies;
  }

  get size(): number {
    return this.times.length;
  }

  get earliest(): number {
    return this.times.length > 0 ? this.times[0]! : Number.POSITIVE_INFINITY;
  }

  get first(): Timer {
    return { time: this.earliest, entry: this.entries[0] ?? '' };
  }

  push(time: number, entry: string): void {
    const { times, entries } = this;
    let at = times.length;
    for (let parent = (at - 1) >> 1; at > 0 && !this.isBefore(parent, time, entry, true); parent = (at - 1) >> 1) {
      times[at] = times[parent]!;
      entries[at] = entries[parent]!;
      at = parent;
    }
    times[at] = time;
    entries[at] = entry;
  }

  /** The heap must not be empty. */
  pop(): string {
    const { times, entries } = this;
    const first = entries[0]!;
    const time = times.pop()!;
    const entry = entries.pop()!;
    const size = times.length;
    if (size === 0) return first;
    let at = 0;
    for (let child = 1; child < size; child = 2 * at + 1) {
      if (child + 1 < size && this.isBefore(child + 1, times[child]!, entries[child]!, false)) child++;
      if (!this.isBefore(child, time, entry, false)) break;
      times[at] = times[child]!;
      entries[at] = entries[child]!;
      at = child;
    }
    times[at] = time;
    entries[at] = entry;
    return first;
  }

  retain(keep: (time: number, entry: string) => boolean): void {
    const { times, entries } = this;
    this.clear();
    times.forEach((time, i) => {
      if (keep(time, entries[i]!)) this.push(time, entries[i]!);
    });
  }

  /** Drops about the later half, and gives the first that it dropped. */
  halve(): Timer {
    const { times, entries, size } = this;
    const count = Math.min(size, SAMPLE_SIZE);
    const sample = Array.from({ length: count }, (_, i): Timer => {
      const at = Math.floor((i * size) / count);
      return { time: times[at]!, entry: entries[at]! };
    });
    const cut = sample.sort(compareTimers)[count >> 1]!;
    this.retain((time, entry) => time < cut.time || (time === cut.time && entry < cut.entry));
    return cut;
  }

  clear(): void {
    this.times = [];
    this.entries = [];
  }

  /** Whether the timer at `at` comes before this one. `tied` answers where their order is left open. */
  private isBefore(at: number, time: number, entry: string, tied: boolean): boolean {
    if (this.times[at] !== time) return this.times[at]! < time;
    return this.ordersTies ? this.entries[at]! < entry : tied;
  }
}
