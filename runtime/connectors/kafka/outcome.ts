import { type Cluster, nameOf, type TopicPartition } from './cluster.ts';
import { hasCode, KafkaError } from './errors.ts';
import { type Fetched, type FetchRequest, fetchFromLeader } from './fetch.ts';
import { EARLIEST, offsetsAt, splitOf } from './offsets.ts';
import { batchesIn, type RecordBatch } from './record-batch.ts';
import { markerIn } from './record-cursor.ts';
import type { PreparedTransaction } from './transaction.ts';

export type Outcome = 'committed' | 'aborted' | 'unknown';

/**
 * Reads from the topic how a transaction ended. Its coordinator cannot tell: it gives the same refusal for one that
 * expired as for one that was committed before its id was fenced or forgotten. One partition's evidence holds for all.
 */
export async function outcomeOf(cluster: Cluster, transaction: PreparedTransaction): Promise<Outcome> {
  const { topic, offsets } = transaction;
  for (const [partition, offset] of offsets) {
    if (partition >= cluster.leaders(topic).length) continue;
    const where = { topic, partition };
    const start = (await offsetsAt(cluster, [where], EARLIEST)).get(splitOf(where))!;
    const outcome = await new Search(cluster, transaction, where, Math.max(start, offset)).run();
    if (outcome !== 'unknown') return outcome;
  }
  return 'unknown';
}

/** Looks through one partition for the transaction's last batch, or else for its marker. */
class Search {
  readonly #cluster: Cluster;
  readonly #transaction: PreparedTransaction;
  readonly #where: TopicPartition;
  #offset: number;
  #isolation: FetchRequest['isolation'] = 'READ_COMMITTED';
  #markerDue = false;

  constructor(cluster: Cluster, transaction: PreparedTransaction, where: TopicPartition, offset: number) {
    this.#cluster = cluster;
    this.#transaction = transaction;
    this.#where = where;
    this.#offset = offset;
  }

  async run(): Promise<Outcome> {
    const action = `find how transaction ${this.#transaction.id} ended`;
    let outcome: Outcome | undefined;
    while (!outcome) outcome = await this.#cluster.retry(action, () => this.#step());
    return outcome;
  }

  async #step(): Promise<Outcome | undefined> {
    const partitions = [{ ...this.#where, offset: this.#offset, maxBytes: 1 << 20 }];
    const request = { partitions, isolation: this.#isolation, maxWaitMs: 0 };
    const fetched = (await fetchFromLeader(this.#cluster, request))[0]!;
    if (hasCode(fetched.error, 'OFFSET_OUT_OF_RANGE')) return 'unknown';
    if (fetched.error) throw fetched.error;
    for (const batch of batchesIn(fetched.bytes, nameOf(this.#where))) {
      const outcome = String(batch.producerId) === this.#transaction.producerId && this.#judge(batch, fetched);
      if (outcome) return outcome;
      this.#offset = batch.nextOffset;
    }
    // An older transaction that is still open hides everything after it, and may itself be waiting for this answer.
    if (this.#offset >= fetched.stableEnd) this.#isolation = 'READ_UNCOMMITTED';
    if (this.#offset < fetched.highWatermark) return undefined;
    if (!this.#markerDue) return 'unknown';
    throw new KafkaError(`has yet to write its marker to ${nameOf(this.#where)}`, { retriable: true });
  }

  /** For a batch with the transaction's producer id. */
  #judge(batch: RecordBatch, { aborted }: Fetched): Outcome | undefined {
    const epochsLater = batch.producerEpoch - this.#transaction.producerEpoch;
    if (batch.isControl) {
      const marker = markerIn(batch);
      // The first marker after the transaction's own batch is its own, however often the epoch was raised.
      if (this.#markerDue) return marker ?? 'unknown';
      // A coordinator raises the epoch as it aborts. Any other marker is a later transaction's.
      return (marker === 'committed' && epochsLater === 0) || (marker === 'aborted' && epochsLater <= 1)
        ? marker
        : 'unknown';
    }
    if (epochsLater !== 0) return 'unknown';
    if (this.#isolation === 'READ_UNCOMMITTED') {
      this.#markerDue = true;
      return undefined;
    }
    const { producerId, baseOffset } = batch;
    return aborted.some((range) => range.producerId === producerId && range.firstOffset <= baseOffset)
      ? 'aborted'
      : 'committed';
  }
}
