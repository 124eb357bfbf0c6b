/** What a real API server does only under load or after hours, from a scripted one. */
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { test } from 'node:test';
import { KubeApi } from './kube-api.ts';
import { ObjectCache } from './object-cache.ts';

const POD = { metadata: { namespace: 'shop', name: 'a' } };

const answer =
  (body, status = 200, headers = {}) =>
  (response) =>
    response.writeHead(status, headers).end(typeof body === 'string' ? body : JSON.stringify(body));
const busy = answer('Too many requests, please try again later.', 429, { 'retry-after': 0 });
const page = (names, next?) =>
  answer({
    items: names.map((name) => ({ metadata: { namespace: 'shop', name } })),
    metadata: { resourceVersion: '5', continue: next },
  });

/** Answers each request with the next step, and repeats the last. Each request has a new token. */
async function scripted(t, ...steps) {
  const requests = [];
  const server = createServer((request, response) => {
    const query = Object.fromEntries(new URL(request.url, 'http://127.0.0.1').searchParams);
    const count = requests.push({ ...query, token: request.headers.authorization });
    steps[Math.min(count, steps.length) - 1](response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  const credentials = async () => ({ headers: { authorization: `token ${requests.length}` } });
  const api = new KubeApi({ server: `http://127.0.0.1:${server.address().port}`, namespace: 'shop', credentials });
  return { api, requests };
}

test('a listing goes on from its page when it is throttled, or a page is empty', async (t) => {
  const { api, requests } = await scripted(t, page(['a'], 'x+/='), busy, page([], 'y'), page(['b']));
  const pages = await Array.fromAsync(api.list({ resource: 'pods' }));
  assert.deepEqual(
    pages.flatMap(({ items }) => items.map(({ metadata }) => metadata.name)),
    ['a', 'b'],
  );
  assert.deepEqual(
    requests.map((request) => `${request.token} ${request.continue}`),
    ['token 0 ', 'token 1 x+/=', 'token 2 x+/=', 'token 3 y'],
  );
});

test('a write is repeated only when the server asks for that, and not for ever', async (t) => {
  const { api, requests } = await scripted(t, busy, answer(POD), answer({ message: 'broken' }, 500), busy);
  assert.deepEqual(await api.create('pods', POD), POD);
  await assert.rejects(api.create('pods', POD), { code: 500, message: 'broken' });
  await assert.rejects(api.create('pods', POD), { code: 429, message: /Too many requests/ });
  assert.equal(requests.length, 3 + 11);
});

test('a conflict over a quota does not pass for an object that exists', async (t) => {
  const message = 'Operation cannot be fulfilled on resourcequotas "shop": the object has been modified';
  const steps = [answer({ reason: 'AlreadyExists' }, 409), answer({ reason: 'Conflict', message }, 409)];
  const { api } = await scripted(t, ...steps);
  assert.equal(await api.create('pods', POD), undefined);
  await assert.rejects(api.create('pods', POD), { code: 409, message });
});

test('a cache lists anew when its page token has expired, and watches on from a bookmark', async (t) => {
  const bookmark = answer({ type: 'BOOKMARK', object: { metadata: { resourceVersion: '9' } } });
  const expired = answer({ reason: 'Expired' }, 410);
  const { api, requests } = await scripted(t, page(['gone'], 'x'), expired, page(['a']), bookmark, () => {});
  const settings = { keyOf: () => 'shop/job', onChange() {}, onError() {} };
  const cache = new ObjectCache(api, { resource: 'pods', ...settings });
  cache.start(t.signal);
  await t.waitFor(() => assert.equal(requests.length, 5), { timeout: 30_000 });
  assert.deepEqual(cache.all(), [POD]);
  assert.deepEqual(
    requests.slice(2).map((request) => request.continue ?? request.resourceVersion),
    ['', '5', '9'],
  );
});
