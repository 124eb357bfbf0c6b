import { type ByteSource, ByteWriter } from '../codec/bytes.ts';

export interface Timer {
  time: number;
  /** The Latin-1 text of its entry's key. */
  entry: string;
}

/** The middle of this many timers is near enough to that of all. */
const SAMPLE_SIZE = 255;
/** The times of four children share a line of the processor's cache. */
const CHILDREN = 4;
const LENGTH_BYTES = 2;
const USUAL_ENTRY_BYTES = 48;
const SLACK_BYTES = 256 * 1024;

/** By time, and then as RocksDB orders them. */
export function compareTimers(a: Timer, b: Timer): number {
  if (a.time !== b.time) return a.time - b.time;
  return a.entry < b.entry ? -1 : Number(a.entry > b.entry);
}

/** A min-heap of timers by time. It holds no objects, as the garbage collector would walk them again and again. */
export class TimerHeap {
  size = 0;
  private times = new Float64Array(16);
  /** Where each timer's entry is in `entries`, after its length. */
  private places = new Uint32Array(16);
  private entries = new ByteWriter();
  private liveBytes = 0;
  private readonly ordersTies: boolean;

  /** `ordersTies` gives the order of `compareTimers`, at a cost. */
  constructor({ ordersTies = false } = {}) {
    this.ordersTies = ordersTies;
  }

  /** The size, where a timer with a long key counts as several. */
  get weight(): number {
    return Math.max(this.size, this.liveBytes / USUAL_ENTRY_BYTES);
  }

  get earliest(): number {
    return this.size > 0 ? this.times[0]! : Number.POSITIVE_INFINITY;
  }

  get first(): Timer {
    return { time: this.earliest, entry: this.size > 0 ? this.textAt(this.places[0]!) : '' };
  }

  push(time: number, source: ByteSource, start: number, length: number): void {
    if (this.size === this.times.length) this.grow();
    if (this.entries.length > 2 * this.liveBytes + SLACK_BYTES) this.compact();
    const { times, places } = this;
    const place = store(this.entries, source, start, length);
    this.liveBytes += LENGTH_BYTES + length;
    let at = this.size++;
    while (at > 0) {
      const parent = ((at - 1) / CHILDREN) | 0;
      if (!this.isBefore(time, place, times[parent]!, places[parent]!)) break;
      times[at] = times[parent]!;
      places[at] = places[parent]!;
      at = parent;
    }
    times[at] = time;
    places[at] = place;
  }

  /** Appends the first timer's entry to `out`. The heap must not be empty. */
  pop(out: ByteWriter): void {
    const { times, places, entries } = this;
    const length = entries.view.getUint16(places[0]!, true);
    out.copy(entries, places[0]! + LENGTH_BYTES, length);
    this.liveBytes -= LENGTH_BYTES + length;
    const size = --this.size;
    const time = times[size]!;
    const place = places[size]!;
    let at = 0;
    for (let first = 1; first < size; first = CHILDREN * at + 1) {
      let least = first;
      for (let child = first + 1, end = Math.min(first + CHILDREN, size); child < end; child++) {
        if (this.isBefore(times[child]!, places[child]!, times[least]!, places[least]!)) least = child;
      }
      if (!this.isBefore(times[least]!, places[least]!, time, place)) break;
      times[at] = times[least]!;
      places[at] = places[least]!;
      at = least;
    }
    times[at] = time;
    places[at] = place;
  }

  retain(keep: (time: number, entry: string) => boolean): void {
    const { times, places, entries, size } = this;
    this.clear();
    // A push writes no further than to the position that has just been read.
    for (let at = 0; at < size; at++) {
      const start = places[at]! + LENGTH_BYTES;
      const length = entries.view.getUint16(places[at]!, true);
      if (keep(times[at]!, entries.bytes.toString('latin1', start, start + length)))
        this.push(times[at]!, entries, start, length);
    }
  }

  /** Drops about the later half, and gives the first that it dropped. */
  halve(): Timer {
    const { times, places, size } = this;
    const count = Math.min(size, SAMPLE_SIZE);
    const sample = Array.from({ length: count }, (_, i): Timer => {
      const at = Math.floor((i * size) / count);
      return { time: times[at]!, entry: this.textAt(places[at]!) };
    });
    const cut = sample.sort(compareTimers)[count >> 1]!;
    this.retain((time, entry) => time < cut.time || (time === cut.time && entry < cut.entry));
    return cut;
  }

  clear(): void {
    this.size = 0;
    this.liveBytes = 0;
    this.entries = new ByteWriter();
  }

  private isBefore(time: number, place: number, otherTime: number, otherPlace: number): boolean {
    return time < otherTime || (this.ordersTies && time === otherTime && this.textAt(place) < this.textAt(otherPlace));
  }

  private textAt(place: number): string {
    const { bytes, view } = this.entries;
    return bytes.toString('latin1', place + LENGTH_BYTES, place + LENGTH_BYTES + view.getUint16(place, true));
  }

  private grow(): void {
    const { times, places } = this;
    this.times = new Float64Array(2 * times.length);
    this.times.set(times);
    this.places = new Uint32Array(2 * places.length);
    this.places.set(places);
  }

  private compact(): void {
    const { places, entries } = this;
    this.entries = new ByteWriter(entries.bytes.length);
    for (let at = 0; at < this.size; at++) {
      const place = places[at]!;
      places[at] = store(this.entries, entries, place + LENGTH_BYTES, entries.view.getUint16(place, true));
    }
  }
}

function store(entries: ByteWriter, source: ByteSource, start: number, length: number): number {
  const place = entries.length;
  entries.reserve(LENGTH_BYTES + length);
  entries.view.setUint16(place, length, true);
  entries.length += LENGTH_BYTES;
  entries.copy(source, start, length);
  return place;
}
