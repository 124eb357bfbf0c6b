import type { RowKind } from '../../sdk/connector.ts';
import { BatchBuilder, Draft, type Field } from './batch-builder.ts';
import type { Leader } from './cluster.ts';
import { murmur2 } from './murmur2.ts';
import type { SinkSettings } from './options.ts';
import type { PartitionBatch } from './transaction.ts';

const BATCH_BYTES = 512 << 10;
/** Across all partitions. */
const MAX_OPEN_BYTES = 4 << 20;

export interface BatchTarget {
  /** The topic's `max.message.bytes`, or infinity where that is not known. */
  readonly maxBatchBytes: number;
  readonly workerIndex: number;
  leaders(): readonly Leader[];
  accept(batch: PartitionBatch): void;
}

/** Encodes a job's records into one batch for each partition, and hands over those that are full. */
export class Batcher {
  readonly #settings: SinkSettings;
  readonly #target: BatchTarget;
  readonly #batchBytes: number;
  readonly #draft = new Draft();
  #builders: (BatchBuilder | undefined)[] = [];
  /** By partition, the room to start a batch with, so that it is seldom copied as it grows. */
  readonly #expectedSizes: number[] = [];
  #openBytes = 0;
  /** Records without a key fill one partition's batch, then move on. */
  #sticky: number;

  constructor(settings: SinkSettings, target: BatchTarget) {
    this.#settings = settings;
    this.#target = target;
    // Half, since compression can make a batch grow.
    this.#batchBytes = Math.min(BATCH_BYTES, Math.floor(target.maxBatchBytes / 2));
    this.#builders = target.leaders().map(() => undefined);
    this.#sticky = Math.floor(Math.random() * this.#builders.length);
  }

  add(record: unknown, eventTime: number, kind: RowKind): void {
    const { upsert, partitioner } = this.#settings;
    if (upsert && kind === '-U') return;
    const draft = this.#fill(record, eventTime, kind);
    const fixed = partitioner === 'fixed';
    const keyed = draft.keySize >= 0;
    let partition = keyed ? murmur2(draft.key, draft.keySize) % this.#builders.length : this.#sticky;
    if (fixed) partition = this.#target.workerIndex % this.#builders.length;
    while (!this.#append(partition, draft)) {
      this.#seal(partition);
      if (!keyed && !fixed) partition = this.#sticky;
    }
    if (this.#openBytes > MAX_OPEN_BYTES) this.sealAll();
  }

  /** Also takes note of partitions that were added. */
  sealAll(): void {
    for (let partition = 0; partition < this.#builders.length; partition++) this.#seal(partition);
    this.#builders = this.#target.leaders().map(() => undefined);
  }

  #fill(record: unknown, eventTime: number, kind: RowKind): Draft {
    const { key, keyFormat, value, headers, timestamp, format, topic } = this.#settings;
    const draft = this.#draft;
    const given = key?.(record) ?? null;
    draft.setKey(keyFormat && given !== null ? keyFormat.encode(given, '+I') : fieldOf(given, 'key'));
    const content = (kind === '-U' || kind === '-D') && !format.changelog ? null : value ? value(record) : record;
    if (content === null && draft.keySize < 0) {
      throw new Error(`A tombstone or deleted row for ${topic} needs a key, and the sink's key option gives none`);
    }
    draft.setValue(content === null ? null : format.encode(content, kind));
    if (headers) {
      const entries = Object.entries(headers(record) ?? {});
      draft.setHeaders(entries.flatMap(([name, field]) => [name, fieldOf(field, 'headers')]));
    }
    // Kafka has no times before 1970.
    draft.timestamp = Math.floor(timestamp ? timestamp(record) : eventTime >= 0 ? eventTime : Date.now());
    if (!(draft.timestamp >= 0 && draft.timestamp < 2 ** 52)) {
      throw new Error(`kafka.sink: timestamp: ${draft.timestamp} is not a time in epoch milliseconds`);
    }
    return draft;
  }

  #append(partition: number, draft: Draft): boolean {
    let builder = this.#builders[partition];
    const before = builder?.size ?? 0;
    builder ??= this.#builders[partition] = new BatchBuilder(this.#expectedSizes[partition]);
    const appended = builder.append(draft, this.#batchBytes);
    this.#openBytes += builder.size - before;
    // Only a batch of one record gets this large. Sealing it now puts the blame on the record that is being written.
    if (builder.size > this.#batchBytes) this.#seal(partition);
    return appended;
  }

  #seal(partition: number): void {
    const builder = this.#builders[partition];
    if (!builder) return;
    this.#builders[partition] = undefined;
    this.#openBytes -= builder.size;
    const most = Math.min(this.#batchBytes, (2 * MAX_OPEN_BYTES) / this.#builders.length);
    this.#expectedSizes[partition] = Math.ceil(Math.min(most, builder.size * 1.5));
    if (partition === this.#sticky) this.#moveOn();
    const batch = builder.finish(this.#settings.compression);
    const { maxBatchBytes } = this.#target;
    if (batch.bytes.length > maxBatchBytes) {
      throw new Error(
        `A record of ${batch.bytes.length} bytes is too large for ${this.#settings.topic}, whose max.message.bytes is ${maxBatchBytes}`,
      );
    }
    this.#target.accept({ partition, batch });
  }

  /** To the next partition that has a leader. */
  #moveOn(): void {
    const leaders = this.#target.leaders();
    for (let tries = this.#builders.length; tries > 0; tries--) {
      this.#sticky = (this.#sticky + 1) % this.#builders.length;
      if ((leaders[this.#sticky]?.id ?? -1) >= 0) return;
    }
  }
}

function fieldOf(given: unknown, option: string): Field {
  if (typeof given === 'string' || given instanceof Uint8Array) return given;
  if (given === null || given === undefined) return null;
  if (typeof given === 'number' || typeof given === 'bigint' || typeof given === 'boolean') return String(given);
  throw new Error(`kafka.sink: ${option}: expected text, a number or bytes, not a value of type ${typeof given}`);
}
