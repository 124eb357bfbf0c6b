/** Faults that a real server cannot be made to show, from a scripted one. e2e/storage.test.ts uses real MinIO. */
import assert from 'node:assert/strict';
import { hash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, symlinkSync } from 'node:fs';
import { createServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import https from 'node:https';
import { join } from 'node:path';
import { beforeEach, describe, type TestContext, test } from 'node:test';
import { crc32 } from 'node:zlib';
import { folderWith } from '../../test/folder-with.ts';
import { S3Store } from './s3-store.ts';

type Step = (response: ServerResponse, request: IncomingMessage) => void;

const answer =
  (body = '', status = 200, headers = {}): Step =>
  (response) =>
    response.writeHead(status, { etag: '"tag"', ...headers }).end(body);
const refuse = (status: number, code: string, headers = {}) =>
  answer(`<Error><Code>${code}</Code></Error>`, status, headers);
const hangUp: Step = (response) => response.destroy();
const silence: Step = () => {};
const listing = (content = '') => answer(`<ListBucketResult>${content}</ListBucketResult>`);

/** Answers each request with the next step, and repeats the last. */
async function serve(t: TestContext, ...steps: Step[]) {
  const requests: IncomingMessage[] = [];
  const server = createServer(async (request, response) => {
    await request.toArray();
    steps[Math.min(requests.push(request), steps.length) - 1](response, request);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  return { endpoint: `http://127.0.0.1:${server.address().port}`, requests, server };
}

async function scripted(t: TestContext, steps: Step[], patience = { silenceMs: 20_000, retryMs: 20_000 }) {
  const { endpoint, requests } = await serve(t, listing(), ...steps);
  return { store: await S3Store.open({ url: 's3://bucket/jobs', endpoint }, patience), requests };
}

// Whatever happens, the credential chain finds nothing of this machine's and asks no real service.
beforeEach(() => {
  for (const name of Object.keys(process.env)) if (name.startsWith('AWS_')) delete process.env[name];
  Object.assign(process.env, {
    AWS_ACCESS_KEY_ID: 'static',
    AWS_SECRET_ACCESS_KEY: 'secret',
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_CONFIG_FILE: '/dev/null',
    AWS_SHARED_CREDENTIALS_FILE: '/dev/null',
  });
});

test('repeats a request through throttling, resets, silence and a body that stalls', async (t) => {
  const stall: Step = (response) => response.writeHead(200, { 'content-length': 5 }).write('va');
  const steps = [refuse(503, 'SlowDown'), refuse(400, 'ThrottlingException'), hangUp, silence, stall, answer('value')];
  const { store } = await scripted(t, steps, { silenceMs: 200, retryMs: 60_000 });
  assert.equal(String(await store.get('key')), 'value');
});

test('gives up on a silent or unreachable server, and names it', async (t) => {
  const { store } = await scripted(t, [silence], { silenceMs: 50, retryMs: 100 });
  await assert.rejects(store.get('key'), /s3:\/\/bucket\/jobs\/key at http:\/\/127.0.0.1:\d+: no answer for 50 ms/);
  const { endpoint, server } = await serve(t);
  await once(server.close(), 'close');
  await assert.rejects(S3Store.open({ url: 's3://bucket', endpoint }), { name: 'StorageError', message: /REFUSED/ });
});

test('only NoSuchKey means that there is no object', async (t) => {
  const steps = [refuse(404, 'NoSuchKey'), refuse(404, 'NoSuchBucket'), answer('<html>', 404), answer('<html></html>')];
  const { store } = await scripted(t, steps, { silenceMs: 20_000, retryMs: 0 });
  assert.equal(await store.get('key'), undefined);
  await assert.rejects(store.get('key'), /NoSuchBucket/);
  await assert.rejects(store.get('key'), /HTTP 404/);
  await assert.rejects(store.list(''), /not an S3 ListBucketResult/);
});

test('settles a create whose reply was lost, or that met a rival, by reading it back', async (t) => {
  const taken = refuse(412, 'PreconditionFailed');
  const conflict = refuse(409, 'ConditionalRequestConflict');
  const { store } = await scripted(t, [hangUp, taken, answer('mine'), conflict, taken, answer('theirs')]);
  assert.equal(await store.create('key', Buffer.from('mine')), true);
  assert.equal(await store.create('key', Buffer.from('mine')), false);
});

test('sees the errors inside a reply of 200', async (t) => {
  const failed = (code: string) =>
    answer(`<DeleteResult><Error><Key>jobs/b</Key><Code>${code}</Code><Message>No</Message></Error></DeleteResult>`);
  const { store } = await scripted(t, [failed('InternalError'), failed('AccessDenied'), refuse(200, 'AccessDenied')]);
  await assert.rejects(store.delete(['a', 'b']), /AccessDenied: No \(jobs\/b\)/);
  await assert.rejects(store.move('a', 'b'), /AccessDenied/);
});

test("follows the server to the bucket's region", async (t) => {
  const elsewhere = refuse(400, 'AuthorizationHeaderMalformed', { 'x-amz-bucket-region': 'eu-west-1' });
  const { endpoint, requests } = await serve(t, elsewhere, listing());
  await S3Store.open({ url: 's3://bucket', endpoint });
  assert.match(requests[1].headers.authorization, /\/eu-west-1\/s3\//);
});

test("addresses Amazon by the bucket's name, where that can be a host's", async (t) => {
  const { server } = await serve(t, listing());
  const asked: string[] = [];
  // The request goes to the scripted server instead.
  t.mock.method(https, 'request', ({ host, path }, accept) => {
    asked.push(host + path.split('?')[0]);
    return request({ host: '127.0.0.1', port: server.address().port }, accept);
  });
  for (const name of ['plain', 'with.dot', 'Old_Style'])
    await S3Store.open({ url: `s3://${name}`, region: 'eu-west-1' });
  const host = 's3.eu-west-1.amazonaws.com';
  assert.deepEqual(asked, [`plain.${host}/`, `${host}/with.dot`, `${host}/Old_Style`]);
});

test('an empty page is not the end of a listing', async (t) => {
  const empty = listing('<IsTruncated>true</IsTruncated><NextContinuationToken>a+b=</NextContinuationToken>');
  const found = listing('<Contents><Key>jobs/key</Key><Size>1</Size></Contents>');
  const { store, requests } = await scripted(t, [empty, found, empty, found]);
  assert.equal((await store.list('')).length, 1);
  assert.equal((await store.stat('key'))?.size, 1);
  assert.match(requests.at(-1).url, /continuation-token=a%2Bb%3D/);
});

test('sends Content-MD5 to a bucket under Object Lock', async (t) => {
  const message = 'Content-MD5 OR x-amz-checksum- HTTP header is required for Put Object requests';
  const demand = answer(`<Error><Code>InvalidRequest</Code><Message>${message}</Message></Error>`, 400);
  const { store, requests } = await scripted(t, [demand, answer(), answer(), demand]);
  for (const body of ['one', 'two']) await store.put('key', Buffer.from(body));
  await assert.rejects(store.put('key', Buffer.from('three')), /InvalidRequest/);
  assert.deepEqual(
    requests.slice(1).map(({ headers }) => headers['content-md5']),
    [undefined, ...['one', 'two', 'three'].map((body) => hash('md5', body, 'base64'))],
  );
});

test('refuses a URL or an endpoint that holds a password, without repeating it', async () => {
  const discreet = ({ message }: Error) => /must be/.test(message) && !message.includes('hunter2');
  await assert.rejects(S3Store.open({ url: 's3://me:hunter2@bucket', endpoint: 'http://127.0.0.1:1' }), discreet);
  await assert.rejects(S3Store.open({ url: 's3://bucket', endpoint: 'http://me:hunter2@127.0.0.1:1' }), discreet);
});

describe('a download', () => {
  const content = randomBytes(9 * 2 ** 20);
  const range =
    (sent?: number): Step =>
    (response, { headers }) => {
      const [start, end] = headers.range.match(/\d+/g).map(Number);
      const body = content.subarray(start, end + 1);
      const described = { 'content-range': `bytes ${start}-${end}/${content.length}`, 'content-length': body.length };
      response.writeHead(206, { etag: '"tag"', ...described });
      if (sent === undefined) response.end(body);
      else response.write(body.subarray(0, sent), () => response.destroy());
    };

  test('asks again for a part that broke off, and sums only the whole one', async (t) => {
    const { store } = await scripted(t, [range(100_000), range(), range(1), range()]);
    const path = join(folderWith(t), 'copy');
    assert.deepEqual(await store.download('big', path), { size: content.length, crc32: crc32(content) });
    assert.ok(content.equals(readFileSync(path)));
  });

  test('never mixes two versions of an object', async (t) => {
    const { store, requests } = await scripted(t, [range(), refuse(412, 'PreconditionFailed')]);
    await assert.rejects(store.download('big', join(folderWith(t), 'copy')), /changed while it was being read/);
    assert.equal(requests.at(-1).headers['if-match'], '"tag"');
  });

  test('names a full disk at once', { skip: process.platform !== 'linux' && 'needs /dev/full' }, async (t) => {
    const { store, requests } = await scripted(t, [range()]);
    const path = join(folderWith(t), 'full');
    symlinkSync('/dev/full', path);
    await assert.rejects(store.download('big', path), /ENOSPC/);
    assert.equal(requests.length, 2);
  });
});

describe('a multipart upload', () => {
  const size = 9 * 2 ** 20;
  const begun = answer('<InitiateMultipartUploadResult><UploadId>7</UploadId></InitiateMultipartUploadResult>');
  const bigFile = (t: TestContext) => join(folderWith(t, { big: Buffer.alloc(size) }), 'big');

  test('is aborted when a part is refused', async (t) => {
    const { store, requests } = await scripted(t, [begun, answer(), refuse(403, 'AccessDenied'), answer('', 204)]);
    await assert.rejects(store.upload('big', bigFile(t)), /AccessDenied/);
    assert.equal(`${requests.at(-1).method} ${requests.at(-1).url}`, 'DELETE /bucket/jobs/big?uploadId=7');
  });

  test('is completed again when that fails after its status of 200 and the blanks that keep it alive', async (t) => {
    const late = (xml: string) => answer(`<?xml version="1.0" encoding="UTF-8"?>\n   \n${xml}`);
    const ends = [late('<Error><Code>InternalError</Code></Error>'), late('<CompleteMultipartUploadResult/>')];
    const { store, requests } = await scripted(t, [begun, answer(), answer(), ...ends]);
    await store.upload('big', bigFile(t));
    assert.equal(requests.filter(({ method, url }) => method === 'POST' && url.endsWith('uploadId=7')).length, 2);
  });

  test('succeeds when only the reply to its completion was lost', async (t) => {
    const stored = listing(`<Contents><Key>jobs/big</Key><Size>${size}</Size></Contents>`);
    const { store } = await scripted(t, [begun, answer(), answer(), hangUp, refuse(404, 'NoSuchUpload'), stored]);
    assert.equal((await store.upload('big', bigFile(t))).size, size);
  });
});

describe("the pod's own identity", () => {
  const expiring = (seconds: number) => new Date(Date.now() + seconds * 1000).toISOString();
  const issued = (AccessKeyId: string, seconds = 3600) =>
    answer(JSON.stringify({ AccessKeyId, SecretAccessKey: 's', Token: 'session', Expiration: expiring(seconds) }));
  const useIdentity = (variables: Record<string, string>) =>
    Object.assign(process.env, { AWS_ACCESS_KEY_ID: '', AWS_SECRET_ACCESS_KEY: '' }, variables);
  const signer = ({ headers }: IncomingMessage) =>
    `${/Credential=(\w+)/.exec(headers.authorization)[1]} ${headers['x-amz-security-token']}`;

  test('comes from a web identity token', async (t) => {
    const keys = `<AccessKeyId>role</AccessKeyId><SecretAccessKey>s</SecretAccessKey><SessionToken>session</SessionToken>`;
    const result = `<Credentials>${keys}<Expiration>${expiring(3600)}</Expiration></Credentials>`;
    const call = 'AssumeRoleWithWebIdentity';
    const sts = await serve(t, answer(`<${call}Response><${call}Result>${result}</${call}Result></${call}Response>`));
    useIdentity({
      AWS_ENDPOINT_URL_STS: sts.endpoint,
      AWS_ROLE_ARN: 'arn:aws:iam::123456789012:role/weir',
      AWS_WEB_IDENTITY_TOKEN_FILE: join(folderWith(t, { token: 'jwt' }), 'token'),
    });
    assert.equal(signer((await scripted(t, [])).requests[0]), 'role session');
  });

  test('comes from the container endpoint, and is renewed before it expires', { timeout: 30_000 }, async (t) => {
    const agent = await serve(t, issued('first', 50), issued('second'));
    useIdentity({
      AWS_CONTAINER_CREDENTIALS_FULL_URI: agent.endpoint,
      AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE: join(folderWith(t, { token: 'pod' }), 'token'),
    });
    const { store, requests } = await scripted(t, [answer()]);
    assert.equal(signer(requests[0]), 'first session');
    assert.equal(agent.requests[0].headers.authorization, 'pod');
    while (signer(requests.at(-1)) !== 'second session') await store.get('key');
  });

  test('comes from instance metadata', async (t) => {
    const metadata = await serve(t, answer('token'), answer('profile'), issued('instance'));
    useIdentity({ AWS_EC2_METADATA_SERVICE_ENDPOINT: metadata.endpoint, AWS_EC2_METADATA_DISABLED: 'false' });
    assert.equal(signer((await scripted(t, [])).requests[0]), 'instance session');
  });

  test('is asked for by name when there is none', async (t) => {
    useIdentity({});
    await assert.rejects(scripted(t, []), /no credentials: set storage\.secretRef/);
  });
});
