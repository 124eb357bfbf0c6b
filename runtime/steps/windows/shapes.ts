/** How event time is cut into windows. A window is `[start, end)`, and fires when the watermark reaches `end - 1`. */

/**
 * Windows of one size that start at a fixed interval. Their starts and ends cut time into panes, so that all records of
 * a pane belong to the same windows. A pane goes by its start.
 */
export class FixedWindows {
  readonly size: number;
  readonly slide: number;
  private readonly offset: number;

  constructor(size: number, slide: number, offset: number) {
    this.size = size;
    this.slide = slide;
    this.offset = ((offset % slide) + slide) % slide;
  }

  /** States are named after it, so that other windows cannot take them over. It is stored: never reword it. */
  get name(): string {
    const { size, slide, offset } = this;
    const shape = size === slide ? `tumbling windows of ${size} ms` : `sliding windows of ${size} ms every ${slide} ms`;
    return offset === 0 ? shape : `${shape}, offset by ${offset} ms`;
  }

  /** The start of the last window that begins at or before `time`. */
  lastStart(time: number): number {
    return Math.floor((time - this.offset) / this.slide) * this.slide + this.offset;
  }

  /** The start of the first window that ends after `time`. Between windows that leave gaps, it is after `time`. */
  firstStart(time: number): number {
    return this.lastStart(time - this.size) + this.slide;
  }

  paneOf(time: number): number {
    return Math.max(this.lastStart(time), this.lastStart(time - this.size) + this.size);
  }

  containing(time: number): [start: number, end: number][] {
    const windows: [number, number][] = [];
    for (let start = this.firstStart(time); start <= time; start += this.slide)
      windows.push([start, start + this.size]);
    return windows;
  }
}

/** Windows that share the start of a cycle, and end one step apart until it is over. The steps fill the cycle. */
export class CumulatingWindows {
  readonly cycles: FixedWindows;
  readonly steps: FixedWindows;

  constructor(size: number, step: number, offset: number) {
    this.cycles = new FixedWindows(size, size, offset);
    this.steps = new FixedWindows(step, step, offset);
  }

  /** As `FixedWindows.name`. */
  get name(): string {
    return `steps of ${this.steps.size} ms within ${this.cycles.name}`;
  }

  containing(time: number): [start: number, end: number][] {
    const { cycles, steps } = this;
    const start = cycles.lastStart(time);
    const windows: [number, number][] = [];
    for (let end = steps.lastStart(time) + steps.size; end <= start + cycles.size; end += steps.size) {
      windows.push([start, end]);
    }
    return windows;
  }
}

/** Each record opens a window as long as the gap, and windows that overlap or touch merge. */
export class SessionWindows {
  readonly gap: number;

  constructor(gap: number) {
    this.gap = gap;
  }

  /** As `FixedWindows.name`. */
  get name(): string {
    return `session windows with a gap of ${this.gap} ms`;
  }
}

export type Windows = FixedWindows | CumulatingWindows | SessionWindows;
