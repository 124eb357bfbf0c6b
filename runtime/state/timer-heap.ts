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
/** How many runs can be added to. Each input, and each distance at which a step sets timers, may need one. */
const OPEN_RUNS = 4;
const USUAL_TIMER_BYTES = 60;
const SLACK_BYTES = 256 * 1024;

// A timer is stored as its time, the place of the next in its run, and its entry's length and key.
const NEXT = 8;
const LENGTH = 12;
const ENTRY = 14;
/** In the field for the next timer, whose place is never this low. */
const ENDS_RUN = 0;
const POPPED = 1;

/** By time, and then as RocksDB orders them. */
export function compareTimers(a: Timer, b: Timer): number {
  if (a.time !== b.time) return a.time - b.time;
  return a.entry < b.entry ? -1 : Number(a.entry > b.entry);
}

/**
 * Timers by time. Most are set in nearly that order, so they are linked into ascending runs, and a min-heap holds only
 * the first of each run. It holds no objects, as the garbage collector would walk them again and again.
 */
export class TimerHeap {
  size = 0;
  private runs = 0;
  private times = new Float64Array(16);
  /** Where the first timer of each run is in `timers`. */
  private places = new Uint32Array(16);
  private readonly endTimes = new Float64Array(OPEN_RUNS).fill(Number.POSITIVE_INFINITY);
  private readonly endPlaces = new Uint32Array(OPEN_RUNS);
  private nextToClose = 0;
  private timers = new ByteWriter();
  private liveBytes = 0;
  private readonly ordersTies: boolean;

  /** `ordersTies` gives the order of `compareTimers`, at a cost. */
  constructor({ ordersTies = false } = {}) {
    this.ordersTies = ordersTies;
  }

  /** The size, where a timer with a long key counts as several. */
  get weight(): number {
    return Math.max(this.size, this.liveBytes / USUAL_TIMER_BYTES);
  }

  get earliest(): number {
    return this.size > 0 ? this.times[0]! : Number.POSITIVE_INFINITY;
  }

  get first(): Timer {
    return { time: this.earliest, entry: this.size > 0 ? this.textAt(this.places[0]!) : '' };
  }

  push(time: number, source: ByteSource, start: number, length: number): void {
    const { timers } = this;
    if (timers.length > 2 * this.liveBytes + SLACK_BYTES) this.rebuild(() => true);
    const place = timers.length;
    timers.reserve(ENTRY + length);
    timers.view.setFloat64(place, time, true);
    timers.view.setUint32(place + NEXT, ENDS_RUN, true);
    timers.view.setUint16(place + LENGTH, length, true);
    timers.length += ENTRY;
    timers.copy(source, start, length);
    this.liveBytes += ENTRY + length;
    this.size++;
    if (this.ordersTies || !this.extendRun(time, place)) this.addRun(time, place);
  }

  /** Appends the first timer's entry to `out`. The heap must not be empty. */
  pop(out: ByteWriter): void {
    const { times, places, timers } = this;
    const place = places[0]!;
    const length = this.lengthAt(place);
    const next = this.nextAt(place);
    out.copy(timers, place + ENTRY, length);
    timers.view.setUint32(place + NEXT, POPPED, true);
    this.liveBytes -= ENTRY + length;
    this.size--;
    if (next !== ENDS_RUN) this.replaceFirst(this.timeAt(next), next);
    else if (--this.runs > 0) this.replaceFirst(times[this.runs]!, places[this.runs]!);
  }

  retain(keep: (entry: string) => boolean): void {
    this.rebuild((place) => keep(this.textAt(place)));
  }

  /** Drops about the later half, and gives the first that it dropped. */
  halve(): Timer {
    const stride = Math.ceil(this.size / SAMPLE_SIZE);
    const sample: Timer[] = [];
    let seen = 0;
    this.visit((place) => {
      if (seen++ % stride === 0) sample.push({ time: this.timeAt(place), entry: this.textAt(place) });
    });
    const cut = sample.sort(compareTimers)[sample.length >> 1]!;
    this.rebuild((place) => {
      const time = this.timeAt(place);
      return time < cut.time || (time === cut.time && this.textAt(place) < cut.entry);
    });
    return cut;
  }

  clear(): void {
    this.timers = new ByteWriter();
    this.startAgain();
  }

  /** Ends the open run that fits best with this timer, or else opens one for it and gives false. */
  private extendRun(time: number, place: number): boolean {
    const { endTimes, endPlaces } = this;
    let best = -1;
    for (let run = 0; run < OPEN_RUNS; run++) {
      if (endTimes[run]! <= time && (best < 0 || endTimes[run]! > endTimes[best]!)) best = run;
    }
    const fits = best >= 0 && this.nextAt(endPlaces[best]!) === ENDS_RUN;
    if (fits) this.timers.view.setUint32(endPlaces[best]! + NEXT, place, true);
    if (best < 0) {
      best = this.nextToClose;
      this.nextToClose = (best + 1) % OPEN_RUNS;
    }
    endTimes[best] = time;
    endPlaces[best] = place;
    return fits;
  }

  private addRun(time: number, place: number): void {
    if (this.runs === this.times.length) this.grow();
    const { times, places } = this;
    let at = this.runs++;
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

  private replaceFirst(time: number, place: number): void {
    const { times, places, runs } = this;
    let at = 0;
    for (let first = 1; first < runs; first = CHILDREN * at + 1) {
      let least = first;
      for (let child = first + 1, end = Math.min(first + CHILDREN, runs); child < end; child++) {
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

  /** In place: a push writes no further than to the timer that has just been read. */
  private rebuild(keep: (place: number) => boolean): void {
    const end = this.timers.length;
    this.startAgain();
    this.visit((place) => {
      if (keep(place)) this.push(this.timeAt(place), this.timers, place + ENTRY, this.lengthAt(place));
    }, end);
  }

  /** In the order in which they were pushed. */
  private visit(visitor: (place: number) => void, end = this.timers.length): void {
    for (let place = 0, following = 0; place < end; place = following) {
      following = place + ENTRY + this.lengthAt(place);
      if (this.nextAt(place) !== POPPED) visitor(place);
    }
  }

  private startAgain(): void {
    this.size = 0;
    this.runs = 0;
    this.liveBytes = 0;
    this.timers.length = 0;
    this.endTimes.fill(Number.POSITIVE_INFINITY);
  }

  private isBefore(time: number, place: number, otherTime: number, otherPlace: number): boolean {
    return time < otherTime || (this.ordersTies && time === otherTime && this.textAt(place) < this.textAt(otherPlace));
  }

  private timeAt(place: number): number {
    return this.timers.view.getFloat64(place, true);
  }

  private nextAt(place: number): number {
    return this.timers.view.getUint32(place + NEXT, true);
  }

  private lengthAt(place: number): number {
    return this.timers.view.getUint16(place + LENGTH, true);
  }

  private textAt(place: number): string {
    return this.timers.bytes.toString('latin1', place + ENTRY, place + ENTRY + this.lengthAt(place));
  }

  private grow(): void {
    const { times, places } = this;
    this.times = new Float64Array(2 * times.length);
    this.times.set(times);
    this.places = new Uint32Array(2 * places.length);
    this.places.set(places);
  }
}
