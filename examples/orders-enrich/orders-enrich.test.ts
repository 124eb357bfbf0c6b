import assert from 'node:assert/strict';
import { mkdtempDisposableSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import getPort from 'get-port';
import { eventually, statusWhere, weir } from '../../test/weir-process.ts';
import { progressAt } from './metrics.ts';
import { sizedScript } from './sized.ts';

const CUSTOMERS = 500;

/** The customers take a second to load, so the first orders come before theirs. */
async function start(t, kind) {
  const folder = mkdtempDisposableSync(join(tmpdir(), 'orders-enrich-'));
  const size = { customers: CUSTOMERS, customersPerSecond: CUSTOMERS, ordersPerSecond: 5000 };
  writeFileSync(join(folder.path, 'job.sql'), sizedScript(kind, size));
  const port = await getPort();
  const options = ['--state-dir', 'state', '--port', String(port), '-D', 'spec.checkpoint.interval=1s'];
  const run = weir(t, folder.path, ['run', 'job.sql', ...options]);
  return {
    state: join(folder.path, 'state'),
    progressWhere: (holds) =>
      eventually(t, async () => {
        const progress = await progressAt(port);
        assert.ok(holds(progress), JSON.stringify(progress));
        return progress;
      }),
    async [Symbol.asyncDispose]() {
      run.kill('SIGINT');
      await run;
      folder.remove();
    },
  };
}

const stateBounded = (status) => status.conditions?.find(({ type }) => type === 'StateBounded');

test('the regular join keeps every order, and says why', async (t) => {
  await using job = await start(t, 'regular');
  const status = await statusWhere(t, job.state, (status) => stateBounded(status)?.status === 'False');
  assert.match(stateBounded(status).message, /keeps every row of orders for ever.*FOR SYSTEM_TIME AS OF/);
  const { enriched } = await job.progressWhere(({ enriched }) => enriched > 10 * CUSTOMERS);
  await job.progressWhere(({ stateEntries }) => stateEntries >= CUSTOMERS + enriched);
});

test('the temporal join keeps only the customers, and loses no order while they load', async (t) => {
  await using job = await start(t, 'temporal');
  const first = await job.progressWhere(({ enriched, stateEntries }) => enriched > 0 && stateEntries === CUSTOMERS);
  const later = await job.progressWhere(({ enriched, orders }) => enriched > first.enriched && enriched === orders);
  assert.ok(later.deferred > 0);
  assert.equal(later.unmatched, 0);
  assert.deepEqual([later.stateEntries, later.stateBytes], [CUSTOMERS, first.stateBytes]);
  await statusWhere(t, job.state, (status) => stateBounded(status)?.status === 'True');
});
