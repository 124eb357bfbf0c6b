// Whole jobs that are stopped between a checkpoint and its commit.
import assert from 'node:assert/strict';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { kafka } from '../../runtime/connectors/kafka/index.ts';
import { folderWith } from '../../test/folder-with.ts';
import { eventually, weir } from '../../test/weir-process.ts';
import { broker, until } from './broker.ts';
import { messages, range, reading } from './job.ts';

const JOB = join(import.meta.dirname, 'stalling.job.ts');
const TIMEOUT_MS = 3000;

async function scene(t, timeout: string) {
  const folder = folderWith(t);
  const [input, output] = [await broker.topic(), await broker.topic(2)];
  let sent = 0;
  const feed = async () => {
    await broker.send(input, messages(range(sent, sent + 100)));
    sent += 100;
  };
  const published = async () => {
    await using run = await reading(kafka.source({ brokers: broker.brokers, topic: output }));
    await run.all(sent);
  };
  return {
    feed,
    published,
    start(name: string, parallelism = 1) {
      const stall = join(folder, `${name}.stall`);
      const params = Object.entries({ brokers: broker.brokers, in: input, out: output, timeout, stall });
      const running = weir(t, folder, [
        ...['run', JOB, '--port=0', `--state-dir=${name}`, '--storage=storage'],
        ...['-D', 'spec.checkpoint.interval=200ms', '-D', `spec.parallelism=${parallelism}`],
        ...params.flatMap(([param, value]) => ['--param', `${param}=${value}`]),
      ]);
      return {
        running,
        /** Leaves one transaction checkpointed and not committed. */
        async stall() {
          writeFileSync(stall, '');
          await feed();
          const { pids, transaction } = await eventually(t, () => JSON.parse(readFileSync(stall, 'utf8')));
          return { pids: [running.pid, ...pids], transaction };
        },
        release: () => rmSync(stall),
        /** Kafka's refusal of the commit that was held back. */
        outcome: () => eventually(t, () => JSON.parse(readFileSync(`${stall}.outcome`, 'utf8'))),
        async stop() {
          running.kill('SIGTERM');
          const { exitCode, stdout, stderr } = await running;
          assert.equal(exitCode, 0, stderr);
          return stdout + stderr;
        },
      };
    },
    /** Until the marker behind a transaction's last batch can be read. */
    aborted: ({ offsets: [[partition, offset]] }) =>
      until(async () => {
        const ends = await broker.admin.fetchTopicOffsets(output).catch(() => []);
        return ends.some((end) => end.partition === partition && Number(end.high) > offset);
      }),
    async check() {
      const found = await broker.committedValues(output);
      for (const key of range(0, 7)) {
        const expected = range(0, sent).filter((n) => n % 7 === key);
        assert.deepEqual(
          found.filter(({ n }) => n % 7 === key),
          expected.map((n, index) => ({ n, seen: index + 1 })),
        );
      }
    },
  };
}

function signal(pids: number[], name: NodeJS.Signals) {
  for (const pid of pids) process.kill(pid, name);
}

describe('a job with a Kafka sink', () => {
  it("ends exactly once after the broker was down for longer than a transaction's timeout", async (t) => {
    const { start, feed, published, aborted, check } = await scene(t, `${TIMEOUT_MS}ms`);
    const job = start('only');
    await feed();
    await published();
    const { transaction } = await job.stall();
    await feed();
    await broker.restart(() => sleep(TIMEOUT_MS));
    await aborted(transaction);
    job.release();
    await feed();
    await published();
    assert.match(await job.stop(), /Kafka aborted transaction .* before its commit: writing its \d+ records/);
    await check();
  });

  for (const expires of [false, true]) {
    it(`publishes nothing twice when it wakes, replaced, with ${expires ? 'an expired' : 'an open'} transaction`, async (t) => {
      const { start, feed, published, aborted, check } = await scene(t, expires ? `${TIMEOUT_MS}ms` : '4min');
      const old = start('old');
      await feed();
      await published();
      const { pids, transaction } = await old.stall();
      await feed();
      signal(pids, 'SIGSTOP');
      let replacement: typeof old;
      try {
        await feed();
        if (expires) await aborted(transaction);
        replacement = start('new', 2);
        await published();
        old.release();
        // The worker first, before its coordinator can learn of the replacement and end it.
        signal(pids.splice(1, 1), 'SIGCONT');
        assert.equal(await old.outcome(), 'PRODUCER_FENCED');
      } finally {
        signal(pids, 'SIGCONT');
      }
      await feed();
      const { exitCode, stderr } = await old.running;
      assert.equal(exitCode, 1);
      assert.match(stderr, /Another deployment that uses the same storage has taken the job over/);
      await feed();
      await published();
      assert.equal(/Kafka aborted transaction/.test(await replacement.stop()), expires);
      await check();
    });
  }
});
