import type { Json, SourceBatch } from '../sdk/connector.ts';
import type { EventTime } from './graph.ts';

/** One split in a checkpoint. */
export interface SplitState {
  position: Json;
  watermark?: number;
}

export interface Split {
  /** Null once the reader has forgotten the split, and undefined until a batch of it has been processed. */
  position: Json | undefined;
  watermark: number;
  status: SourceBatch<unknown>['status'];
  /** When it last gave a record or had a backlog. */
  activeAt: number;
  backlog?: number;
}

/** The position and event time of each split that one worker reads from a source. */
export class SourceSplits {
  /** The latest watermark of any split. */
  greatest = Number.NEGATIVE_INFINITY;
  private readonly restored: ReadonlyMap<string, SplitState>;
  private readonly idleAfterMs: number;
  private readonly splits = new Map<string, Split>();
  /** Kept apart, since a folder's finished files can far outnumber them. */
  private readonly unfinished = new Map<string, Split>();
  /** When a split last gave a record or had a backlog, or else when that was first asked. */
  private activeAt: number | undefined;

  constructor(restored: ReadonlyMap<string, SplitState>, eventTime: EventTime | undefined) {
    this.restored = restored;
    this.idleAfterMs = eventTime?.idleAfterMs ?? Number.POSITIVE_INFINITY;
  }

  /** Notes a batch that has been read. Until it is processed, its split counts as having a backlog. */
  announce(batch: SourceBatch<unknown>, now: number): Split {
    let split = this.splits.get(batch.split);
    if (split === undefined) {
      const watermark = this.restored.get(batch.split)?.watermark ?? Number.NEGATIVE_INFINITY;
      split = { position: undefined, watermark, status: 'behind', activeAt: now };
      this.splits.set(batch.split, split);
    }
    if (batch.records.length > 0) split.status = 'behind';
    if (split.status !== 'finished') this.unfinished.set(batch.split, split);
    return split;
  }

  processed(batch: SourceBatch<unknown>, split: Split, now: number): void {
    if (batch.records.length > 0 || split.status === 'behind') split.activeAt = now;
    this.activeAt = Math.max(this.activeAt ?? now, split.activeAt);
    split.position = batch.position;
    split.status = batch.status;
    split.backlog = batch.backlog;
    split.watermark = Math.max(split.watermark, batch.watermark ?? Number.NEGATIVE_INFINITY);
    this.greatest = Math.max(this.greatest, split.watermark);
    if (batch.status === 'finished' || batch.position === null) this.unfinished.delete(batch.split);
    else this.unfinished.set(batch.split, split);
  }

  /** The least watermark among the splits that hold event time back. Only one that has caught up can be idle. */
  least(now: number, except?: Split): number {
    let least = Number.POSITIVE_INFINITY;
    for (const split of this.unfinished.values()) {
      const idle = split.status === 'caughtUp' && now - split.activeAt >= this.idleAfterMs;
      if (split !== except && !idle) least = Math.min(least, split.watermark);
    }
    return least;
  }

  /** The least watermark among the splits with a backlog: the only ones that others can usefully wait for. */
  slowest(): number {
    return this.unfinished
      .values()
      .filter((split) => split.status === 'behind')
      .reduce((least, split) => Math.min(least, split.watermark), Number.POSITIVE_INFINITY);
  }

  /** The unfinished split with the least watermark. */
  furthestBehind(): string | undefined {
    let least: [string, Split] | undefined;
    for (const entry of this.unfinished) if (!least || entry[1].watermark < least[1].watermark) least = entry;
    return least?.[0];
  }

  /** Of the splits that know theirs. */
  backlogs(): number[] {
    return [...this.unfinished.values()].flatMap(({ backlog }) => backlog ?? []);
  }

  /** Whether all splits, finished ones too, have been silent for long enough to count as idle. */
  areSilent(now: number): boolean {
    this.activeAt ??= now;
    return now - this.activeAt >= this.idleAfterMs;
  }

  get allFinished(): boolean {
    return this.unfinished.size === 0;
  }

  get allCaughtUp(): boolean {
    return this.unfinished.values().every((split) => split.status !== 'behind');
  }

  aheadOf(time: number): Set<string> {
    return new Set(this.unfinished.keys().filter((id) => this.unfinished.get(id)!.watermark > time));
  }

  /** The splits that this worker has moved or, with null, forgotten. */
  snapshot(): [split: string, state: SplitState | null][] {
    return [...this.splits]
      .filter(([, split]) => split.position !== undefined)
      .map(([id, { position, watermark }]) => [
        id,
        position === null
          ? null
          : { position: position!, watermark: Number.isFinite(watermark) ? watermark : undefined },
      ]);
  }

  /** Drops the forgotten splits that a completed checkpoint no longer has. */
  dropForgotten(snapshot: readonly [split: string, state: SplitState | null][]): void {
    for (const [id, state] of snapshot)
      if (state === null && this.splits.get(id)?.position === null) this.splits.delete(id);
  }
}
