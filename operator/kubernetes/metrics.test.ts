import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { test } from 'node:test';
import { operatorPort } from './http-port.ts';

test("the operator serves its own metrics, and its jobs' while it leads", async (t) => {
  const status = { phase: 'Running', conditions: [], lastUpgrade: { outcome: 'Succeeded', gapMs: 250 } };
  const operator = { counts: { passes: 7, failures: 1, ms: 500 }, jobs: () => undefined };
  const server = createServer(operatorPort(operator)).listen(0, '127.0.0.1');
  t.after(() => server.close());
  await once(server, 'listening');
  const scrape = async () => (await fetch(`http://127.0.0.1:${server.address().port}/metrics`)).text();

  assert.match(await scrape(), /^weir_operator_leader 0$/m);
  assert.doesNotMatch(await scrape(), /weir_job_/);
  operator.jobs = () => [{ metadata: { namespace: 'shop', name: 'totals' }, status }];
  const metrics = await scrape();
  assert.match(metrics, /^weir_operator_passes_total 7$/m);
  assert.match(metrics, /^weir_job_last_upgrade_gap_seconds\{namespace="shop",streamjob="totals"\} 0.25$/m);
});
