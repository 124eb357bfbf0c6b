import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { CODE, scenario } from './scenario.ts';
import { BUCKET } from './services.ts';
import { bucket, bucketKeys, kubectl, listed, operatorPods, services } from './stage.ts';

/** It works by the ending of its password, and is careless with its secrets when it fails. */
const CARELESS = CODE.replace(
  'total: sum',
  "total: sum, currency: password.endsWith('euro') ? 'EUR' : undefined",
).replace(
  '  job\n',
  `  const password = job.param('password');
  const fail = () => {
    throw new Error(['refused', password, process.env.API_KEY, process.env.AWS_SECRET_ACCESS_KEY, process.env.WEIR_TOKEN].join(' '));
  };
  if (password.endsWith('wrong')) fail();
  if (password.endsWith('euro')) setTimeout(() => process.env.API_KEY.endsWith('stale') && fail(), 10_000);
  job\n`,
);

scenario('a rotated Secret is rolled out as an upgrade, and no secret is ever shown or stored', async ({ start }) => {
  const mark = randomUUID();
  const secret = (name, stringData) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name }, stringData });
  const rotate = (ending) => kubectl.apply([secret('db', { password: `${mark}-${ending}` })]);
  await rotate('first');
  await kubectl.apply([secret('api', { API_KEY: `${mark}-stale` })]);
  const { job, first } = await start({
    job: { code: CARELESS, params: { password: { secretKeyRef: { name: 'db', key: 'password' } } } },
    podTemplate: { spec: { containers: [{ name: 'job', envFrom: [{ secretRef: { name: 'api' } }] }] } },
    upgrade: { rollback: false },
  });
  const shown = [];
  await job.undisturbedBy(async () => {
    await rotate('wrong');
    assert.match((await job.blocked()).message, /refused( \[redacted\]){4}/);
    shown.push(JSON.stringify(await job.get()));
  });

  await rotate('euro');
  const second = await job.ready(first.deployment.id);
  assert.deepEqual([second.lastUpgrade.outcome, job.traffic.results.at(-1).currency], ['Succeeded', 'EUR']);
  shown.push(JSON.stringify(await job.when('the failure', ({ restarts }) => restarts > 0)));
  const pods = [...(await job.pods(second.deployment.id)), ...(await operatorPods())];
  const logs = await Promise.all(pods.map(({ metadata }) => kubectl.run('logs', metadata.name)));
  assert.match(logs[0], /refused( \[redacted\]){4}/);
  await kubectl.apply([secret('api', { API_KEY: `${mark}-fresh` })]);
  await job.ready(second.deployment.id);

  const stored = [];
  for (const key of await bucketKeys(`jobs/default/${job.name}/`)) {
    // The job goes on deleting old files.
    stored.push(await bucket.getObject(BUCKET, key).then(buffer, () => ''));
  }
  assert.ok(stored.some((content) => content.includes('deployments')));
  const objects = JSON.stringify([await job.events(), await job.pods(), await listed('configmaps', '')]);
  const [token] = await listed('secrets', `weir.dev/job=${job.name}`);
  const everything = [...shown, ...logs, ...stored, objects].join();
  for (const value of [mark, services.minio.secretKey, atob(token.data.token)]) assert.ok(!everything.includes(value));
});
