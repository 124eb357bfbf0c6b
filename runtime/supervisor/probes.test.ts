import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { test } from 'node:test';
import { answerProbes, isReady } from './probes.ts';

test('a pod stops holding drains back when its job has failed or its operator has gone', () => {
  assert.deepEqual(
    [isReady('Running', 3000), isReady('Failed', 3000), isReady('Running', 300_000)],
    [true, false, false],
  );
});

test('other pods are as ready as pod 0, and stay alive without it', async (t) => {
  const serve = async (listener) => {
    const server = createServer(listener).listen(0, '127.0.0.1');
    t.after(() => server.close().closeAllConnections());
    await once(server, 'listening');
    return `http://127.0.0.1:${server.address().port}`;
  };
  const answers = [200, 503];
  const first = await serve((_, response) =>
    answers.length ? response.writeHead(answers.shift()).end() : response.destroy(),
  );
  const second = await serve(answerProbes(first));
  const statuses = [];
  for (const path of ['/readyz', '/readyz', '/readyz', '/healthz']) statuses.push((await fetch(second + path)).status);
  assert.deepEqual(statuses, [200, 503, 503, 200]);
});
