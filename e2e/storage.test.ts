import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { globSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, describe, type TestContext, test } from 'node:test';
import { Client } from 'minio';
import { parse } from 'yaml';
import { packageFile } from '../cli/package-command.ts';
import { Cleaner } from '../runtime/checkpoint/cleaner.ts';
import { loadJobModule } from '../runtime/code/load.ts';
import { prepareCode } from '../runtime/code/prepare.ts';
import { filesSink } from '../runtime/connectors/files/sink.ts';
import { openStore } from '../runtime/storage/open-store.ts';
import { FilesRig, testFilesSink, testFilesSource, transactionOf } from '../test/files-connector-contract.ts';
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

const client = new Client({ ...minio, endPoint: '127.0.0.1', port: Number(new URL(endpoint).port), useSSL: false });

/** Begins multipart uploads, as workers do that are then killed. Gives the function that lists those still open. */
async function openUploads({ url }, keys) {
  const prefix = `${url.slice('s3://weir/'.length)}/`;
  for (const key of keys) await client.initiateNewMultipartUpload('weir', prefix + key, {});
  return async () => {
    const { uploads } = await client.listIncompleteUploadsQuery('weir', '', '', '', '');
    return uploads.flatMap(({ key }) => (key.startsWith(prefix) ? key.slice(prefix.length) : [])).sort();
  };
}

describe('the S3 store', () => {
  testObjectStore(emptyStore);

  test("loses the open uploads of a job's ended epochs, and no others", async () => {
    const store = await emptyStore();
    const stillOpen = await openUploads(store, ['data/1/a', 'data/2/b', 'data/3/c', 'savepoints/1/d']);
    const cleaner = new Cleaner(store, { epoch: 2, takeOvers: 1 });
    await cleaner.sweep();
    assert.deepEqual(await stillOpen(), ['data/2/b', 'data/3/c', 'savepoints/1/d']);
    await cleaner.sweep(true);
    assert.deepEqual(await stillOpen(), ['data/3/c', 'savepoints/1/d']);
  });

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

  test('discards the open uploads of earlier epochs', async (t) => {
    const rig = await emptyRig(t);
    const hidden = async (epoch) => `.${(await rig.prepared([1], { epoch })).transaction.files[0]}.pending`;
    const names = [await hidden(1), await hidden(2)];
    const stillOpen = await openUploads(rig.store, names);
    await rig.recover(2, []);
    assert.deepEqual(await stillOpen(), [names[1]]);
  });

  test('does not prepare a file that was damaged on the local disk', async (t) => {
    const rig = await emptyRig(t);
    const context = rig.context();
    const writer = await filesSink({ path: rig.store.url }).open(context);
    writer.write('x'.repeat(5 * 2 ** 20), Number.NaN, '+I');
    await writer.flush();
    writeFileSync(globSync(join(context.scratch, '.*'))[0], 'y', { flag: 'r+' });
    await assert.rejects(transactionOf(writer, []), { name: 'LocalDamageError' });
  });

  test('finishes a commit that was cut short between its copy and its delete', async (t) => {
    const rig = await emptyRig(t);
    const { transaction } = await rig.prepared([1]);
    await rig.put({ [transaction.files[0]!]: '1\n' });
    await rig.recover(2, [transaction]);
    assert.equal(await rig.output(), '1\n');
    assert.deepEqual(await rig.names('.'), []);
  });
});
