/** Edits to a running job. */
import assert from 'node:assert/strict';
import { argoHealth, kstatus } from '../../test/gitops.ts';
import { CODE, NEW_CODE, scenario } from './scenario.ts';
import { bucketKeys, kubectl, until } from './stage.ts';
import { FEED_INTERVAL_MS } from './traffic.ts';

scenario('failure 9: a typo in the image stops nothing, and the corrected spec goes ahead', async ({ t, start }) => {
  const { job, first } = await start();
  await job.undisturbedBy(async () => {
    await job.apply({ image: 'localhost/weir:typo', job: { code: NEW_CODE } });
    const { status } = await job.when('the pull error', ({ problem, blocked }) =>
      /ImagePull/.test((problem ?? blocked)?.reason),
    );
    assert.match((status.problem ?? status.blocked).message, /localhost\/weir:typo/);
  });
  await job.apply({ image: 'localhost/weir:dev' });
  const { lastUpgrade } = await job.ready(first.deployment.id);
  assert.deepEqual([lastUpgrade.outcome, lastUpgrade.method], ['Succeeded', 'RestoreAhead']);
  t.diagnostic(
    `upgrade gap: ${job.gapMs()} ms in the output, with input every ${FEED_INTERVAL_MS} ms; ${lastUpgrade.gapMs} ms by the status`,
  );
});

scenario("the image makes and verifies bases of RocksDB's files, and restores from them", async ({ start }) => {
  const { job, first } = await start({ checkpoint: { interval: '1s', strategy: 'incremental' } });
  const tables = async () => (await bucketKeys('')).filter((key) => key.includes(job.name) && key.endsWith('.sst'));
  await job.undisturbedBy(() => until('three tables', async () => (await tables()).length >= 3));
  const [pod] = await job.pods();
  assert.doesNotMatch(await kubectl.run('logs', pod.metadata.name), /could not store/);
  await job.apply({ parallelism: 2 });
  await job.ready(first.deployment.id);
});

scenario('failure 20: a change that means nothing restarts nothing', async ({ start }) => {
  const { job } = await start();
  await job.undisturbedBy(async () => {
    job.spec.job.params = Object.fromEntries(Object.entries(job.spec.job.params).reverse());
    const spelledOut = {
      parallelism: 1,
      state: { backend: 'rocksdb' },
      checkpoint: { retained: 1, interval: '1000ms' },
    };
    await job.apply({ ...spelledOut, upgrade: { probation: '1min' }, savepoints: { cron: '0 3 1 1 *' } });
    const { metadata, status } = await job.when('the edit to be seen', () => true);
    assert.deepEqual([metadata.generation, status.phase, status.attempt], [2, 'Running', undefined]);
  });
  const writers = (await job.get()).metadata.managedFields.filter(({ fieldsV1 }) => fieldsV1['f:spec']);
  assert.deepEqual(
    writers.map(({ manager }) => manager),
    ['kubectl-client-side-apply'],
  );
});

scenario(
  'failure 19: Argo CD and Flux tell a synced, an edited, a suspended and a broken job apart',
  async ({ start }) => {
    const { job, first } = await start();
    const assertHealth = (object, ...expected) =>
      assert.deepEqual([argoHealth(object).status, kstatus(object)], expected);
    const dryRun = async (...args) => JSON.parse(await kubectl.run(...args, '--dry-run=server', '--output=json'));
    assertHealth(await job.get(), 'Healthy', 'Current');
    const unseen = await dryRun('patch', 'streamjob', job.name, '--type=merge', '--patch={"spec":{"parallelism":2}}');
    assertHealth(unseen, 'Progressing', 'InProgress');
    assertHealth(await dryRun('create', '--filename=examples/totals.yaml'), 'Progressing', 'InProgress');

    await job.apply({ job: { code: NEW_CODE } });
    assertHealth(await job.when('the upgrade', ({ phase }) => phase === 'Upgrading'), 'Progressing', 'InProgress');
    await job.ready(first.deployment.id);
    await job.apply({ suspend: true });
    assertHealth(await job.when('the suspension', ({ phase }) => phase === 'Suspended'), 'Suspended', 'InProgress');
    await job.apply({ suspend: false });
    await job.ready();

    await job.apply({ job: { code: CODE.replace("('totals', (state)", "('sums', (state)") } });
    await job.blocked();
    assertHealth(await job.get(), 'Degraded', 'Failed');
    assert.match(argoHealth(await job.get()).message, /totals/);
  },
);
