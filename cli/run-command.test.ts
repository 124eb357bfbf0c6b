import assert from 'node:assert/strict';
import { existsSync, globSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { conditionOf } from '../api/status.ts';
import { folderWith } from '../test/folder-with.ts';
import { manifest } from '../test/manifests.ts';
import { assertExactlyOnce, makeOrders, withCurrency } from '../test/totals.ts';
import { committed, deliver, eventually, jsonLines, statusWhere, weir } from '../test/weir-process.ts';

const FOLLOWING = readFileSync(new URL('../examples/totals.ts', import.meta.url), 'utf8');
const BOUNDED = FOLLOWING.replace('follow: true', 'follow: false');
const OPTIONS = '--state-dir state --port 0 --param in=in --param out=out -D spec.checkpoint.interval=200ms'.split(' ');
const BATCH = 200;

function project(t, files) {
  const folder = folderWith(t, { 'in/0.jsonl': jsonLines(makeOrders(0, BATCH)), ...files });
  let sent = BATCH;
  const results = () => committed(join(folder, 'out')).sort((a, b) => a.order - b.order);
  return {
    folder,
    results,
    run: (...args) => weir(t, folder, ['run', ...args, ...OPTIONS]),
    status: async () => JSON.parse((await weir(t, folder, ['status', '--state-dir', 'state', '--json'])).stdout).status,
    until: (holds) => statusWhere(t, join(folder, 'state'), holds),
    caughtUp: () => eventually(t, () => assertExactlyOnce(makeOrders(0, sent), results())),
    send() {
      deliver(join(folder, 'in'), `${sent}.jsonl`, makeOrders(sent, BATCH));
      sent += BATCH;
    },
  };
}

const isReady = (status) => conditionOf(status, 'Ready').status === 'True';

test('a bounded job finishes once, away from its own storage and without saving its secrets', async (t) => {
  const job = { path: 'job.ts', params: { password: { secretKeyRef: { name: 'db', key: 'password' } } } };
  const yaml = JSON.stringify(manifest({ job, storage: { url: 'file:///dev/null/production' } }));
  const { folder, run, results, status } = project(t, { 'job.ts': BOUNDED, 'job.yaml': yaml });
  for (const notice of [/spec\.storage is set aside/, /already finished/]) {
    const { exitCode, stderr } = await run('job.yaml', '--param', 'password=hunter2');
    assert.equal(exitCode, 0, stderr);
    assert.match(stderr, notice);
    assertExactlyOnce(makeOrders(0, BATCH), results());
  }
  assert.equal((await status()).phase, 'Finished');
  const saved = globSync(join(folder, 'state/**')).filter((path) => statSync(path).isFile());
  assert.ok(saved.length > 0 && saved.every((path) => !readFileSync(path).includes('hunter2')));
});

test('an error that repeats ends the run, and the status says why', async (t) => {
  const { run, status } = project(t, {
    'job.ts': BOUNDED.replace('total.update(sum);', "throw new Error('no luck');"),
  });
  const { exitCode, stderr } = await run('job.ts');
  assert.equal(exitCode, 1, stderr);
  assert.equal(stderr.match(/no luck/g).length, 1, stderr);
  const ended = await status();
  assert.equal(ended.phase, 'Failed');
  assert.match(conditionOf(ended, 'Ready').message, /no luck/);
});

test('a job carries on after SIGINT and after SIGKILL, from another file and at another parallelism', async (t) => {
  const { folder, run, until, status, send, caughtUp } = project(t, { 'v1.ts': FOLLOWING, 'v2.ts': FOLLOWING });
  const interrupted = run('v1.ts');
  await caughtUp();
  const rival = await run('v1.ts');
  assert.match(rival.stderr, /Another weir run is using/);
  assert.equal(rival.exitCode, 2);
  interrupted.kill('SIGINT');
  interrupted.kill('SIGTERM');
  assert.equal((await interrupted).exitCode, 0);
  const stopped = await status();
  assert.equal(stopped.phase, 'Suspended');
  assert.ok(stopped.lastSavepoint.path);

  send();
  const killed = run('v2.ts', '-p', '2');
  await until((now) => isReady(now) && now.workers.length === 2);
  killed.kill('SIGKILL');
  // Its output closes only when every process that inherited it has gone.
  assert.equal((await killed).timedOut, false);
  assert.equal(conditionOf(await status(), 'Ready').reason, 'Killed');

  rmSync(join(folder, 'state/volumes'), { recursive: true });
  send();
  const last = run('v1.ts');
  await caughtUp();
  last.kill('SIGTERM');
  assert.equal((await last).exitCode, 0);
  assert.deepEqual(globSync('state/.weir-deployments/*', { cwd: folder }), []);
});

test('--watch upgrades on a save, a bad save leaves the job running, and one that fails later is rolled back', async (t) => {
  const { folder, run, until, send, caughtUp, results } = project(t, { 'job.ts': FOLLOWING });
  const watching = run('job.ts', '--watch');
  let log = '';
  watching.stderr.on('data', (chunk) => {
    log += chunk;
  });
  const { deployment } = await until(isReady);
  for (const [code, cause] of [
    ['const = 1;', /job\.ts:1:7/],
    [FOLLOWING.replace("process('totals'", "process('renamed'"), /totals/],
  ]) {
    writeFileSync(join(folder, 'job.ts'), code);
    const blocked = await until((status) => cause.test(conditionOf(status, 'UpgradeBlocked').message));
    assert.deepEqual([blocked.phase, blocked.deployment.id], ['Running', deployment.id]);
    send();
    await caughtUp();
  }

  writeFileSync(join(folder, 'job.ts'), withCurrency(FOLLOWING));
  const { lastUpgrade } = await until((status) => status.lastUpgrade.outcome === 'Succeeded');
  assert.deepEqual([lastUpgrade.method, lastUpgrade.restoredFrom], ['RestoreAhead', 'savepoint']);
  assert.ok(lastUpgrade.gapMs >= 0);
  send();
  await caughtUp();
  assert.equal(results().at(-1).currency, 'EUR');

  writeFileSync(join(folder, 'job.ts'), FOLLOWING.replace('total.update(sum);', "throw new Error('no luck');"));
  await until((status) => status.lastUpgrade.fromRevision === lastUpgrade.toRevision && isReady(status));
  send();
  const rolledBack = await until((status) => status.lastUpgrade.outcome === 'RolledBack');
  assert.deepEqual([rolledBack.phase, isReady(rolledBack)], ['Running', false]);
  assert.match(conditionOf(rolledBack, 'UpgradeBlocked').message, /no luck/);
  await caughtUp();
  assert.equal(results().at(-1).currency, 'EUR');
  assert.equal((await fetch(/http:\S+\/metrics/.exec(log)[0])).status, 200);
  watching.kill('SIGINT');
  assert.equal((await watching).exitCode, 0);
});

test('a failed job is retried unedited, is scaled down when idle, and keeps its newest scheduled savepoints', async (t) => {
  const guard =
    "if (!process.getBuiltinModule('fs').existsSync('cured')) throw new Error('no luck'); total.update(sum);";
  const { folder, run, until, caughtUp } = project(t, { 'job.ts': FOLLOWING.replace('total.update(sum);', guard) });
  const policy = [
    'restart.strategy=none',
    'savepoints={interval: 1s, retain: {count: 1}}',
    'autoscale={max: 2, stabilisation: 1s}',
  ];
  const watching = run('job.ts', '--watch', '-p', '2', ...policy.flatMap((field) => ['-D', `spec.${field}`]));
  assert.match((await until(({ phase }) => phase === 'Failed')).problem.message, /no luck/);
  writeFileSync(join(folder, 'cured'), '');
  assert.equal((await weir(t, folder, ['retry', '--state-dir', 'state'])).exitCode, 0);
  await caughtUp();

  const [first] = (await until(({ savepoints }) => savepoints.kept.length > 0)).savepoints.kept;
  await until(
    ({ lastUpgrade, parallelism }) =>
      lastUpgrade.purpose === 'Rescale' && lastUpgrade.outcome === 'Succeeded' && parallelism === 1,
  );
  await until(({ savepoints }) => savepoints.kept[0].time > first.time);
  watching.kill('SIGINT');
  assert.equal((await watching).exitCode, 0);
  assert.equal(existsSync(new URL(first.path)), false);
  await caughtUp();
});

test('a job whose volume is wiped while it runs carries on', async (t) => {
  const job = project(t, { 'job.ts': FOLLOWING });
  const running = job.run('job.ts', '-D', 'spec.restart.initialDelay=10ms');
  await job.caughtUp();
  rmSync(join(job.folder, 'state/volumes'), { recursive: true, maxRetries: 10 });
  job.send();
  await job.caughtUp();
  running.kill('SIGTERM');
  assert.equal((await running).exitCode, 0);
});
