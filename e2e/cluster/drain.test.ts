import assert from 'node:assert/strict';
import { ON_DOOMED_NODE, scenario, VOLUME } from './scenario.ts';
import { DOOMED_NODE, kubectl, SAFE_NODE, until } from './stage.ts';

scenario('a drain waits while the job moves to another node, with no restart', async ({ t, start }) => {
  const { job, first } = await start({ state: VOLUME, podTemplate: ON_DOOMED_NODE });
  const [claim] = await job.claims();
  await until('the pod to be protected', async () => {
    const { items } = await kubectl.get('poddisruptionbudgets', `--selector=weir.dev/job=${job.name}`);
    return items[0]?.status.currentHealthy === 1;
  });
  assert.equal((await job.pods())[0].spec.nodeName, DOOMED_NODE);
  t.after(() => kubectl.run('uncordon', DOOMED_NODE));
  await kubectl.run('drain', DOOMED_NODE, '--ignore-daemonsets', '--delete-emptydir-data', '--timeout=200s');

  const { lastUpgrade, restarts, deployment } = await job.ready(first.deployment.id);
  assert.deepEqual([lastUpgrade.purpose, lastUpgrade.method, restarts], ['Move', 'RestoreAhead', 0]);
  assert.equal((await job.pods(deployment.id))[0].spec.nodeName, SAFE_NODE);
  await until('the old claim to be freed', async () => !(await job.claims()).includes(claim));
  t.diagnostic(`processing paused for ${lastUpgrade.gapMs} ms`);
});
