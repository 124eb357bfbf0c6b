/** The chart's whole life, as docs/kubernetes.md describes it. */
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { run } from './programs.ts';
import { NEW_CODE, scenario, TestJob } from './scenario.ts';
import { kubectl, platform, setChartValues, until } from './stage.ts';

const CRD = 'streamjobs.weir.dev';
const OWN_OBJECTS = 'deployments,pods,serviceaccounts,roles,rolebindings,clusterroles,clusterrolebindings';

const helm = async (args, input = '') => (await run({ stdin: 'pipe', input })`${platform.shell} helm ${args}`).stdout;
const operatorObjects = async () =>
  (await kubectl.run('get', OWN_OBJECTS, '--output=name')).match(/.*weir-operator.*/g);
const specFields = async () =>
  (await kubectl.get('crd', CRD)).spec.versions[0].schema.openAPIV3Schema.properties.spec.properties;

test('helm lint passes, and the schema refuses a wrong value by name', async () => {
  await helm(['lint', '--strict', 'charts/weir']);
  await helm(['lint', '--strict', 'charts/weir', '--set=watch.namespaces={a,b},monitoring.podMonitor=true']);
  for (const [value, cause] of [
    ['operator.replica=1', /replica/],
    ['storage.url=streams/prod', /storage.url/],
    ['nodes.lossTimeout=soon', /nodes.lossTimeout/],
  ]) {
    const upgrade = helm(['upgrade', 'weir', 'charts/weir', '--reuse-values', '--dry-run', `--set=${value}`]);
    await assert.rejects(upgrade, ({ stderr }) => /schema/.test(stderr) && cause.test(stderr));
  }
});

scenario(
  'a job runs on through an upgrade of the CRDs and the chart, an uninstall and a new install',
  async ({ start }) => {
    const { job, first } = await start();
    const forgotten = new TestJob();
    await forgotten.apply({ suspend: true });
    await until('its finalizer', async () => (await forgotten.get()).metadata.finalizers?.length);
    const values = await helm(['get', 'values', 'weir', '--output=json']);
    const fields = await specFields();
    await job.undisturbedBy(async () => {
      // An older version's CRD, which lacks a field.
      const path = '/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/alerts';
      await kubectl.run('patch', 'crd', CRD, '--type=json', `--patch=${JSON.stringify([{ op: 'remove', path }])}`);
      await setChartValues({ 'operator.replicas': 1 });
      assert.equal((await specFields()).alerts, undefined, 'Helm leaves CRDs alone');
      const [, documented] = /^kubectl (apply .*crds.*)$/m.exec(readFileSync('docs/kubernetes.md', 'utf8'));
      await kubectl.run(...documented.split(' '));
      assert.deepEqual(await specFields(), fields);

      assert.ok((await operatorObjects()).length > 4);
      await helm(['uninstall', 'weir', '--wait']);
      try {
        await until('the operator to go', async () => (await operatorObjects()) === null);
        await job.traffic.caughtUp();
        await kubectl.run('delete', 'sj', forgotten.name, '--wait=false');
        const [, release] = /^kubectl (patch .*finalizers.*)$/m.exec(readFileSync('docs/operations.md', 'utf8'));
        await kubectl.run(...release.replaceAll("'", '').replace('totals', forgotten.name).split(' '));
        assert.equal(await forgotten.get(), undefined);
      } finally {
        await helm(['install', 'weir', 'charts/weir', '--values=-', '--wait'], values);
      }
    });
    await job.apply({ job: { code: NEW_CODE } });
    await job.ready(first.deployment.id);
  },
);
