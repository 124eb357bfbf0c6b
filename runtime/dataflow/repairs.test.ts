import assert from 'node:assert/strict';
import { test } from 'node:test';
import { JobRig } from '../../test/job-rig.ts';
import { datagen, defineJob, tumbling } from '../sdk/index.ts';
import { addStep } from '../sdk/stream.ts';
import { Reporter } from '../supervisor/reporting.ts';
import { Repairs } from './repairs.ts';

/** It never ends, and gives each number below `count` once, from the first worker. */
const numbers = (count) => ({
  kind: 'numbers',
  async open({ restored, workerIndex }) {
    let position = restored?.get('all') ?? 0;
    let first = true;
    return {
      async read() {
        if (!first) await new Promise(() => {});
        first = false;
        const records = Array.from({ length: count - position }, () => position++);
        const batch = { split: 'all', records, position, status: 'caughtUp', locate: (at) => `number ${records[at]}` };
        return workerIndex === 0 ? [batch] : [];
      },
    };
  },
});

const collecting = (seen) => ({
  kind: 'none',
  open: async () => ({ write: (one) => seen.add(one), async prepare() {} }),
});

function failOn(poison) {
  return (number) => {
    if (number === poison) throw new Error('boom');
    return number;
  };
}

test('a position follows its record through two exchanges, to whichever worker', async (t) => {
  const workers = new Set();
  for (const poison of [0, 1, 2, 3, 4, 5]) {
    const job = defineJob((job) => {
      job
        .source('in', numbers(6))
        .keyBy((number) => `a${number}`)
        .process('first', () => ({ onRecord: (number, ctx) => ctx.emit(number) }))
        .keyBy((number) => number)
        .process('second', (_, { workerIndex }) => ({
          onRecord(number) {
            if (number === poison) workers.add(workerIndex);
            failOn(poison)(number);
          },
        }));
    });
    const launch = await new JobRig(t).start({ parallelism: 2 }, { job });
    await launch.reaches();
    assert.match(
      launch.report.problem.message,
      new RegExp(`number ${poison} from source "in": step "second", key ${poison}: boom`),
    );
    assert.deepEqual(launch.report.repair.failingRecord, { source: 'in', position: `number ${poison}` });
  }
  assert.equal(workers.size, 2);
});

test('a skip waits in the ledger for its record, and is used up by it', async (t) => {
  const rig = new JobRig(t);
  const seen = new Set();
  const jobOf = (count) => defineJob((job) => void job.source('in', numbers(count)).sink('out', collecting(seen)));
  const repairs = [{ id: 'one', skip: { source: 'in', position: 'number 3' } }];
  await (await rig.start({ repairs }, { job: jobOf(2) })).crash();
  assert.deepEqual((await rig.ledger()).repairs.pending, repairs);
  assert.equal(await (await rig.start({}, { job: jobOf(5) })).stop(), 'Stopped');
  assert.deepEqual([...seen], [0, 1, 2, 4]);
  await rig.start({ repairs }, { job: jobOf(5) });
  assert.deepEqual((await rig.ledger()).repairs, { accepted: ['one'], pending: [] });
});

test('a record that a checkpoint holds in a queue is named and skipped there', async (t) => {
  const rig = new JobRig(t);
  const seen = new Set();
  const jobOf = (isHeld) =>
    defineJob((job) => {
      const create = ({ output }) => ({
        ready: (batch, from) => (isHeld ? from : batch.length),
        push: (number, time, kind) => output.push(failOn(2)(number), time, kind),
      });
      addStep([job.source('in', numbers(4))], { uid: 'slow', name: 'slow', queued: true, create }).sink(
        'out',
        collecting(seen),
      );
    });
  await (await rig.start({ checkpoint: { unalignedAfter: '0s' } }, { job: jobOf(true) })).crash();
  const failed = await rig.start({}, { job: jobOf(false) });
  await failed.reaches();
  assert.match(failed.report.problem.message, /waiting record \w+ of step "slow": step "slow": boom/);
  await rig.start({ repairs: [{ id: 'one', skip: failed.report.repair.failingRecord }] }, { job: jobOf(false) });
  assert.deepEqual([...seen], [0, 1, 3]);
});

test('an error in a keyBy function is not put down to the step before it', async (t) => {
  const job = defineJob((job) => {
    job
      .source('in', datagen({ generate: (number) => number, count: 3 }))
      .map((number) => number)
      .keyBy(failOn(1))
      .process('count', () => ({ onRecord() {} }));
  });
  const launch = await new JobRig(t).start({}, { job });
  await launch.reaches();
  assert.match(launch.report.problem.message, /record 1 from source "in": the keyBy of step "count": boom/);
});

test('a window names the record that it cannot add, and no record for a result', async (t) => {
  const failureOf = async (aggregate) => {
    const job = defineJob((job) => {
      job
        .source('in', datagen({ generate: (number) => number, count: 5000 }), { eventTime: (number) => number })
        .keyBy((number) => number)
        .window(tumbling(100))
        .aggregate('sum', {
          create: () => 0,
          add: (_, one) => one,
          merge: Math.max,
          result: (one) => one,
          ...aggregate,
        });
    });
    const launch = await new JobRig(t).start({}, { job });
    assert.equal(await launch.reaches(), 'Failed');
    return launch.report.repair.failingRecord?.position;
  };
  assert.equal(await failureOf({ add: (_, number) => failOn(7)(number) }), 'record 7');
  assert.equal(await failureOf({ add: (_, number) => failOn(4900)(number) }), 'record 4900');
  assert.equal(await failureOf({ result: failOn(7) }), undefined);
});

test('a position that holds a secret is skipped as the status shows it, and stays hidden', (t) => {
  t.mock.method(console, 'error', () => {});
  const pending = [{ id: 'one', skip: { source: 'in', position: '[redacted] partition 0 offset 7' } }];
  const repairs = new Repairs({ pending, traceMs: 0 }, new Reporter('test', ['hidden-topic']));
  assert.equal(repairs.takeSkip({ source: 'in', position: 'hidden-topic partition 0 offset 6' }), false);
  assert.equal(repairs.takeSkip({ source: 'in', position: 'hidden-topic partition 0 offset 7' }), true);
  assert.match(repairs.done[0].message, /\[redacted\] partition 0 offset 7/);
});
