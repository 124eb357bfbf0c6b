/** Whole jobs on real MinIO that meet a rival, or find their checkpoint damaged. */
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, type TestContext, test } from 'node:test';
import { Ledger } from '../runtime/checkpoint/ledger.ts';
import { readCheckpoint } from '../runtime/checkpoint/manifest.ts';
import { openStore } from '../runtime/storage/open-store.ts';
import { folderWith } from '../test/folder-with.ts';
import { assertExactlyOnce, makeOrders } from '../test/totals.ts';
import { committed, deliver, eventually, weir } from '../test/weir-process.ts';
import { useLocalBucket } from './services/minio.ts';

const minio = await useLocalBucket('weir', after);

const BATCH = 200;
const SUPERSEDED = /Another deployment that uses the same storage has taken the job over/;
const MANIFEST = `
apiVersion: weir.dev/v1alpha1
kind: StreamJob
metadata: { name: totals, namespace: shop }
spec:
  job: { path: job.ts, params: { in: in, out: out } }
  checkpoint: { interval: 200ms }
`;

/** One manifest, whose runs share the bucket, the input and the output, and nothing else. */
async function sharedJob(t: TestContext) {
  const code = readFileSync(new URL('../examples/totals.ts', import.meta.url));
  const folder = folderWith(t, { 'job.ts': code, 'job.yaml': MANIFEST });
  const url = `s3://weir/${randomUUID()}`;
  let sent = 0;
  const send = () => {
    deliver(join(folder, 'in'), `${String(sent).padStart(6, '0')}.jsonl`, makeOrders(sent, BATCH));
    sent += BATCH;
  };
  const results = () => committed(join(folder, 'out')).sort((a, b) => a.order - b.order);
  const assertWhole = () => assertExactlyOnce(makeOrders(0, sent), results());
  const start = (...more: string[]) => {
    const state = join(folder, randomUUID());
    const ended = weir(t, folder, ['run', 'job.yaml', '--state-dir', state, '--storage', url, '--port', '0', ...more]);
    const stop = async () => {
      ended.kill('SIGTERM');
      assert.equal((await ended).exitCode, 0, (await ended).stderr);
    };
    return { ended, stop };
  };
  send();
  const store = await openStore({ url: `${url}/shop/totals`, endpoint: minio.endpoint });
  return { store, send, start, results, assertWhole, untilWhole: () => eventually(t, assertWhole) };
}

async function assertStopsWith(ended, cause: RegExp) {
  const { exitCode, stderr } = await ended;
  assert.equal(exitCode, 1, stderr);
  assert.match(stderr, cause);
}

/** The process and all that descend from it. */
function treeOf(pid: number): number[] {
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g) ?? [];
  return [pid, ...children.map(Number).flatMap(treeOf)];
}

test('of two copies of one manifest that start together, one carries on and the other says why it does not', async (t) => {
  const job = await sharedJob(t);
  const feeder = setInterval(job.send, 250);
  t.after(() => clearInterval(feeder));
  const copies = [job.start(), job.start()];
  const loser = await Promise.race(copies.map((copy) => copy.ended.then(() => copy)));
  await assertStopsWith(loser.ended, SUPERSEDED);
  clearInterval(feeder);
  job.send();
  await job.untilWhole();
  await copies.find((copy) => copy !== loser).stop();
  job.assertWhole();
});

test('a frozen instance that wakes after its replacement has run publishes nothing, and says why', async (t) => {
  const job = await sharedJob(t);
  const old = job.start();
  await job.untilWhole();
  // It freezes with input in hand, and wakes to more.
  job.send();
  const frozen = treeOf(old.ended.pid);
  for (const pid of frozen) process.kill(pid, 'SIGSTOP');
  const replacement = job.start();
  try {
    job.send();
    await job.untilWhole();
    // By then the numbers that the old one would have used have been pruned, unless they fence.
    for (let round = 0; round < 6; round++) {
      job.send();
      await job.untilWhole();
    }
    job.send();
  } finally {
    // Children first, as a parent that is awake may end them.
    for (const pid of frozen.toReversed()) process.kill(pid, 'SIGCONT');
  }
  await assertStopsWith(old.ended, SUPERSEDED);
  await job.untilWhole();
  await replacement.stop();

  // It has deleted nothing that the replacement's checkpoint needs.
  const next = job.start();
  job.send();
  await job.untilWhole();
  await next.stop();
  job.assertWhole();
});

test('a damaged checkpoint stops the job by name, and the job carries on once it is put right', async (t) => {
  const job = await sharedJob(t);
  for (const strategy of ['incremental', 'changelog']) {
    const run = job.start('-D', `spec.checkpoint.strategy=${strategy}`);
    // A base is made before its checkpoint's barrier, so only the second round's is sure to hold something.
    for (let round = 0; round < 2; round++) {
      job.send();
      await job.untilWhole();
    }
    await run.stop();
  }
  const { store } = job;
  const manifest = (await new Ledger(store).read()).checkpoints.at(-1).key;
  const [{ bases, segments }] = (await readCheckpoint(store, manifest)).parts;
  const kinds = {
    'ledger record': async () => (await store.list('ledger/')).at(-1).key,
    manifest: () => manifest,
    segment: () => segments.at(-1).file.key,
    'RocksDB file': () => bases[0].files.find(({ name }) => name.endsWith('.sst')).key,
  };
  const harms = {
    'is cut short': (bytes: Buffer) => bytes.subarray(0, bytes.length >> 1),
    'has a flipped bit': (bytes: Buffer) => bytes.map((byte, index) => byte ^ Number(index === bytes.length >> 1)),
  };
  const before = job.results();
  job.send();
  for (const [kind, find] of Object.entries(kinds)) {
    for (const [how, harm] of Object.entries(harms)) {
      await t.test(`a ${kind} ${how}`, async () => {
        const key = await find();
        const original = await store.get(key);
        await store.put(key, harm(original));
        await assertStopsWith(job.start().ended, new RegExp(`${RegExp.escape(`${store.url}/${key}`)} is damaged`));
        assert.deepEqual(job.results(), before);
        await store.put(key, original);
      });
    }
  }
  const mended = job.start();
  await job.untilWhole();
  await mended.stop();
  job.assertWhole();
});
