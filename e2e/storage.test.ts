import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { after, describe, type TestContext, test } from 'node:test';
import { parse } from 'yaml';
import { packageFile } from '../cli/package-command.ts';
import { loadJobModule } from '../runtime/code/load.ts';
import { prepareCode } from '../runtime/code/prepare.ts';
import { openStore } from '../runtime/storage/open-store.ts';
import { FilesRig, testFilesSink, testFilesSource } from '../test/files-connector-contract.ts';
import { folderWith } from '../test/folder-with.ts';
import { testObjectStore } from '../test/object-store-contract.ts';
import { installMinio, startMinio } from './services/minio.ts';

await installMinio();
const minio = await startMinio({ host: '127.0.0.1' });
after(() => minio.stop());
await minio.createBucket('weir');
const { endpoint } = minio;
Object.assign(process.env, {
  AWS_ENDPOINT_URL: endpoint,
  AWS_ACCESS_KEY_ID: minio.accessKey,
  AWS_SECRET_ACCESS_KEY: minio.secretKey,
});
delete process.env.AWS_SESSION_TOKEN;

const emptyStore = () => openStore({ url: `s3://weir/a folder/${randomUUID()}`, endpoint });
const emptyRig = async (t: TestContext) => new FilesRig(t, await emptyStore(), endpoint);

describe('the S3 store', () => {
  testObjectStore(emptyStore);

  test('keeps number-like keys at the root of a bucket', async () => {
    await minio.createBucket('numbers');
    const store = await openStore({ url: 's3://numbers/', endpoint });
    await store.put('007', Buffer.from('x'));
    assert.equal((await store.list(''))[0]?.key, '007');
  });

  test('names a missing bucket and wrong credentials, and not the secret', async (t) => {
    await assert.rejects(openStore({ url: 's3://absent/jobs', endpoint }), {
      name: 'StorageError',
      message: new RegExp(`s3://absent/jobs at ${endpoint}: NoSuchBucket`),
    });
    process.env.AWS_SECRET_ACCESS_KEY = 'wrong-secret';
    t.after(() => Object.assign(process.env, { AWS_SECRET_ACCESS_KEY: minio.secretKey }));
    await assert.rejects(
      emptyStore(),
      ({ message }: Error) => /SignatureDoesNotMatch/.test(message) && !/wrong-secret/.test(message),
    );
  });

  test('carries the code that weir package uploads to a pod', async (t) => {
    const { url } = await emptyStore();
    const job = join(folderWith(t, { 'job.ts': 'export default 7 as number;' }), 'job.ts');
    const { spec } = parse(await packageFile(job, { upload: url }, assert.fail));
    const file = await prepareCode(spec.job, { url, endpoint }, folderWith(t));
    assert.equal(await loadJobModule(file), 7);
  });
});

describe('files.source on S3', () => testFilesSource(emptyRig));

describe('files.sink on S3', () => {
  testFilesSink(emptyRig);

  test('finishes a commit that was cut short between its copy and its delete', async (t) => {
    const rig = await emptyRig(t);
    const { transaction } = await rig.prepared([1]);
    await rig.put({ [transaction.files[0]!]: '1\n' });
    await rig.recover(2, [transaction]);
    assert.equal(await rig.output(), '1\n');
    assert.deepEqual(await rig.names('.'), []);
  });
});
