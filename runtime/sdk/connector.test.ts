import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { folderWith } from '../../test/folder-with.ts';
import { committed, weir } from '../../test/weir-process.ts';

/** Each split counts to 20,000 in steps of its own size. Split i belongs to worker i modulo the parallelism. */
const SOURCE = `
const counters = (steps) => ({
  kind: 'counters',
  async open({ restored, workerIndex, parallelism }) {
    const mine = steps.filter((_, i) => i % parallelism === workerIndex);
    const next = new Map(mine.map((step) => [step, restored?.get(String(step)) ?? 0]));
    return {
      async read(paused) {
        await new Promise((resolve) => setTimeout(resolve, 1));
        const open = [...next].filter(([, from]) => from < 20000);
        if (open.length === 0) return undefined;
        return open.filter(([step]) => !paused.has(String(step))).map(([step, from]) => {
          const records = Array.from({ length: 50 }, (_, i) => from + i * step);
          next.set(step, from + 50 * step);
          const position = next.get(step);
          return { split: String(step), records, position, status: position < 20000 ? 'behind' : 'finished' };
        });
      },
    };
  },
});`;

const lead = (sources, time) => `import { defineJob, files } from 'weir';
${SOURCE}
export default defineJob((job) => {
  const [first, ...rest] = ${JSON.stringify(sources)}.map((steps) =>
    job.source('in ' + steps, counters(steps), { eventTime: (n) => n, ...${JSON.stringify(time)} }));
  first.union(...rest).keyBy(() => 'all').process('lead', () => {
    let most = 0;
    return {
      onRecord(n, ctx) {
        most = Math.max(most, n - Math.max(ctx.watermark, 0));
        ctx.timers.onEventTime(1e9);
      },
      onTimer: (_, ctx) => ctx.emit(most),
    };
  }).sink('out', files.sink({ path: 'out' }));
});`;

test('maxDrift keeps a quick split, source or worker near the slowest', async (t) => {
  const leadOf = async (sources, time, parallelism) => {
    const folder = folderWith(t, { 'job.ts': lead(sources, time) });
    const { exitCode, stderr } = await weir(t, folder, ['run', 'job.ts', '-p', String(parallelism), '--port', '0']);
    assert.equal(exitCode, 0, stderr);
    return committed(join(folder, 'out'))[0];
  };
  assert.ok((await leadOf([[1, 10]], {}, 1)) > 15_000);
  assert.ok((await leadOf([[1, 10]], { maxDrift: 1000 }, 1)) < 2500);
  assert.ok((await leadOf([[1], [10]], { maxDrift: 1000 }, 1)) < 2500);
  assert.ok((await leadOf([[1, 10]], { maxDrift: 3000 }, 2)) < 8000);
});

test("a job's own transactional sink gets each result once, though its worker dies before a commit", async (t) => {
  const job = `import { defineJob } from 'weir';
import { existsSync, renameSync, writeFileSync } from 'node:fs';
${SOURCE}
const commit = async (name) => existsSync('.' + name) && renameSync('.' + name, name);
const sink = {
  kind: 'own',
  async recover({ pending }) {
    for (const { transaction } of pending) await commit(transaction);
  },
  async open({ epoch, workerIndex }) {
    let lines = [];
    let count = 0;
    return {
      write: (record) => void lines.push(record + '\\n'),
      async prepare() {
        const name = ['part', epoch, workerIndex, count++].join('-');
        writeFileSync('.' + name, lines.splice(0).join(''));
        return { transaction: name };
      },
      async commit(name) {
        if (name === 'part-1-0-1') process.kill(process.pid, 'SIGKILL');
        await commit(name);
      },
    };
  },
};
export default defineJob((job) => job.source('in', counters([1])).sink('out', sink));`;
  const folder = folderWith(t, { 'job.ts': job });
  const { exitCode, stderr } = await weir(t, folder, [
    'run',
    'job.ts',
    '-D',
    'spec.checkpoint.interval=20ms',
    '--port',
    '0',
  ]);
  assert.equal(exitCode, 0, stderr);
  assert.match(stderr, /worker 0 was killed by SIGKILL/);
  const parts = readdirSync(folder).filter((name) => name.startsWith('part-'));
  const numbers = parts.flatMap((name) => readFileSync(join(folder, name), 'utf8').match(/.+/g) ?? []).map(Number);
  assert.ok(parts.includes('part-1-0-1'));
  assert.deepEqual(
    numbers.sort((a, b) => a - b),
    Array.from({ length: 20_000 }, (_, i) => i),
  );
});

for (const [source, sink, cause] of [
  ['print()', 'print()', /source "in": its connector is no source/],
  ['NONE', 'NONE', /sink "out": its connector is no sink/],
]) {
  test(`a source and a sink that are mixed up give ${cause}`, async (t) => {
    const job = `import { datagen, defineJob, print } from 'weir';
const NONE = datagen({ count: 0, generate: String });
export default defineJob((job) => job.source('in', ${source}).sink('out', ${sink}));`;
    const args = ['run', 'job.ts', '--port', '0', '-D', 'spec.restart.strategy=none'];
    assert.match((await weir(t, folderWith(t, { 'job.ts': job }), args)).stderr, cause);
  });
}
