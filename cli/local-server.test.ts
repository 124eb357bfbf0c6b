import assert from 'node:assert/strict';
import { once } from 'node:events';
import { test } from 'node:test';
import express from 'express';
import { answerError } from '../runtime/rest/access.ts';
import { restRoutes } from '../runtime/rest/routes.ts';
import { serveLocally } from './local-server.ts';

const LIMIT = 16 * 1024;
const REFUSAL = [413, '{"errors":["the request is larger than the limit of 16 KiB"]}'];

async function post(url, token, body) {
  const response = await fetch(url, { method: 'POST', headers: { authorization: `Bearer ${token}` }, body });
  return [response.status, await response.text()];
}

test('weir run takes a request of 16 KiB, and refuses a larger or a malformed one', async (t) => {
  const send = async (_method, _path, body) => ({ status: 202, text: `${body.length}` });
  const stop = t.mock.fn();
  const { server, url, token } = await serveLocally(0, { client: () => ({ send }), stop });
  t.after(() => server.close().closeAllConnections());
  for (const [path, answer] of [
    ['/jobs/a/stop', `${LIMIT}`],
    ['/weir/v1/stop', '{}'],
  ]) {
    assert.deepEqual(await post(url + path, token, '{}'.padEnd(LIMIT)), [202, answer]);
    assert.deepEqual(await post(url + path, token, '{}'.padEnd(LIMIT + 1)), REFUSAL);
  }
  assert.equal((await post(`${url}/weir/v1/stop`, token, '{'))[0], 400);
  assert.equal(stop.mock.callCount(), 1);
});

test("a job's own port has the same limit", async (t) => {
  const server = express().use(restRoutes(), answerError).listen(0, '127.0.0.1');
  t.after(() => server.close().closeAllConnections());
  await once(server, 'listening');
  const url = `http://127.0.0.1:${server.address().port}/jobs/a/stop`;
  assert.match((await post(url, '', '{}'.padEnd(LIMIT)))[1], /Cannot resolve path parameter/);
  assert.deepEqual(await post(url, '', '{}'.padEnd(LIMIT + 1)), REFUSAL);
});
