/** Which records can wait in a partial result, and until what watermark, without any window noticing. */
import type { Key } from '../../codec/key-codec.ts';
import { KeyMap } from './key-map.ts';
import { PartialResult } from './partials.ts';
import type { FixedWindows } from './shapes.ts';

export interface Holder {
  /** The entries on the heap. */
  readonly size: number;
  /** All must be released before a watermark this late goes out. */
  readonly deadline: number;
  /**
   * The partial result to add a record to, or undefined if it must go on as it is. The window step's watermark is no
   * later than `horizon`, and no earlier record had a timestamp after `newest`.
   */
  partialFor(key: Key, time: number, horizon: number, newest: number): PartialResult | undefined;
  release(): void;
}

type Send = (partial: PartialResult) => void;

/** The key function may give the same array each time. */
function own(key: Key): Key {
  return Array.isArray(key) ? key.slice() : key;
}

/** Holds a pane's records until its first window is about to fire. */
export class PaneHolder implements Holder {
  size = 0;
  deadline = Number.POSITIVE_INFINITY;
  private readonly windows: FixedWindows;
  private readonly send: Send;
  private readonly panes = new Map<number, KeyMap<PartialResult>>();
  private recent: { pane: number; partials: KeyMap<PartialResult> } | undefined;

  constructor(windows: FixedWindows, send: Send) {
    this.windows = windows;
    this.send = send;
  }

  partialFor(key: Key, time: number, horizon: number): PartialResult | undefined {
    const { windows } = this;
    const start = windows.firstStart(time);
    const firesAt = start + windows.size - 1;
    if (start > time || firesAt <= horizon) return undefined;
    const partials = this.partialsOf(windows.paneOf(time));
    let partial = partials.get(key);
    if (partial === undefined) {
      partial = new PartialResult(own(key), time);
      partials.set(key, partial);
      this.size++;
      this.deadline = Math.min(this.deadline, firesAt);
    }
    return partial;
  }

  release(): void {
    for (const partials of this.panes.values()) partials.values().forEach(this.send);
    this.panes.clear();
    this.recent = undefined;
    this.size = 0;
    this.deadline = Number.POSITIVE_INFINITY;
  }

  private partialsOf(pane: number): KeyMap<PartialResult> {
    if (this.recent?.pane !== pane) {
      this.recent = { pane, partials: this.panes.get(pane) ?? new KeyMap() };
      this.panes.set(pane, this.recent.partials);
    }
    return this.recent.partials;
  }
}

/** A stretch of time that the window step knows to be within one session, from records that went on as they were. */
interface Anchor {
  start: number;
  end: number;
  /** Whether the key may have a later session, into which this one could grow. */
  mayBridge: boolean;
  partial: PartialResult | undefined;
}

/**
 * Any record may prolong a session that is about to fire, so a key's first record is never held. It keeps its session
 * open for a gap, and for that long the records that only add to the session can wait.
 */
export class SessionHolder implements Holder {
  size = 0;
  deadline = Number.POSITIVE_INFINITY;
  private readonly gap: number;
  private readonly send: Send;
  private anchors = new KeyMap<Anchor>();

  constructor(gap: number, send: Send) {
    this.gap = gap;
    this.send = send;
  }

  partialFor(key: Key, time: number, horizon: number, newest: number): PartialResult | undefined {
    const anchor = this.anchors.get(key);
    let start = time;
    let end = time + this.gap;
    if (anchor !== undefined) {
      const reach = Math.max(anchor.end, (anchor.partial?.last ?? anchor.start) + this.gap);
      // A record that joins two sessions decides the order of their merge, so it must arrive in its turn.
      if (time >= anchor.start && (anchor.mayBridge ? end : time) <= reach) {
        anchor.partial ??= new PartialResult(own(key), time);
        return anchor.partial;
      }
      this.sendHeld(anchor);
      if (time <= reach && end >= anchor.start) [start, end] = [Math.min(start, anchor.start), Math.max(end, reach)];
    }
    if (end - 1 <= horizon) return undefined;
    this.anchors.set(key, { start, end, mayBridge: newest > end, partial: undefined });
    if (anchor === undefined) this.size++;
    this.deadline = Math.min(this.deadline, end - 1);
    return undefined;
  }

  release(): void {
    for (const anchor of this.anchors.values()) this.sendHeld(anchor);
    this.anchors = new KeyMap();
    this.size = 0;
    this.deadline = Number.POSITIVE_INFINITY;
  }

  private sendHeld(anchor: Anchor): void {
    if (anchor.partial !== undefined) this.send(anchor.partial);
    anchor.partial = undefined;
  }
}
