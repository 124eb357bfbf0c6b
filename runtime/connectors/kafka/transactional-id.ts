import { endTxnV2, initProducerIdV4 } from '@platformatic/kafka';
import type { SinkContext } from '../../sdk/connector.ts';
import type { Cluster } from './cluster.ts';
import { hasCode } from './errors.ts';
import type { Producer } from './record-batch.ts';

/** Kafka's default for `transaction.max.timeout.ms`. */
const USUAL_MAX_TIMEOUT_MS = 15 * 60_000;
const NO_PRODUCER: Producer = { producerId: -1n, producerEpoch: -1 };

/** A transactional id, with the producer that held it when it was last claimed. */
export interface Claim extends Producer {
  readonly id: string;
  readonly timeoutMs: number;
}

type SinkName = Pick<SinkContext, 'jobId' | 'uid'>;

export function writerId({ jobId, uid }: SinkName, epoch: number, worker: number | 'redo', slot: number): string {
  return `weir-${jobId}-${epoch}-${uid}-${worker}-${slot}`;
}

/** The id under which an epoch's recovery produces expired transactions again. */
export function redoId(sink: SinkName, epoch: number): string {
  return writerId(sink, epoch, 'redo', 0);
}

/**
 * Raises the id's producer epoch, so that no commit of an earlier transaction can publish the next one. Given the
 * producer of the last claim, it is refused if someone else has claimed the id since.
 */
export async function claim(cluster: Cluster, id: string, timeoutMs: number, last = NO_PRODUCER): Promise<Claim> {
  const { producerId, producerEpoch } = await cluster.retry(`begin transaction ${id}`, () =>
    cluster.askCoordinator('TRANSACTION', id, (connection) =>
      initProducerIdV4.api.async(connection, id, timeoutMs, last.producerId, last.producerEpoch),
    ),
  );
  return { id, timeoutMs, producerId, producerEpoch };
}

/** Claims with the timeout asked for, or else the longest that the brokers allow. Only admins may ask what that is. */
export async function firstClaim(
  cluster: Cluster,
  id: string,
  {
    transactionTimeout,
    checkpointIntervalMs,
  }: { transactionTimeout: number | undefined; checkpointIntervalMs: number },
): Promise<Claim> {
  if (transactionTimeout !== undefined && transactionTimeout <= checkpointIntervalMs) {
    throw new Error(
      `kafka.sink: transactionTimeout: must exceed the checkpoint interval of ${checkpointIntervalMs} ms`,
    );
  }
  let timeoutMs = transactionTimeout ?? Math.max(USUAL_MAX_TIMEOUT_MS, Math.ceil(4 * checkpointIntervalMs));
  for (;;) {
    try {
      return await claim(cluster, id, timeoutMs);
    } catch (error) {
      if (!hasCode(error, 'INVALID_TRANSACTION_TIMEOUT')) throw error;
      const lower = Math.max(Math.floor(timeoutMs / 2), timeoutMs > USUAL_MAX_TIMEOUT_MS ? USUAL_MAX_TIMEOUT_MS : 0);
      if (transactionTimeout !== undefined || lower <= 2 * checkpointIntervalMs) {
        throw new Error(
          `Kafka refuses a transaction timeout of ${timeoutMs} ms: raise the brokers' transaction.max.timeout.ms, ` +
            "or lower the checkpoint interval or the sink's transactionTimeout",
        );
      }
      timeoutMs = lower;
    }
  }
}

/** Aborts whatever is open under the id, and locks out the process that held it. */
export async function fence(cluster: Cluster, id: string): Promise<void> {
  await claim(cluster, id, 1000);
}

/** Can be repeated, also by another process. From version 5 on, the request would raise the producer epoch. */
export async function commit(cluster: Cluster, id: string, { producerId, producerEpoch }: Producer): Promise<void> {
  await cluster.retry(`commit transaction ${id}`, () =>
    cluster.askCoordinator('TRANSACTION', id, (connection) =>
      endTxnV2.api.async(connection, id, producerId, producerEpoch, true),
    ),
  );
}
