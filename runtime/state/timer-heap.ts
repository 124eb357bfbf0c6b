/** A binary min-heap of timers by time. Each is held as the Latin-1 text of its entry's key. */
export class TimerHeap {
  private times: number[] = [];
  private entries: string[] = [];

  get size(): number {
    return this.times.length;
  }

  get earliest(): number {
    return this.times.length > 0 ? this.times[0]! : Number.POSITIVE_INFINITY;
  }

  push(time: number, entry: string): void {
    const { times, entries } = this;
    let at = times.length;
    for (let parent = (at - 1) >> 1; at > 0 && times[parent]! > time; parent = (at - 1) >> 1) {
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
      if (child + 1 < size && times[child + 1]! < times[child]!) child++;
      if (times[child]! >= time) break;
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

  /** Drops the later half and gives the time of the cut. Some timers at that very time remain. */
  halve(): number {
    const sorted = Float64Array.from(this.times).sort();
    const middle = sorted.length >> 1;
    const cut = sorted[middle]!;
    let keptAtCut = middle + 1 - sorted.indexOf(cut);
    this.retain((time) => time < cut || (time === cut && keptAtCut-- > 0));
    return cut;
  }

  clear(): void {
    this.times = [];
    this.entries = [];
  }
}
