import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { folderWith } from '../../test/folder-with.ts';
import { BATCH, JOB, startRun, until } from '../../test/rest-run.ts';
import { assertExactlyOnce, CUSTOMERS, makeOrders, withCurrency } from '../../test/totals.ts';
import { committed, statusWhere, weir } from '../../test/weir-process.ts';

test('a script follows a job through an upgrade, a savepoint and a stop', async (t) => {
  const folder = folderWith(t, { 'job.ts': JOB });
  const { url, id, job, call, get, outcome, ended } = await startRun(folder, t.signal, '--watch');
  const status = (holds) => statusWhere(t, join(folder, 'state'), holds);
  await until(() => committed(join(folder, 'out')).length === BATCH);

  await t.test('bad requests are refused with their cause, and change nothing', async () => {
    for (const [path, body, cause] of [
      ['stop', { 'target-directory': '/tmp' }, /Unknown field "target-directory": this takes targetDirectory/],
      ['stop', { drain: 'yes' }, /drain must be true or false/],
      ['stop', { targetDirectory: 'hdfs://x/y' }, /hdfs:\/\/ is not supported/],
      ['stop', { targetDirectory: join(folder, 'job.ts') }, /is a file/],
      ['savepoints', { 'target-directory': 'x', triggerId: '../x' }, /triggerId must be 32 hex digits/],
      ['savepoints', 'no object', /JSON/],
    ]) {
      const reply = await call('POST', `${job}/${path}`, body);
      assert.equal(reply.status, 400);
      assert.match(reply.body.errors[0], cause);
    }
    assert.equal((await call('GET', `${job}/savepoints/${'0'.repeat(32)}`)).status, 404);
    assert.equal((await fetch(`${url}${job}/stop`, { method: 'POST' })).status, 401);
    assert.equal((await fetch(`${url}/jobs`, { headers: { origin: 'http://other.example' } })).status, 403);
    assert.equal((await call('GET', '/weir/v1/report')).status, 404);
    assert.deepEqual(await get(`/v1${job}/status`), { status: 'RUNNING' });
  });

  await t.test('a savepoint is taken once for each trigger id, and is known after an upgrade', async () => {
    const request = { 'target-directory': `file:${folder}/saved`, triggerId: 'a'.repeat(32) };
    await call('POST', `${job}/savepoints`, request);
    const { location } = await outcome(request.triggerId);
    assert.ok(location.startsWith(`${folder}/saved/savepoint-${id.slice(0, 6)}-`), location);
    writeFileSync(join(folder, 'job.ts'), withCurrency(JOB));
    await status(({ lastUpgrade }) => lastUpgrade?.outcome === 'Succeeded');
    assert.equal((await call('POST', `${job}/savepoints`, request)).status, 202);
    assert.deepEqual(await outcome(request.triggerId), { location });
  });

  await t.test('under --watch a stop suspends the job until the next edit', async () => {
    const { body } = await call('POST', `${job}/stop`, { targetDirectory: join(folder, 'stopped') });
    assert.equal((await call('POST', `${job}/stop`, {})).status, 409);
    const { location } = await outcome(body['request-id']);
    assert.deepEqual(await get('/jobs'), { jobs: [{ id, status: 'FINISHED' }] });
    const dump = await weir(t, folder, ['state', 'dump', location, '--uid', 'totals', '--state', 'total']);
    assert.equal(dump.stdout.split('\n').length, CUSTOMERS, dump.stderr);
    await status(({ phase }) => phase === 'Suspended');
    writeFileSync(join(folder, 'job.ts'), JOB);
    await status(({ phase, userStop }) => phase === 'Running' && !userStop);
  });
  ended.kill('SIGTERM');
  assert.equal((await ended).exitCode, 0);
  assertExactlyOnce(
    makeOrders(0, BATCH),
    committed(join(folder, 'out')).sort((a, b) => a.order - b.order),
  );
});

for (const [drain, phase] of [
  [false, 'Suspended'],
  [true, 'Finished'],
]) {
  test(`a stop ${drain ? 'with' : 'without'} drain ends weir run once its outcome has been fetched`, async (t) => {
    const folder = folderWith(t, { 'job.ts': JOB });
    const { job, call, outcome, ended } = await startRun(folder, t.signal);
    const { location } = await outcome((await call('POST', `${job}/stop`, { drain })).body['request-id']);
    const { exitCode, stderr } = await ended;
    assert.equal(exitCode, 0, stderr);
    const { status } = JSON.parse(readFileSync(join(folder, 'state/streamjob.json'), 'utf8'));
    assert.deepEqual([status.phase, status.lastSavepoint.path], [phase, location]);
  });
}
