import { setTimeout as sleep, setImmediate as yieldToIo } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { SourceBatch, SourceContext, SourceReader } from '../../sdk/connector.ts';
import { workerFor } from './assignment.ts';
import { Cluster, type TopicPartition, topicsOf } from './cluster.ts';
import { lossError, lossesOf, wayOn } from './losses.ts';
import {
  checkPoint,
  commitOffsets,
  EARLIEST,
  LATEST,
  type Offsets,
  offsetsAt,
  offsetsOf,
  partitionOf,
  partitionsOf,
  splitOf,
} from './offsets.ts';
import type { SourceSettings } from './options.ts';
import { type Allowance, type Decode, PartitionBuffer } from './partition-buffer.ts';
import { type KafkaPosition, placeOf } from './position.ts';
import { Prefetcher } from './prefetcher.ts';
import { Signal } from './signal.ts';

type Batch = SourceBatch<unknown, KafkaPosition>;

/** Few enough to die young. */
const PER_READ: Readonly<Allowance> = { records: 1000, bytes: 512 << 10 };
const IDLE_READ_MS = 500;
/** Ends the name of a split that has no records, and whose position is where its partition stops. */
const STOP = ':stop';

export async function openReader(
  settings: SourceSettings,
  decode: Decode,
  context: SourceContext<KafkaPosition>,
): Promise<SourceReader<unknown, KafkaPosition>> {
  const reader = new KafkaReader(settings, decode, context);
  try {
    await reader.start();
    return reader;
  } catch (error) {
    await reader.close();
    throw error;
  }
}

class KafkaReader implements SourceReader<unknown, KafkaPosition> {
  readonly #settings: SourceSettings;
  readonly #context: SourceContext<KafkaPosition>;
  readonly #cluster: Cluster;
  readonly #decode: Decode;
  readonly #prefetcher: Prefetcher;
  readonly #buffers: PartitionBuffer[] = [];
  readonly #news = new Signal();
  readonly #oneCommit = pLimit(1);
  #topics: readonly string[] = [];
  /** Stops, and the splits of topics that the job no longer reads, which are kept in case it comes back to them. */
  #retired: Batch[] = [];
  #hasReported = false;
  #uncommitted: Offsets = new Map();
  #turn = 0;
  #failure: unknown;

  constructor(settings: SourceSettings, decode: Decode, context: SourceContext<KafkaPosition>) {
    this.#settings = settings;
    this.#context = context;
    this.#cluster = new Cluster(settings, { createTopics: false });
    this.#decode = decode;
    this.#prefetcher = new Prefetcher(this.#cluster, {
      fetched: () => this.#news.notify(),
      failed: (error) => this.#fail(error),
    });
  }

  async start(): Promise<void> {
    const { restored } = this.#context;
    const { startFrom, stopAt } = this.#settings;
    await this.#findTopics();
    if (restored) {
      const own = [...restored.keys()]
        .filter((split) => !split.endsWith(STOP))
        .map(partitionOf)
        .filter((partition) => this.#owns(partition));
      const { read = [], retired = [] } = Object.groupBy(own, ({ topic }) =>
        this.#topics.includes(topic) ? 'read' : 'retired',
      );
      for (const split of retired.map(splitOf)) this.#retire(split, restored.get(split)!);
      await this.#resume(read, restored);
      await this.#assignNew();
    } else {
      const partitions = this.#unassigned();
      await checkPoint(this.#cluster, this.#topics, 'startFrom', startFrom);
      await this.#assign(partitions, await offsetsOf(this.#cluster, partitions, startFrom, 'earliest'));
    }
    if (stopAt) await this.#fixStops(stopAt);
    else {
      for (const split of restored?.keys() ?? []) {
        if (split.endsWith(STOP) && this.#owns(partitionOf(split))) this.#retire(split, null);
      }
      this.#discover().catch((error) => this.#fail(error));
    }
  }

  async read(paused: ReadonlySet<string>): Promise<readonly Batch[] | undefined> {
    if (this.#settings.stopAt && this.#hasReported && this.#buffers.every(({ finished }) => finished)) return undefined;
    this.#hasReported = true;
    // Responses arrive only when the event loop turns, which a job with records at hand might never let it.
    await yieldToIo();
    const batches = this.#take(paused);
    if (batches.length > 0 || this.#cluster.signal.aborted) return batches;
    await Promise.race([this.#news.wait(IDLE_READ_MS), ...this.#buffers.flatMap(({ waiting }) => waiting ?? [])]);
    return this.#take(paused);
  }

  async checkpointed(positions: ReadonlyMap<string, KafkaPosition>): Promise<void> {
    const { jobName, uid } = this.#context;
    const { groupId = `weir.${jobName.replace('/', '.')}.${uid}` } = this.#settings;
    if (groupId === false) return;
    this.#uncommitted = new Map(
      [...positions]
        .filter(([split]) => !split.endsWith(STOP) && this.#topics.includes(partitionOf(split).topic))
        .map(([split, position]) => [split, placeOf(position).offset]),
    );
    // Of the calls that pile up behind a slow commit, only the newest offsets are sent.
    await this.#oneCommit(async () => {
      const offsets = this.#uncommitted;
      this.#uncommitted = new Map();
      if (offsets.size > 0) await commitOffsets(this.#cluster, groupId, offsets);
    });
  }

  async close(): Promise<void> {
    await this.#cluster.close();
    this.#news.notify();
  }

  /** Every partition reports its news; they take turns at going first, and so at giving records. */
  #take(paused: ReadonlySet<string>): Batch[] {
    if (this.#failure) throw this.#failure;
    const batches = this.#retired;
    this.#retired = [];
    const first = this.#turn;
    const allowance = { ...PER_READ };
    for (let step = 0; step < this.#buffers.length; step++) {
      const index = (first + step) % this.#buffers.length;
      const buffer = this.#buffers[index]!;
      const limit = paused.has(buffer.split) ? { records: 0, bytes: 0 } : allowance;
      const batch = this.#prefetcher.drain(buffer, () => buffer.take(this.#decode, limit));
      if (!batch) continue;
      batches.push(batch);
      if (batch.records.length > 0) this.#turn = index + 1;
    }
    return batches;
  }

  async #findTopics(): Promise<void> {
    const { topic } = this.#settings;
    const names =
      topic instanceof RegExp ? (await this.#cluster.listTopics()).filter((name) => name.search(topic) >= 0) : topic;
    this.#topics = [...new Set(names)];
    await this.#cluster.describe(this.#topics);
  }

  /** A loss is settled before the first read, so the first checkpoint has the new offsets. */
  async #resume(partitions: readonly TopicPartition[], restored: ReadonlyMap<string, KafkaPosition>): Promise<void> {
    const { acceptLoss, log } = this.#context;
    const starts = new Map(restored);
    const readings = partitions
      .map((partition) => ({ ...partition, ...placeOf(restored.get(splitOf(partition))!) }))
      .filter((reading) => reading.offset < (this.#restoredStop(splitOf(reading)) ?? Number.POSITIVE_INFINITY));
    for (const loss of await lossesOf(this.#cluster, readings)) {
      if (!acceptLoss) throw lossError(loss);
      acceptLoss(`${loss.problem}. Carrying on ${wayOn(loss)}`);
      if (loss.resumeAt !== undefined) starts.set(loss.split, loss.resumeAt);
      else if (starts.delete(loss.split)) this.#retire(loss.split, null);
    }
    const moved = readings.filter(
      ({ topic, clusterId }) => clusterId && clusterId !== this.#cluster.identity(topic).clusterId,
    );
    if (moved.length > 0) log.warn(`Reading ${topicsOf(moved)} from another Kafka cluster, at the offsets of the last`);
    await this.#assign(
      partitions.filter((partition) => starts.has(splitOf(partition))),
      starts,
    );
  }

  /** A stop stays where it was first put, however often the job restarts. */
  async #fixStops(point: NonNullable<SourceSettings['stopAt']>): Promise<void> {
    await checkPoint(this.#cluster, this.#topics, 'stopAt', point);
    const stops = await offsetsOf(this.#cluster, this.#buffers, point, 'latest');
    for (const buffer of this.#buffers) {
      buffer.stopAt = this.#restoredStop(buffer.split) ?? stops.get(buffer.split)!;
      this.#retire(buffer.split + STOP, buffer.stopAt);
    }
  }

  #restoredStop(split: string): number | undefined {
    return this.#settings.stopAt && (this.#context.restored?.get(split + STOP) as number | undefined);
  }

  #retire(split: string, position: KafkaPosition | null): void {
    this.#retired.push({ split, records: [], position, status: 'finished' });
  }

  #owns(partition: TopicPartition): boolean {
    return workerFor(partition, this.#context.parallelism) === this.#context.workerIndex;
  }

  #unassigned(): TopicPartition[] {
    const assigned = new Set(this.#buffers.map(({ split }) => split));
    return partitionsOf(this.#cluster, this.#topics).filter(
      (partition) => this.#owns(partition) && !assigned.has(splitOf(partition)),
    );
  }

  async #assign(partitions: readonly TopicPartition[], starts: ReadonlyMap<string, KafkaPosition>): Promise<void> {
    const ends = await offsetsAt(this.#cluster, partitions, LATEST);
    const buffers = partitions.map((partition) => {
      const split = splitOf(partition);
      const start = placeOf(starts.get(split)!);
      const identity = this.#cluster.identity(partition.topic);
      const place = start.topicId === identity.topicId ? start : { offset: start.offset, ...identity };
      const buffer = new PartitionBuffer(partition, place, ends.get(split)!);
      buffer.passesUnreadable = this.#context.passesUnreadable === true;
      return buffer;
    });
    this.#buffers.push(...buffers);
    this.#prefetcher.add(buffers);
  }

  /** A partition that appears after the first start is read whole, whatever `startFrom` says. */
  async #assignNew(): Promise<void> {
    const partitions = this.#unassigned();
    await this.#assign(partitions, await offsetsAt(this.#cluster, partitions, EARLIEST));
    if (partitions.length > 0) this.#context.log.info(`Reading new partitions: ${partitions.map(splitOf).join(', ')}`);
  }

  async #discover(): Promise<never> {
    for (;;) {
      await sleep(this.#settings.discoverEvery, undefined, { signal: this.#cluster.signal });
      await this.#findTopics();
      await this.#assignNew();
    }
  }

  #fail(error: unknown): void {
    if (!this.#cluster.signal.aborted) this.#failure ??= error;
    this.#news.notify();
  }
}
