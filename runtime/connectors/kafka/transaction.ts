import { addPartitionsToTxnV2, createAPI, ProduceAcks, produceV8, Writer } from '@platformatic/kafka';
import { type Cluster, REQUEST_TIMEOUT_MS } from './cluster.ts';
import { FENCED, hasCode } from './errors.ts';
import type { RecordBatch } from './record-batch.ts';
import { type Claim, commit } from './transactional-id.ts';

export interface PartitionBatch {
  readonly partition: number;
  readonly batch: RecordBatch;
}

/** What a checkpoint holds of a transaction. */
export type PreparedTransaction = {
  id: string;
  producerId: string;
  producerEpoch: number;
  /** The worker whose output it is. */
  worker: number;
  topic: string;
  records: number;
  /** Each partition with the offset of the last batch in it: from there on, the log shows how the transaction ended. */
  offsets: [partition: number, offset: number][];
};

export function commitPrepared(cluster: Cluster, prepared: PreparedTransaction): Promise<void> {
  const { id, producerId, producerEpoch } = prepared;
  return commit(cluster, id, { producerId: BigInt(producerId), producerEpoch });
}

/** Unlike the client's request, takes batches that are already encoded. */
function createRequest(id: string, topic: string, batches: PartitionBatch[]): Writer {
  const writer = Writer.create()
    .appendString(id, false)
    .appendInt16(ProduceAcks.ALL)
    .appendInt32(REQUEST_TIMEOUT_MS - 5000)
    .appendInt32(1)
    .appendString(topic, false)
    .appendInt32(batches.length);
  for (const { partition, batch } of batches) writer.appendInt32(partition).appendBytes(batch.bytes, false);
  return writer;
}

const produce = createAPI<Parameters<typeof createRequest>, produceV8.ProduceResponse>(
  0,
  8,
  createRequest,
  produceV8.parseResponse,
  false,
  false,
);

/** An open transaction on one topic. Its id must have been claimed for it alone, so that sequences start at 0. */
export class Transaction {
  readonly #cluster: Cluster;
  readonly #claim: Claim;
  readonly #topic: string;
  readonly #sequences = new Map<number, number>();
  readonly #offsets = new Map<number, number>();
  #records = 0;

  constructor(cluster: Cluster, claim: Claim, topic: string) {
    this.#cluster = cluster;
    this.#claim = claim;
    this.#topic = topic;
  }

  /** Stamps the batches at once, and resolves when all in-sync replicas have them. One call at a time. */
  async send(batches: readonly PartitionBatch[]): Promise<void> {
    const queues = Map.groupBy(batches, ({ partition }) => partition);
    const added = [...queues.keys()].filter((partition) => !this.#sequences.has(partition));
    for (const { partition, batch } of batches) {
      const sequence = this.#sequences.get(partition) ?? 0;
      batch.stamp(this.#claim, sequence);
      this.#sequences.set(partition, (sequence + batch.count) % 2 ** 31);
      this.#records += batch.count;
    }
    try {
      if (added.length > 0) await this.#register(added);
      // A request takes one batch of a partition, and with only one under way a retry cannot change their order.
      for (
        let waiting = [...queues.values()];
        waiting.length > 0;
        waiting = waiting.filter((queue) => queue.length > 0)
      ) {
        await this.#produce(waiting.map((queue) => queue.shift()!));
      }
    } catch (error) {
      throw this.#explained(error, batches);
    }
  }

  prepared(worker: number): PreparedTransaction {
    const { id, producerId, producerEpoch } = this.#claim;
    return {
      id,
      producerId: String(producerId),
      producerEpoch,
      worker,
      topic: this.#topic,
      records: this.#records,
      offsets: [...this.#offsets],
    };
  }

  /** From version 4 on, this request is for brokers only. */
  async #register(partitions: number[]): Promise<void> {
    const { id, producerId, producerEpoch } = this.#claim;
    const topics = [{ name: this.#topic, partitions }];
    await this.#cluster.retry(`add ${this.#topic} to transaction ${id}`, () =>
      this.#cluster.askCoordinator('TRANSACTION', id, (connection) =>
        addPartitionsToTxnV2.api.async(connection, [
          { transactionalId: id, producerId, producerEpoch, verifyOnly: false, topics },
        ]),
      ),
    );
  }

  /** Sending again is safe: a leader knows a repeat by its sequence, and answers with the offset of the original. */
  async #produce(batches: PartitionBatch[]): Promise<void> {
    const cluster = this.#cluster;
    const topic = this.#topic;
    const unconfirmed = new Set(batches);
    const sendToLeader = async (led: PartitionBatch[]): Promise<void> => {
      const broker = cluster.leaderBroker({ topic, partition: led[0]!.partition });
      const { responses } = await cluster.transfer(broker, (to) => produce.async(to, this.#claim.id, topic, led));
      for (const { index, baseOffset } of responses[0]!.partitionResponses)
        this.#offsets.set(index, Number(baseOffset));
      for (const batch of led) unconfirmed.delete(batch);
    };
    await cluster.retry(`write to ${topic}`, async () => {
      const groups = Map.groupBy(unconfirmed, ({ partition }) => cluster.leader({ topic, partition }).id);
      const results = await Promise.allSettled([...groups.values()].map(sendToLeader));
      for (const result of results) if (result.status === 'rejected') throw result.reason;
    });
  }

  #explained(error: unknown, batches: readonly PartitionBatch[]): unknown {
    if (hasCode(error, 'MESSAGE_TOO_LARGE', 'RECORD_LIST_TOO_LARGE')) {
      const largest = batches.reduce((size, { batch }) => Math.max(size, batch.bytes.length), 0);
      return new Error(`${error.message}. A batch of ${largest} bytes exceeds the topic's max.message.bytes`);
    }
    if (hasCode(error, 'INVALID_TIMESTAMP')) {
      return new Error(
        `${error.message}. Records carry their event time unless the sink has a timestamp option, and the topic ` +
          'limits it with message.timestamp.after.max.ms and message.timestamp.before.max.ms',
      );
    }
    if (hasCode(error, ...FENCED)) {
      const { timeoutMs } = this.#claim;
      return new Error(
        `${error.message}. The transaction outlasted ${timeoutMs} ms, or a newer instance has taken over`,
      );
    }
    return error;
  }
}
