import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { readFile, writeFile } from 'node:fs/promises';
import { describe, it } from 'node:test';
import { kafka } from '../../runtime/connectors/kafka/index.ts';
import type { Json, Prepared, Sink } from '../../runtime/sdk/connector.ts';
import { broker, until } from './broker.ts';
import { messages, prepare, publish, range, sinkContext, sorted } from './job.ts';
import { writer } from './writer.ts';

/** Recovers from `checkpoint`, which it updates as the ledger would. Gives the number of replacements. */
async function recover(topic: string, epoch: number, checkpoint: Prepared[], { dieAfterReplace = false } = {}) {
  let replaced = 0;
  const sink: Sink<number> = kafka.sink<number>({ brokers: broker.brokers, topic });
  await sink.recover!({
    ...sinkContext(broker.directory, topic, { epoch }),
    abandoned: range(1, epoch).map((earlier) => ({ epoch: earlier, parallelism: 2, slots: 3 })),
    pending: checkpoint.map(({ transaction, backup }, index) => ({
      transaction: JSON.parse(JSON.stringify(transaction)),
      fetchBackup: async () => backup!,
      async replace(transaction: Json) {
        checkpoint[index] = { transaction, backup };
        replaced++;
        if (dieAfterReplace) throw new Error('the reply was lost');
      },
    })),
  });
  return replaced;
}

const SHORT = { transactionTimeout: '1s' };

/** A prepared transaction on a topic of its own, which the broker has since aborted. */
async function expired(records: unknown[]) {
  const topic = await broker.topic();
  await using out = await writer(topic, SHORT);
  const prepared = await prepare(out, records);
  await until(async () => (await broker.highWatermark(topic)) > records.length);
  await assert.rejects(out.commit!(prepared.transaction), /PRODUCER_FENCED/);
  return { topic, prepared };
}

describe('kafka.sink recovery', () => {
  it('loses and repeats nothing after a kill between prepare and commit, however often it runs', async () => {
    const topic = await broker.topic(3);
    const child = fork(new URL('./doomed-writer.ts', import.meta.url), [broker.brokers, topic, broker.directory], {
      execArgv: [],
    });
    const [checkpoint] = await once(child, 'message');
    child.kill('SIGKILL');
    await once(child, 'exit');
    for (const epoch of [2, 2, 3]) assert.equal(await recover(topic, epoch, checkpoint), 0);
    await using out = await writer<number>(topic, {}, { epoch: 3 });
    await publish(out, range(300, 400));
    assert.deepEqual(sorted(await broker.committedValues(topic)), range(0, 400));
  });

  it('adds nothing when the commit had happened, even once its id holds a later transaction', async () => {
    const topic = await broker.topic();
    await using out = await writer<number>(topic, {}, { slots: 1 });
    const checkpoint = [await publish(out, [1, 2])];
    await prepare(out, [-1]);
    assert.equal(await recover(topic, 2, checkpoint), 0);
    assert.deepEqual(await broker.committedValues(topic), [1, 2]);
  });

  it('failure 23: writes an expired transaction again, once', async () => {
    const records = range(0, 600).map((n) => `${n}`.padEnd(10_000));
    const { topic, prepared } = await expired(records);
    const checkpoint = [prepared];
    assert.equal(await recover(topic, 2, checkpoint), 1);
    assert.equal(await recover(topic, 3, checkpoint), 0);
    assert.equal(await recover(topic, 4, checkpoint), 0);
    assert.deepEqual(await broker.committedValues(topic), records);
  });

  it('keeps the order when the first of two has expired and recovery is cut short', async () => {
    const { topic, prepared } = await expired([1, 2]);
    await using out = await writer<number>(topic, {}, { epoch: 2 });
    const checkpoint = [prepared, await prepare(out, [3, 4])];
    await assert.rejects(recover(topic, 3, checkpoint, { dieAfterReplace: true }), /the reply was lost/);
    assert.equal(await recover(topic, 4, checkpoint), 2);
    assert.deepEqual(await broker.committedValues(topic), [1, 2, 3, 4]);
  });

  it("finds the outcomes behind another producer's open transaction", async () => {
    const topic = await broker.topic();
    await using other = await broker.producer({ transactionalId: topic, idempotent: true, maxInFlightRequests: 1 });
    const open = await other.transaction();
    await open.send({ topic, messages: messages([0]) });
    await using out = await writer<number>(topic, SHORT);
    const checkpoint = [await publish(out, [1]), await prepare(out, [2])];
    // Three records, a commit marker and at last the abort marker.
    await until(async () => (await broker.highWatermark(topic)) === 5);
    assert.equal(await recover(topic, 2, checkpoint), 1);
    assert.equal(await recover(topic, 3, checkpoint), 0);
    await open.commit();
    assert.deepEqual(await broker.committedValues(topic), [0, 1, 2]);
  });

  it('goes by the marker when the records are gone, and stops when that is gone too', async () => {
    const topic = await broker.topic();
    await using out = await writer<number>(topic);
    const checkpoint = [await publish(out, [1, 2])];
    await recover(topic, 2, checkpoint);
    await broker.admin.deleteTopicRecords({ topic, partitions: [{ partition: 0, offset: '2' }] });
    assert.equal(await recover(topic, 3, checkpoint), 0);
    await broker.admin.deleteTopicRecords({ topic, partitions: [{ partition: 0, offset: '3' }] });
    await assert.rejects(
      recover(topic, 4, checkpoint),
      /Cannot tell whether transaction .* lose or repeat its 2 records/,
    );
  });

  it('publishes nothing from a damaged backup', async () => {
    const { topic, prepared } = await expired([1, 2]);
    await writeFile(prepared.backup!, (await readFile(prepared.backup!)).subarray(0, -1));
    await assert.rejects(recover(topic, 2, [prepared]), /again: its backup is cut short/);
    assert.deepEqual(await broker.committedValues(topic), []);
  });

  it('locks out a zombie, and leaves a later epoch alone', async () => {
    const topic = await broker.topic();
    await using zombie = await writer<number>(topic);
    const unrecorded = await prepare(zombie, [-1]);
    await recover(topic, 2, []);
    await using successor = await writer<number>(topic, {}, { epoch: 2 });
    const prepared = await prepare(successor, [1]);
    await assert.rejects(zombie.commit!(unrecorded.transaction), /PRODUCER_FENCED/);
    await assert.rejects(prepare(zombie, [-2]), /Cannot begin transaction .* PRODUCER_FENCED/);
    await recover(topic, 2, []);
    await successor.commit!(prepared.transaction);
    assert.deepEqual(await broker.committedValues(topic), [1]);
  });
});
