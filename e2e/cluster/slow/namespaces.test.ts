/** Jobs in several namespaces, and their deletion. */
import assert from 'node:assert/strict';
import { namespaceObjects } from '../environment.ts';
import { scenario, TestJob } from '../scenario.ts';
import { bucketKeys, killContainer, kubectl, services, until, withoutOperator } from '../stage.ts';

scenario('failure 14: jobs of one name in two namespaces do not fence each other', async ({ start }) => {
  await kubectl.apply(['left', 'right'].flatMap((namespace) => namespaceObjects(namespace, services)));
  const { job: left } = await start({}, new TestJob('twin', 'left'));
  await left.undisturbedBy(async () => {
    const { job: right, first } = await start({}, new TestJob('twin', 'right'));
    assert.equal(first.restarts, 0);
    await killContainer((await right.pods())[0]);
    await right.when('the restart', ({ restarts }) => restarts === 1);
    await right.ready();
  });
});

scenario('failure 15: a job with a wrong storage address can be deleted', async ({ feed }) => {
  const job = await feed();
  await job.apply({
    storage: { url: 's3://no-such-bucket', endpoint: 'http://minio:9000', secretRef: { name: 'minio' } },
  });
  await job.when('the reason', ({ problem }) => problem?.reason === 'StorageUnreachable');
  await job.delete();
  const event = await until('the last event', async () =>
    (await job.events()).find(({ reason }) => reason === 'Deleted'),
  );
  assert.match(event.message, /No final savepoint/);
  await until('the pods to go', async () => (await job.pods()).length === 0);
});

scenario(
  'failure 16: a namespace with a running and an unseen job can be deleted, and the state is kept',
  async ({ start }) => {
    await kubectl.apply(namespaceObjects('brief', services));
    const { job } = await start({}, new TestJob(undefined, 'brief'));
    await withoutOperator(async () => {
      await new TestJob('unseen', 'brief').apply();
      await kubectl.run('delete', 'namespace', 'brief', '--wait=false');
    });
    await kubectl.run('wait', '--for=delete', 'namespace/brief', '--timeout=200s');

    await kubectl.apply(namespaceObjects('brief', services));
    await job.apply();
    assert.ok((await job.ready()).lastRestore.downloadedBytes > 0);
  },
);

scenario('a job that asks for it has its state deleted with it', async ({ start }) => {
  const { job } = await start({ deletion: { state: 'delete' } });
  await job.traffic.finish();
  await job.delete();
  assert.deepEqual(await bucketKeys(`jobs/default/${job.name}/`), []);
});
