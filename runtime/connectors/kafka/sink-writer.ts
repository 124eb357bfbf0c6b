import { join } from 'node:path';
import { ConfigResourceTypes, describeConfigsV2 } from '@platformatic/kafka';
import type { Prepared, RowKind, SinkContext, SinkWriter } from '../../sdk/connector.ts';
import { EMPTY_FILE } from '../../storage/local-damage.ts';
import { appendToBackup, type Backup } from './backup.ts';
import { Batcher } from './batcher.ts';
import { Cluster } from './cluster.ts';
import { hasCode } from './errors.ts';
import type { SinkSettings } from './options.ts';
import { Signal } from './signal.ts';
import { commitPrepared, type PartitionBatch, type PreparedTransaction, Transaction } from './transaction.ts';
import { type Claim, claim, fence, firstClaim, writerId } from './transactional-id.ts';

/** The job is held back while more than this waits for the brokers. */
const MAX_UNSENT_BYTES = 8 << 20;
/** The longest that a record waits for its batch to fill, so that a checkpoint finds little left to send. */
const LINGER_MS = 100;

export async function openWriter(
  settings: SinkSettings,
  context: SinkContext,
): Promise<SinkWriter<unknown, PreparedTransaction>> {
  const { epoch, workerIndex, checkpointIntervalMs } = context;
  const timing = { transactionTimeout: settings.transactionTimeout, checkpointIntervalMs };
  const cluster = new Cluster(settings, { createTopics: true });
  try {
    await cluster.describe([settings.topic]);
    // With every id claimed from the start, a writer that a later epoch has fenced can begin no further transaction.
    const slots = await Promise.all(
      Array.from({ length: context.slots }, (_, slot) =>
        firstClaim(cluster, writerId(context, epoch, workerIndex, slot), timing),
      ),
    );
    const maxBatchBytes = await maxMessageBytes(cluster, settings.topic);
    return new KafkaWriter(settings, context, { cluster, slots, maxBatchBytes });
  } catch (error) {
    await cluster.close();
    throw error;
  }
}

/** Reading a topic's settings takes a permission that writers often lack. The broker then enforces the limit alone. */
async function maxMessageBytes(cluster: Cluster, topic: string): Promise<number> {
  const resource = {
    resourceType: ConfigResourceTypes.TOPIC,
    resourceName: topic,
    configurationKeys: ['max.message.bytes'],
  };
  try {
    const { results } = await cluster.retry(`read the settings of ${topic}`, () =>
      cluster.askAny((connection) => describeConfigsV2.api.async(connection, [resource], false)),
    );
    return Number(results[0]?.configs[0]?.value ?? Number.POSITIVE_INFINITY);
  } catch (error) {
    if (hasCode(error, 'TOPIC_AUTHORIZATION_FAILED')) return Number.POSITIVE_INFINITY;
    throw error;
  }
}

/**
 * Encodes on the job's time and sends in the background. The background steps run strictly one after another, which
 * keeps each partition in order within and across transactions.
 */
class KafkaWriter implements SinkWriter<unknown, PreparedTransaction> {
  readonly #topic: string;
  readonly #context: SinkContext;
  readonly #cluster: Cluster;
  readonly #slots: Claim[];
  readonly #batcher: Batcher;
  readonly #progress = new Signal();
  /** The batches of the last step, while that has not begun and can take more. */
  #waiting: PartitionBatch[] | undefined;
  #unsentBytes = 0;
  #steps: Promise<unknown> = Promise.resolve();
  #failure: unknown;
  #linger: NodeJS.Timeout | undefined;
  #begun = 0;
  /** The transaction that the background has reached. */
  #open: { id: string; transaction: Transaction; backup: Backup } | undefined;

  constructor(
    settings: SinkSettings,
    context: SinkContext,
    { cluster, slots, maxBatchBytes }: { cluster: Cluster; slots: Claim[]; maxBatchBytes: number },
  ) {
    this.#topic = settings.topic;
    this.#context = context;
    this.#cluster = cluster;
    this.#slots = slots;
    this.#batcher = new Batcher(settings, {
      maxBatchBytes,
      workerIndex: context.workerIndex,
      leaders: () => cluster.leaders(settings.topic),
      accept: (batch) => this.#enqueue(batch),
    });
  }

  write(record: unknown, timestamp: number, kind: RowKind): void {
    this.#batcher.add(record, timestamp, kind);
  }

  flush(): Promise<void> | undefined {
    this.#linger ??= setTimeout(() => this.#sendOpenBatches(), LINGER_MS);
    return this.#failure || this.#unsentBytes > MAX_UNSENT_BYTES ? this.#catchUp() : undefined;
  }

  async prepare(): Promise<Prepared<PreparedTransaction> | undefined> {
    this.#batcher.sealAll();
    this.#waiting = undefined;
    return this.#schedule(async () => {
      const open = this.#open;
      this.#open = undefined;
      if (!open) return undefined;
      const { path, digest } = open.backup;
      return { transaction: open.transaction.prepared(this.#context.workerIndex), backup: path, backupDigest: digest };
    });
  }

  commit(transaction: PreparedTransaction): Promise<void> {
    return commitPrepared(this.#cluster, transaction);
  }

  /** Output after the last checkpoint is aborted, or it would hold up the topic's readers until it expired. */
  async close(): Promise<void> {
    clearTimeout(this.#linger);
    try {
      await this.#steps.catch(() => {});
      if (this.#open) await fence(this.#cluster, this.#open.id);
    } finally {
      await this.#cluster.close();
    }
  }

  /** Batches go on filling while the brokers are busy, or small ones would pile up faster than they can be sent. */
  #sendOpenBatches(): void {
    if (this.#unsentBytes > 0 && !this.#failure) return void this.#linger!.refresh();
    this.#linger = undefined;
    try {
      this.#batcher.sealAll();
    } catch (error) {
      void this.#schedule(() => Promise.reject(error));
    }
  }

  async #catchUp(): Promise<void> {
    while (!this.#failure && this.#unsentBytes > MAX_UNSENT_BYTES) await this.#progress.wait(1000);
    if (this.#failure) throw this.#failure;
  }

  #enqueue(entry: PartitionBatch): void {
    this.#unsentBytes += entry.batch.bytes.length;
    if (!this.#waiting) {
      const batches: PartitionBatch[] = [];
      this.#waiting = batches;
      void this.#schedule(() => this.#send(batches));
    }
    this.#waiting.push(entry);
  }

  /** Once a step has failed, every later one fails with it. */
  #schedule<Result>(step: () => Promise<Result>): Promise<Result> {
    const result = this.#steps.then(step);
    this.#steps = result;
    result.catch((error) => {
      this.#failure ??= error;
      this.#progress.notify();
    });
    return result;
  }

  async #send(batches: PartitionBatch[]): Promise<void> {
    const { transaction, backup } = this.#open ?? (await this.#begin());
    if (this.#waiting === batches) this.#waiting = undefined;
    // In this order, so that the backup gets the batches with their checksums.
    await Promise.all([transaction.send(batches), appendToBackup(backup, batches)]);
    for (const { batch } of batches) this.#unsentBytes -= batch.bytes.length;
    this.#progress.notify();
  }

  async #begin(): Promise<{ transaction: Transaction; backup: Backup }> {
    const number = this.#begun++;
    const slot = number % this.#slots.length;
    const last = this.#slots[slot]!;
    const [claimed] = await Promise.all([
      claim(this.#cluster, last.id, last.timeoutMs, last),
      // To learn of new partitions.
      this.#cluster.describe([this.#topic]),
    ]);
    this.#slots[slot] = claimed;
    const transaction = new Transaction(this.#cluster, claimed, this.#topic);
    const backup = { path: join(this.#context.scratch, `${number}.batches`), digest: EMPTY_FILE };
    this.#open = { id: claimed.id, transaction, backup };
    return this.#open;
  }
}
