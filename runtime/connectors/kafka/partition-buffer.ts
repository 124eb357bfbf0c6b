import { messageOf } from '../../../api/errors.ts';
import { Gathered } from '../../formats/changes.ts';
import { NotReady } from '../../formats/not-ready.ts';
import { Unreadable } from '../../formats/unreadable.ts';
import type { SourceBatch } from '../../sdk/connector.ts';
import { type Leader, nameOf, type TopicPartition } from './cluster.ts';
import type { Fetched } from './fetch.ts';
import { splitOf } from './offsets.ts';
import type { Place } from './position.ts';
import { batchesIn, type RecordBatch } from './record-batch.ts';
import { markerIn, RecordCursor } from './record-cursor.ts';

/** Turns the record under the cursor into one for the job, or into `Changes`. */
export type Decode = (cursor: RecordCursor, from: TopicPartition) => unknown;

/** What may still be decoded in one read. */
export interface Allowance {
  records: number;
  bytes: number;
}

function isSpent({ records, bytes }: Allowance): boolean {
  return records <= 0 || bytes <= 0;
}

/** One partition's committed records between fetching and decoding, and the position among them. */
export class PartitionBuffer implements TopicPartition {
  readonly topic: string;
  readonly partition: number;
  readonly split: string;
  /** Where the next fetch begins. */
  fetchOffset: number;
  /** Fetched and not yet decoded. */
  bytes = 0;
  /** Of the last fetch that brought any. */
  largestBatch = 0;
  /** The leader whose log is known to continue what has been fetched. */
  trusted: Leader | undefined;
  /** The first offset that is not to be read. */
  stopAt = Number.POSITIVE_INFINITY;
  /** Whether a record that cannot be decoded is given out as an `Unreadable`. */
  passesUnreadable = false;
  /** Resolves when the format, which had to fetch something, can go on. */
  waiting: Promise<void> | undefined;
  readonly #batches: RecordBatch[] = [];
  #cursor: RecordCursor | undefined;
  #position: number;
  #log: Omit<Place, 'offset'>;
  #stableEnd: number;
  #reported: { position: number; status: string } | undefined;
  #failure: Error | undefined;

  constructor(where: TopicPartition, { offset, ...log }: Place, stableEnd: number) {
    this.topic = where.topic;
    this.partition = where.partition;
    this.split = splitOf(where);
    this.fetchOffset = offset;
    this.#position = offset;
    this.#log = log;
    this.#stableEnd = stableEnd;
  }

  get fetchPlace(): Place {
    return { offset: this.fetchOffset, ...this.#log };
  }

  get finished(): boolean {
    return this.#position >= this.stopAt;
  }

  /** Whether the broker has more, or may have. */
  get lagging(): boolean {
    return this.fetchOffset < this.#stableEnd;
  }

  /** A partition that cannot be fetched must not pass for caught up, or event time would move on without it. */
  markUnreachable(): void {
    this.#stableEnd = Number.POSITIVE_INFINITY;
  }

  /** Takes the answer to a fetch at `fetchOffset`, and keeps what is neither aborted nor a marker. */
  accept({ bytes, aborted, stableEnd }: Pick<Fetched, 'bytes' | 'aborted' | 'stableEnd'>): void {
    const upcoming = aborted.toSorted((a, b) => b.firstOffset - a.firstOffset);
    const aborting = new Set<bigint>();
    let largest = 0;
    for (const batch of batchesIn(bytes, nameOf(this))) {
      const { nextOffset } = batch;
      largest = Math.max(largest, batch.bytes.length);
      this.#log.leaderEpoch = batch.leaderEpoch;
      while (upcoming.length > 0 && upcoming.at(-1)!.firstOffset < nextOffset) aborting.add(upcoming.pop()!.producerId);
      const inAborted = aborting.size > 0 && batch.isTransactional && aborting.has(batch.producerId);
      if (batch.isControl) {
        if (inAborted && markerIn(batch) === 'aborted') aborting.delete(batch.producerId);
      } else if (!inAborted && nextOffset > this.fetchOffset) {
        this.#batches.push(batch);
        this.bytes += batch.bytes.length;
      }
      this.fetchOffset = Math.max(this.fetchOffset, nextOffset);
    }
    this.largestBatch = largest || this.largestBatch;
    this.#stableEnd = stableEnd;
  }

  /**
   * Decodes records out of `allowance`. Undefined when there is no news. The records before one that cannot be read are
   * given out first, with that one as the position, and the next call throws.
   */
  take(decode: Decode, allowance: Allowance): SourceBatch<unknown, Place> | undefined {
    if (this.#failure) throw this.#failure;
    const gathered = new Gathered();
    const { records, places: offsets } = gathered;
    try {
      while (!isSpent(allowance) && this.#batches.length > 0 && !this.waiting && !this.finished) {
        this.#decodeBatch(decode, allowance, gathered);
      }
    } catch (cause) {
      if (cause instanceof NotReady) this.#wait(cause.ready);
      else this.#fail(cause);
      if (this.#failure && records.length === 0) throw this.#failure;
    }
    if (this.#batches.length === 0) this.#moveTo(this.fetchOffset);
    const position = this.#position;
    const status = this.finished ? 'finished' : this.#batches.length > 0 || this.lagging ? 'behind' : 'caughtUp';
    if (this.#reported?.position === position && this.#reported.status === status) return undefined;
    this.#reported = { position, status };
    return {
      split: this.split,
      records,
      position: { offset: position, ...this.#log },
      status,
      backlog: Number.isFinite(this.#stableEnd)
        ? Math.max(Math.min(this.#stableEnd, this.stopAt) - position, 0)
        : undefined,
      kinds: gathered.kinds,
      locate: (index) => this.#positionOf(offsets[index]!),
    };
  }

  #fail(cause: unknown): void {
    this.#failure = cause instanceof Unreadable ? cause : new Error(this.#complaint(cause), { cause });
  }

  #positionOf(offset: number): string {
    return `${nameOf(this)} offset ${offset}`;
  }

  #complaint(cause: unknown): string {
    return `Cannot read the record at ${this.#positionOf(this.#position)}: ${messageOf(cause)}`;
  }

  #decodeRecord(decode: Decode, cursor: RecordCursor): unknown {
    try {
      return decode(cursor, this);
    } catch (cause) {
      if (cause instanceof NotReady) throw cause;
      const unreadable = new Unreadable(
        this.#complaint(cause),
        this.#positionOf(cursor.offset),
        cursor.rawValue(),
        cause,
      );
      if (this.passesUnreadable) return unreadable;
      throw unreadable;
    }
  }

  /** The batch is then gone through afresh, up to the position. */
  #wait(ready: Promise<unknown>): void {
    this.#cursor = undefined;
    this.waiting = ready
      .catch((cause) => this.#fail(cause))
      .then(() => {
        this.waiting = undefined;
      });
  }

  /** Never past the stop, so that a later version of the job that reads on misses nothing. */
  #moveTo(offset: number): void {
    this.#position = Math.max(this.#position, Math.min(offset, this.stopAt));
  }

  #decodeBatch(decode: Decode, allowance: Allowance, gathered: Gathered<unknown>): void {
    const batch = this.#batches[0]!;
    this.#moveTo(batch.baseOffset);
    this.#cursor ??= new RecordCursor(batch);
    const cursor = this.#cursor;
    while (cursor.next()) {
      const { offset } = cursor;
      // A fetch returns whole batches, so the first may begin before the offset asked for.
      if (offset < this.#position) continue;
      this.#moveTo(offset);
      if (this.finished) return;
      gathered.add(this.#decodeRecord(decode, cursor), offset);
      this.#position = offset + 1;
      allowance.records--;
      allowance.bytes -= cursor.valueLength;
      if (isSpent(allowance) && this.#position < batch.nextOffset) return;
    }
    this.#moveTo(batch.nextOffset);
    this.#cursor = undefined;
    this.#batches.shift();
    this.bytes -= batch.bytes.length;
  }
}
