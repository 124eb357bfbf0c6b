import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadJobModule } from '../runtime/code/load.ts';
import { testJob } from '../runtime/sdk/testing.ts';

const messages = (rows) => Object.entries(rows).map(([key, value]) => ({ key, value }));

/** What is left of the output topic after compaction. */
function viewOf(run) {
  const view = {};
  for (const { kind, value } of run.events('out')) {
    if (kind === '-D') delete view[value.id];
    else view[value.id] = `${value.amount} ${value.region}`;
  }
  return view;
}

test('the view follows changes to both tables, through a crash and a rescale', async () => {
  const job = await loadJobModule(`${import.meta.dirname}/materialised-view.ts`);
  await using run = await testJob(job, { params: { brokers: 'localhost:9092' }, parallelism: 2 });
  await run.send('orders', messages({ o1: { customer: 'ada', amount: 5 }, o2: { customer: 'bo', amount: 7 } }));
  await run.send('customers', messages({ ada: { region: 'north' } }));
  assert.deepEqual(viewOf(run), { o1: '5 north', o2: '7 null' });

  await run.checkpoint();
  await run.send('customers', messages({ ada: { region: 'south' }, bo: { region: 'west' } }));
  await run.crash({ parallelism: 3 });
  assert.deepEqual(viewOf(run), { o1: '5 south', o2: '7 west' });

  await run.send('orders', messages({ o1: { customer: 'bo', amount: 6 }, o2: { customer: 'ada', amount: 7 } }));
  assert.deepEqual(viewOf(run), { o1: '6 west', o2: '7 south' });

  await run.send('orders', messages({ o1: null }));
  await run.send('customers', messages({ ada: null }));
  assert.deepEqual(viewOf(run), { o2: '7 null' });
});
