import assert from 'node:assert/strict';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { scenario } from '../scenario.ts';
import { BUCKET } from '../services.ts';
import { bucketKeys, leader, listed, until } from '../stage.ts';

const MAIN = fileURLToPath(new URL('../../../cli/main.ts', import.meta.url));

async function forward(t, pod, port) {
  const kubectl = execa({ reject: false, cancelSignal: t.signal })`kubectl port-forward pod/${pod} :${port}`;
  const line = (await kubectl.iterable()[Symbol.asyncIterator]().next()).value;
  return `http://${/from (\S+)/.exec(line)[1]}`;
}

scenario("a stop through Flink's REST path suspends the job until it is resumed", async ({ t, start }) => {
  const { job, first } = await start({ parallelism: 1 });
  const [pod] = await job.pods();
  const url = await forward(t, pod.metadata.name, 8081);
  const get = async (path) => (await fetch(url + path)).json();
  const [{ id }] = (await get('/jobs')).jobs;
  assert.match(await (await fetch(`${url}/assets/job.js`)).text(), /Job graph/);
  assert.equal((await fetch(`http://${pod.status.podIP}:8081/jobs`)).status, 401);
  assert.equal((await fetch(`http://${pod.status.podIP}:8081/metrics`)).status, 200);

  const stop = { method: 'POST', body: JSON.stringify({ targetDirectory: `s3://${BUCKET}/${job.name}` }) };
  assert.equal((await fetch(`${url}/jobs/${id}/stop`, stop)).status, 401);
  const [secret] = await listed('secrets', `weir.dev/job=${job.name}`);
  const headers = { authorization: `Bearer ${atob(secret.data.token)}` };
  const accepted = await (await fetch(`${url}/jobs/${id}/stop`, { ...stop, headers })).json();
  const poll = async () => (await get(`/jobs/${id}/savepoints/${accepted['request-id']}`)).operation;
  const { location } = await until('the stop', poll);
  assert.notEqual((await bucketKeys(location.replace(`s3://${BUCKET}/`, ''))).length, 0);
  await job.when('Suspended', ({ phase }) => phase === 'Suspended');
  await until('the pods to go', async () => (await job.pods()).length === 0);

  const { jobs } = await (await fetch(`${await forward(t, await leader(), 8080)}/weir/v1/jobs`)).json();
  assert.equal(jobs.find(({ name }) => name === job.name).phase, 'Suspended');
  await execa(process.execPath, [MAIN, 'resume', job.name]);
  await job.ready(first.deployment.id);
});
