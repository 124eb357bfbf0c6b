import { setTimeout as sleep, setImmediate as yieldToIo } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { SourceBatch, SourceContext, SourceReader } from '../../sdk/connector.ts';
import { workerFor } from './assignment.ts';
import { Cluster, type TopicPartition } from './cluster.ts';
import {
  commitOffsets,
  EARLIEST,
  LATEST,
  type Offsets,
  offsetsAt,
  partitionOf,
  partitionsOf,
  splitOf,
  startOffsets,
} from './offsets.ts';
import type { KafkaRecord, SourceSettings } from './options.ts';
import { type Decode, PartitionBuffer, SKIP } from './partition-buffer.ts';
import { Prefetcher } from './prefetcher.ts';
import { Signal } from './signal.ts';

type Batch = SourceBatch<unknown, number>;

const RECORDS_PER_READ = 1000;
const IDLE_READ_MS = 500;

export async function openReader(
  settings: SourceSettings,
  context: SourceContext<number>,
): Promise<SourceReader<unknown, number>> {
  const reader = new KafkaReader(settings, context);
  try {
    await reader.start();
    return reader;
  } catch (error) {
    await reader.close();
    throw error;
  }
}

function decoderFor({ format, keyFormat, metadata }: SourceSettings): Decode {
  if (!metadata) return (cursor) => (cursor.isTombstone ? SKIP : cursor.value(format));
  return (cursor, { topic, partition }): KafkaRecord<unknown, unknown> => {
    const key = cursor.key();
    return {
      topic,
      partition,
      offset: cursor.offset,
      timestamp: cursor.timestamp,
      key: key && (keyFormat ? keyFormat.decode(key) : key.toString()),
      value: cursor.isTombstone ? null : cursor.value(format),
      headers: cursor.headers(),
    };
  };
}

class KafkaReader implements SourceReader<unknown, number> {
  readonly #settings: SourceSettings;
  readonly #context: SourceContext<number>;
  readonly #cluster: Cluster;
  readonly #decode: Decode;
  readonly #prefetcher: Prefetcher;
  readonly #buffers: PartitionBuffer[] = [];
  readonly #news = new Signal();
  readonly #oneCommit = pLimit(1);
  /** Splits of topics that the job no longer reads. Their positions are kept in case it comes back to them. */
  #retired: Batch[] = [];
  #uncommitted: Offsets = new Map();
  #turn = 0;
  #failure: unknown;

  constructor(settings: SourceSettings, context: SourceContext<number>) {
    this.#settings = settings;
    this.#context = context;
    this.#cluster = new Cluster(settings, { createTopics: false });
    this.#decode = decoderFor(settings);
    this.#prefetcher = new Prefetcher(this.#cluster, {
      fetched: () => this.#news.notify(),
      failed: (error) => this.#fail(error),
    });
  }

  async start(): Promise<void> {
    const { restored } = this.#context;
    await this.#cluster.describe(this.#settings.topic);
    if (restored) {
      const own = [...restored.keys()].map(partitionOf).filter((partition) => this.#owns(partition));
      const { read = [], retired = [] } = Object.groupBy(own, ({ topic }) =>
        this.#settings.topic.includes(topic) ? 'read' : 'retired',
      );
      this.#retired = retired
        .map(splitOf)
        .map((split) => ({ split, records: [], position: restored.get(split)!, status: 'finished' }));
      await this.#assign(read, restored);
      await this.#assignNew();
    } else {
      const partitions = this.#unassigned();
      await this.#assign(partitions, await startOffsets(this.#cluster, partitions, this.#settings));
    }
    this.#discover().catch((error) => this.#fail(error));
  }

  async read(paused: ReadonlySet<string>): Promise<readonly Batch[]> {
    // Responses arrive only when the event loop turns, which a job with records at hand might never let it.
    await yieldToIo();
    const batches = this.#take(paused);
    if (batches.length > 0 || this.#cluster.signal.aborted) return batches;
    await this.#news.wait(IDLE_READ_MS);
    return this.#take(paused);
  }

  async checkpointed(positions: ReadonlyMap<string, number>): Promise<void> {
    const { jobName, uid } = this.#context;
    const { groupId = `weir.${jobName.replace('/', '.')}.${uid}`, topic } = this.#settings;
    if (groupId === false) return;
    this.#uncommitted = new Map([...positions].filter(([split]) => topic.includes(partitionOf(split).topic)));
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
    let allowance = RECORDS_PER_READ;
    for (let step = 0; step < this.#buffers.length; step++) {
      const index = (first + step) % this.#buffers.length;
      const buffer = this.#buffers[index]!;
      const limit = paused.has(buffer.split) ? 0 : allowance;
      const batch = this.#prefetcher.drain(buffer, () => buffer.take(this.#decode, limit));
      if (!batch) continue;
      batches.push(batch);
      allowance -= batch.records.length;
      if (batch.records.length > 0) this.#turn = index + 1;
    }
    return batches;
  }

  #owns(partition: TopicPartition): boolean {
    return workerFor(partition, this.#context.parallelism) === this.#context.workerIndex;
  }

  #unassigned(): TopicPartition[] {
    const assigned = new Set(this.#buffers.map(({ split }) => split));
    return partitionsOf(this.#cluster, [...new Set(this.#settings.topic)]).filter(
      (partition) => this.#owns(partition) && !assigned.has(splitOf(partition)),
    );
  }

  async #assign(partitions: readonly TopicPartition[], starts: ReadonlyMap<string, number>): Promise<void> {
    const ends = await offsetsAt(this.#cluster, partitions, LATEST);
    const buffers = partitions.map((partition) => {
      const split = splitOf(partition);
      return new PartitionBuffer(partition, starts.get(split)!, ends.get(split)!);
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
      await this.#cluster.describe(this.#settings.topic);
      await this.#assignNew();
    }
  }

  #fail(error: unknown): void {
    if (!this.#cluster.signal.aborted) this.#failure ??= error;
    this.#news.notify();
  }
}
