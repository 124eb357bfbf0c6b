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

export type Windows = FixedWindows | SessionWindows;
