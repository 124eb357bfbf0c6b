import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadJobModule } from '../runtime/code/load.ts';
import { testJob } from '../runtime/sdk/testing.ts';

const change = (table, lsn, after = {}) => ({ table, id: 1, lsn, after });

test('repeated and overtaken changes are dropped, through a crash, until the TTL has passed', async () => {
  const job = await loadJobModule(`${import.meta.dirname}/cdc-dedup.ts`);
  await using run = await testJob(job, { params: { in: 'in', out: 'out' } });
  const changes = [change('users', 1), change('orders', 2), change('users', 3, null)];
  await run.send('changes', changes);
  await run.checkpoint();
  await run.crash({ parallelism: 2 });
  await run.advanceTime('23h');
  await run.send('changes', changes);
  assert.deepEqual(run.output('out'), changes);
  assert.equal(run.metric('dedup', 'dropped'), 3);

  await run.advanceTime('1h');
  await run.send('changes', [changes[0]]);
  assert.deepEqual(run.output('out'), [...changes, changes[0]]);
});
