import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import getPort from 'get-port';
import { JOB_PATHS } from '../api/job-control.ts';
import { folderWith } from '../test/folder-with.ts';
import { deliver, eventually, statusWhere, weir } from '../test/weir-process.ts';

const JOB = `
import { defineJob, files } from 'weir';
export default defineJob((job) => {
  job
    .source('orders', files.source({ path: 'in', follow: true }))
    .keyBy((order) => order.customer)
    .process('totals', (state) => {
      const total = state.value('total');
      return {
        onRecord(order, ctx) {
          if (order.poison) throw new Error('no luck');
          total.update((total.value() ?? 0) + 1);
          ctx.emit(order);
        },
      };
    })
    .sink('out', files.sink({ path: 'out' }));
});`;

const MANIFEST = `
apiVersion: weir.dev/v1alpha1
kind: StreamJob
metadata: { name: totals }
spec:
  job:
    path: job.ts
    params: { password: { secretKeyRef: { name: login, key: password } } }
  checkpoint: { interval: 500ms }
  restart: { strategy: fixed-delay, attempts: 100, delay: 1h }
  alerts: { restartLoop: { threshold: 1 } }`;

test('diagnostics show the graph, state, keys and a timeline that outlives the run, and the doctor a failure', async (t) => {
  const cwd = folderWith(t, { 'job.ts': JOB, 'job.yaml': MANIFEST });
  const port = String(await getPort({ host: '127.0.0.1' }));
  const start = (...args) =>
    weir(t, cwd, ['run', 'job.yaml', '--state-dir', 'state', '--port', port, '--param', 'password=hunter2', ...args]);
  const doctor = (...args) => weir(t, cwd, ['doctor', '--state-dir', 'state', ...args]);
  const diagnosticsWhere = (holds) =>
    eventually(t, async () => {
      const diagnostics = await (await fetch(`http://127.0.0.1:${port}${JOB_PATHS.diagnostics}`)).json();
      assert.ok(holds(diagnostics), JSON.stringify(diagnostics));
      return diagnostics;
    });
  deliver(
    join(cwd, 'in'),
    '1.jsonl',
    ['hunter2', 'hunter2', 'hunter2', 'ann'].map((customer) => ({ customer })),
  );

  const first = start();
  const { graph, states, checkpoints } = await diagnosticsWhere(
    ({ samples, checkpoints }) => samples.at(-1).recordsWritten === 4 && checkpoints.completed > 0,
  );
  assert.deepEqual(
    graph.nodes.map(({ id, task, records }) => [id, task, records]),
    [
      ['orders', 'orders', 4],
      ['totals', 'totals', 4],
      ['out', 'totals', 4],
    ],
  );
  assert.deepEqual(
    graph.edges.map(({ routing }) => routing),
    ['keyed', 'forward'],
  );
  assert.deepEqual(
    graph.nodes[1].hotKeys.map(({ key }) => key),
    ["'[redacted]'", "'ann'"],
  );
  assert.equal(states.find(({ name }) => name === 'total').entries, 2);
  assert.equal(Object.keys(checkpoints.history[0].phases).length, 6);
  first.kill('SIGTERM');
  await first;
  const stopped = await doctor();
  assert.deepEqual([stopped.exitCode, stopped.stdout], [2, '']);
  assert.match(stopped.stderr, /No weir run is using/);

  const second = start('-p', '2');
  await diagnosticsWhere(({ states }) => states.find(({ name }) => name === 'total').entries === 2);
  deliver(join(cwd, 'in'), '2.jsonl', [{ customer: 'ann', poison: true }]);
  const { timeline, exceptions } = await diagnosticsWhere(({ timeline }) => timeline.at(-1).type === 'Restarted');
  assert.deepEqual(
    timeline.map(({ type }) => type),
    ['Started', 'Stopped', 'Rescaled', 'Restarted'],
  );
  assert.match(exceptions[0].message, /no luck/);
  await statusWhere(t, join(cwd, 'state'), ({ alerts }) => alerts[0].name === 'RestartLoop');
  const { findings, alerts } = JSON.parse((await doctor('--json')).stdout);
  assert.deepEqual([findings[0].cause, alerts[0].name], ['Failing', 'RestartLoop']);
  assert.match((await doctor()).stdout, /Root cause: The job fails with WorkerFailed: .*no luck/);
  second.kill('SIGTERM');
  await second;
});
