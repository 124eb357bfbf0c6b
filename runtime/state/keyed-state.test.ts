import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { describe, test } from 'node:test';
import { StateSnapshots } from '../checkpoint/state-snapshots.ts';
import { defineJob } from '../sdk/index.ts';
import { testJob } from '../sdk/testing.ts';

const connector = { kind: 'replaced', open: assert.fail };

/** Each record is `[key, name of an action, argument]`, and the job emits whatever the action returns. */
function jobWith(setup) {
  return defineJob((job) =>
    job
      .source('in', connector)
      .keyBy(([key]) => key)
      .process('step', (state) => {
        const actions = setup(state);
        return {
          onRecord: ([, action, argument], ctx) => ctx.emit({ result: actions[action](argument, ctx) }),
          onTimer: (time, ctx) => ctx.emit({ result: [ctx.key, ctx.timeDomain, time, ctx.timestamp] }),
        };
      })
      .sink('out', connector),
  );
}

async function act(run, action, argument = undefined, key = 'k') {
  await run.send('in', [[key, action, argument]]);
  return run.output('out').at(-1).result;
}

const valueJob = (options) =>
  jobWith((state) => {
    const value = state.value('v', options);
    return { set: (content) => value.update(content), get: () => value.value() };
  });

for (const tuning of [{ backend: 'rocksdb', cache: '2Ki' }, { backend: 'hashmap' }]) {
  describe(`TTL with ${tuning.backend}`, () => {
    test('a value expires when its time is up, across a restore, and reading does not renew it', async () => {
      await using run = await testJob(valueJob({ ttl: '10s' }), tuning);
      await act(run, 'set', 'a');
      await run.setTime(9999);
      await run.restore();
      assert.equal(await act(run, 'get'), 'a');
      await run.setTime(10_000);
      assert.equal(await act(run, 'get'), undefined);
    });

    test('refresh on read renews it', async () => {
      await using run = await testJob(valueJob({ ttl: { time: '10s', refresh: 'read' } }), tuning);
      await act(run, 'set', { n: 1 });
      for (const time of [9000, 18_000, 27_000]) {
        await run.setTime(time);
        assert.deepEqual(await act(run, 'get'), { n: 1 });
      }
      await run.advanceTime('10s');
      assert.equal(await act(run, 'get'), undefined);
    });

    test('untilCleanedUp shows an expired value until a read removes it', async () => {
      await using run = await testJob(valueJob({ ttl: { time: '10s', visibility: 'untilCleanedUp' } }), tuning);
      await act(run, 'set', 'a');
      // The sweep at this time is the last for a quarter of the TTL.
      await run.setTime(9999);
      await run.setTime(10_000);
      assert.deepEqual([await act(run, 'get'), await act(run, 'get')], ['a', undefined]);
    });

    test('list elements and map entries expire one by one', async () => {
      const job = jobWith((state) => {
        const [list, map] = [state.list('l', { ttl: 100 }), state.map('m', { ttl: 100 })];
        return {
          add: (item) => [list.add(item), map.put(item, item)],
          get: () => [list.get(), [...map.keys()], map.isEmpty()],
        };
      });
      await using run = await testJob(job, tuning);
      await act(run, 'add', 'old');
      await run.setTime(60);
      await act(run, 'add', 'new');
      await run.setTime(100);
      assert.deepEqual(await act(run, 'get'), [['new'], ['new'], false]);
      await run.setTime(160);
      assert.deepEqual(await act(run, 'get'), [[], [], true]);
      await act(run, 'add', 'again');
      assert.deepEqual(await act(run, 'get'), [['again'], ['again'], false]);
    });

    test('values from before a TTL was set expire a TTL later, and removing the TTL keeps the rest', async () => {
      await using run = await testJob(valueJob(), tuning);
      await act(run, 'set', 'a');
      await run.setTime(1000);
      await run.restore({ job: valueJob({ ttl: 100 }) });
      await run.setTime(1099);
      await act(run, 'set', 'b', 'other');
      assert.equal(await act(run, 'get'), 'a');
      await run.setTime(1100);
      assert.equal(await act(run, 'get'), undefined);
      await run.restore({ job: valueJob() });
      await run.setTime(5000);
      assert.equal(await act(run, 'get', undefined, 'other'), 'b');
    });

    test('under churn with no reads the checkpoint levels off, and it empties when the churn ends', async (t) => {
      const bases = t.mock.method(StateSnapshots.prototype, 'makeBaseIfDue').mock;
      await using run = await testJob(valueJob({ ttl: '3s' }), tuning);
      const sizes = [];
      for (let second = 0; second < 30; second++) {
        await run.send(
          'in',
          Array.from({ length: 100 }, (_, i) => [`${second}/${i}`, 'set', randomBytes(1000)]),
        );
        await run.advanceTime('1s');
        sizes.push((await run.checkpoint()).fullBytes);
        // A base takes far less than the second that has just been skipped.
        await bases.calls.at(-1).result;
      }
      assert.ok(Math.max(...sizes) < 1_500_000, `3 MB were written and 0.3 MB are live: ${sizes}`);
      await run.advanceTime('1min');
      for (let tries = 0; (await run.checkpoint()).fullBytes > 30_000; tries++) assert.ok(tries < 2000);
    });
  });
}

describe('changed shapes', () => {
  test('values are migrated from the version that stored them, after any number of upgrades', async () => {
    await using run = await testJob(valueJob());
    await act(run, 'set', 5, 'old');
    const migrate = (stored, { version }) => ({ stored, version });
    await run.restore({ job: valueJob({ version: 1, migrate }) });
    await act(run, 'set', 6, 'newer');
    await run.restore({ job: valueJob({ version: 2, migrate }), parallelism: 2 });
    assert.deepEqual(await act(run, 'get', undefined, 'old'), { stored: 5, version: 0 });
    assert.deepEqual(await act(run, 'get', undefined, 'newer'), { stored: 6, version: 1 });
    await assert.rejects(
      run.restore({ job: valueJob({ version: 2 }) }),
      /"v" of step "step" may hold values of version 0/,
    );
    await assert.rejects(run.restore({ job: valueJob({ version: 1, migrate }) }), /newer than the job's version 1/);
  });

  for (const backend of ['rocksdb', 'hashmap']) {
    test(`a changed kind needs migrate, which then gets all of a key's state (${backend})`, async () => {
      const listJob = (options) =>
        jobWith((state) => {
          const list = state.list('v', options);
          return { get: () => list.get() };
        });
      const mapJob = jobWith((state) => {
        const map = state.map('v', { migrate: (list) => new Map(list.entries()) });
        return { get: () => [...map.entries()] };
      });
      const long = 'k'.repeat(3000);
      await using run = await testJob(valueJob(), { backend });
      await act(run, 'set', 'a', long);
      await assert.rejects(
        run.restore({ job: listJob() }),
        /"v" of step "step" was stored as value state and is now list/,
      );
      await run.restore({ job: listJob({ migrate: (value, { kind }) => [value, kind] }) });
      await run.crash();
      assert.deepEqual(await act(run, 'get', undefined, long), ['a', 'value']);
      await run.restore({ job: mapJob, parallelism: 3 });
      assert.deepEqual(await act(run, 'get', undefined, long), [
        [0, 'a'],
        [1, 'value'],
      ]);
    });
  }

  test('dropped state does not come back with its name', async () => {
    await using run = await testJob(valueJob(), { checkpoint: { strategy: 'incremental' } });
    await act(run, 'set', 'a');
    await run.checkpoint();
    await run.restore({ job: jobWith(() => ({})), dropState: ['step'] });
    await run.restore({ job: valueJob() });
    assert.equal(await act(run, 'get'), undefined);
  });
});

describe('classes', () => {
  class Money {
    constructor(cents) {
      this.cents = cents;
    }
  }
  const moneyJob = (options) =>
    jobWith((state) => {
      const value = state.value('price', options);
      return { set: (cents) => value.update(new Money(cents)), get: () => value.value() };
    });

  test('are refused at the first write, with step, key and state', async () => {
    await using run = await testJob(moneyJob());
    await assert.rejects(
      act(run, 'set', 5),
      /step "step", key 'k': state "price": an instance of Money is not plain data/,
    );
  });

  test('come back as themselves with a codec', async () => {
    await using run = await testJob(
      moneyJob({ codec: { encode: ({ cents }) => cents, decode: (cents) => new Money(cents) } }),
    );
    await act(run, 'set', 5);
    await run.restore({ backend: 'hashmap' });
    assert.deepEqual(await act(run, 'get'), new Money(5));
  });
});

describe('timers', () => {
  const job = jobWith(() => ({
    set: (time, ctx) => ctx.timers.onProcessingTime(time),
    remove: (time, ctx) => ctx.timers.deleteProcessingTime(time),
  }));
  const fired = (run) => run.output('out').flatMap(({ result }) => (result ? [result] : []));

  test('processing-time timers fire once, without a timestamp, for the key as it was given', async () => {
    await using run = await testJob(job);
    await run.send('in', [
      [7n, 'set', 20],
      [7n, 'set', 20],
      ['b', 'set', 10],
      ['b', 'set', 15],
      ['b', 'remove', 15],
    ]);
    await run.restore();
    await run.setTime(19);
    assert.deepEqual(fired(run), [['b', 'processing', 10, undefined]]);
    await run.setTime(20);
    assert.deepEqual(fired(run).slice(1), [[7n, 'processing', 20, undefined]]);
  });

  test('far more timers than fit in memory fire in order, also when many share a time', async () => {
    await using run = await testJob(job, { cache: '16Ki', timersInMemory: 64 });
    const times = Array.from({ length: 6000 }, (_, i) => (i % 2 ? 500 : 1 + ((i * 7919) % 1000)));
    await run.send(
      'in',
      times.map((time, key) => [key, 'set', time]),
    );
    await run.setTime(499);
    await run.restore();
    await run.setTime(1000);
    assert.deepEqual(
      fired(run).map(([, , time]) => time),
      times.toSorted((a, b) => a - b),
    );
    assert.equal(new Set(fired(run).map(([key]) => key)).size, times.length);
  });
});

test('a misspelt option, and state outside a handler, are errors', async () => {
  await assert.rejects(testJob(valueJob({ tll: '1d' })), /state "v": there is no option "tll"/);
  await assert.rejects(testJob(valueJob({ ttl: 'a week' })), /state "v": ttl: "a week" is not a duration/);
  await assert.rejects(testJob(jobWith((state) => state.value('v').value())), /only inside onRecord and onTimer/);
  await using run = await testJob(jobWith((state) => ({ late: () => state.value('late') })));
  await assert.rejects(act(run, 'late'), /must be declared when the step is set up/);
});
