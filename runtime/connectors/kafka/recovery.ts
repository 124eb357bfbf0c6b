import pLimit from 'p-limit';
import { messageOf } from '../../../api/errors.ts';
import type { PendingTransaction, SinkRecovery } from '../../sdk/connector.ts';
import { readBackup } from './backup.ts';
import { Cluster } from './cluster.ts';
import { FENCED, hasCode } from './errors.ts';
import type { SinkSettings } from './options.ts';
import { outcomeOf } from './outcome.ts';
import { commitPrepared, type PreparedTransaction, Transaction } from './transaction.ts';
import { fence, firstClaim, redoId, writerId } from './transactional-id.ts';

type Recovery = SinkRecovery<PreparedTransaction>;

/** Publishes every transaction of the restored checkpoint exactly once, then aborts all else of earlier epochs. */
export async function recover(settings: SinkSettings, recovery: Recovery): Promise<void> {
  const cluster = new Cluster(settings, { createTopics: false });
  try {
    for (const [index, pending] of recovery.pending.entries()) {
      if (await finishCommit(cluster, pending.transaction)) continue;
      // The worker's later output already lies in the log, ahead of where this will go. To keep each key in order it
      // must be produced again too, and be aborted first in case recovery is cut short.
      const later = recovery.pending.slice(index + 1).map(({ transaction }) => transaction);
      for (const { id, worker } of later) if (worker === pending.transaction.worker) await fence(cluster, id);
      await produceAgain(cluster, pending, { settings, recovery });
    }
    await pLimit(8).map(abandonedIds(recovery), (id) => fence(cluster, id));
  } finally {
    await cluster.close();
  }
}

/** False when the transaction is proven to have been aborted. */
async function finishCommit(cluster: Cluster, transaction: PreparedTransaction): Promise<boolean> {
  try {
    await commitPrepared(cluster, transaction);
    return true;
  } catch (error) {
    if (!hasCode(error, ...FENCED)) throw error;
    const { id, topic, records, offsets } = transaction;
    await cluster.describe([topic]);
    const outcome = await outcomeOf(cluster, transaction);
    if (outcome !== 'unknown') return outcome === 'committed';
    const places = offsets.map(([partition, offset]) => `partition ${partition} offset ${offset}`).join(', ');
    throw new Error(
      `Cannot tell whether transaction ${id} was committed: Kafka answers ${error.code}, and ${topic} no longer has ` +
        `a trace of it (${places}). Going on could lose or repeat its ${records} records`,
    );
  }
}

async function produceAgain(
  cluster: Cluster,
  pending: PendingTransaction<PreparedTransaction>,
  { settings, recovery }: { settings: SinkSettings; recovery: Recovery },
): Promise<void> {
  const { id, topic, records, worker } = pending.transaction;
  const timing = {
    transactionTimeout: settings.transactionTimeout,
    checkpointIntervalMs: recovery.checkpointIntervalMs,
  };
  recovery.log.warn(
    `Kafka aborted transaction ${id} before its commit: writing its ${records} records to ${topic} again`,
  );
  try {
    const backup = await pending.fetchBackup();
    const claim = await firstClaim(cluster, redoId(recovery, recovery.epoch), timing);
    const transaction = new Transaction(cluster, claim, topic);
    try {
      for await (const batches of readBackup(backup, records)) await transaction.send(batches);
      await pending.replace(transaction.prepared(worker));
    } catch (error) {
      // If this instance was superseded, no other will come to abort it, and the topic's readers would be held up.
      await fence(cluster, claim.id).catch((failure) => recovery.log.warn(messageOf(failure)));
      throw error;
    }
    await commitPrepared(cluster, transaction.prepared(worker));
  } catch (cause) {
    throw new Error(`Cannot write the aborted transaction ${id} to ${topic} again: ${messageOf(cause)}`, { cause });
  }
}

function* abandonedIds(recovery: Recovery): Generator<string> {
  for (const { epoch, parallelism, slots } of recovery.abandoned) {
    yield redoId(recovery, epoch);
    for (let worker = 0; worker < parallelism; worker++) {
      for (let slot = 0; slot < slots; slot++) yield writerId(recovery, epoch, worker, slot);
    }
  }
}
