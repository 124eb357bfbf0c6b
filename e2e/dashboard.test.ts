import assert from 'node:assert/strict';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { operatorPort } from '../operator/kubernetes/http-port.ts';
import { folderWith } from '../test/folder-with.ts';
import { BATCH, JOB, MARKUP, startRun } from '../test/rest-run.ts';
import { makeOrders, withCurrency } from '../test/totals.ts';
import { deliver } from '../test/weir-process.ts';
import { startChromium } from './services/chromium.ts';

const browser = await startChromium();
after(() => browser.close());

/** `faults` gathers errors, what the policy blocks, and requests that leave the origin. */
async function open(t, url) {
  const page = await browser.newPage();
  t.after(() => page.close());
  page.setDefaultTimeout(90_000);
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
  page.on('request', (request) => request.url().startsWith(url) || faults.push(request.url()));
  await page.goto(url);
  const shows = (region, text) =>
    page.getByRole('region', { name: region, exact: true }).filter({ hasText: text }).waitFor();
  return { page, faults, shows };
}

async function serve(t, listener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  t.after(() => server.close().closeAllConnections());
  await once(server, 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}

test("a job's dashboard", async (t) => {
  const folder = folderWith(t, { 'job.ts': JOB });
  const { url, job, token, get, ended } = await startRun(folder, t.signal, '--watch', '-p', '2');
  const { page, faults, shows } = await open(t, url);
  let sent = BATCH;
  const feeder = setInterval(() => {
    const orders = makeOrders(sent, BATCH).map((order) => (order.id % 2 ? order : { ...order, customer: MARKUP }));
    deliver(join(folder, 'in'), `${sent}.jsonl`, orders);
    sent += BATCH;
  }, 100);

  await t.test('shows the graph, its rates, checkpoints and state', async () => {
    await shows('Job graph', /\dK?\/s/);
    assert.deepEqual(await page.locator('.node .name').allTextContents(), ['orders', 'totals', 'out']);
    await shows('Checkpoints', 'Completed');
    await shows('States', /total\s*value/);
    await shows('State size', /totals\s*[\d.]+ KiB/);
  });

  await t.test("shows a hot key and an exception as they come, and users' text as text", async () => {
    await shows('Hot keys', MARKUP);
    writeFileSync(join(folder, 'fuse'), '');
    await shows('Exceptions', `planned ${MARKUP}`);
    await shows('Timeline', 'Restarted');
    assert.equal(await page.locator('main img').count(), 0);
  });

  await t.test('carries on through an upgrade', async () => {
    writeFileSync(join(folder, 'job.ts'), withCurrency(JOB));
    await shows('Timeline', 'Upgraded');
  });
  clearInterval(feeder);

  await t.test('shows alerts and findings', async () => {
    const finding = {
      cause: 'HotKey',
      step: 'totals',
      summary: 'One key',
      evidence: ['Half'],
      fixes: [MARKUP],
      avoid: [],
    };
    const alerts = [{ name: 'CheckpointSlow', severity: 'warning', message: 'Too slow' }];
    const json = { ...(await get('/weir/v1/diagnostics')), alerts, findings: [finding] };
    await page.route('**/diagnostics', (route) => route.fulfill({ json }));
    await shows('Health', /CheckpointSlow: Too slow.*Root cause: One key.*Half.*<img/);
    assert.equal(await page.locator('.node.blamed .name').textContent(), 'totals');
    await page.unrouteAll();
  });

  await t.test('is light or dark as the system is, and fits a phone', async () => {
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await background();
    await page.emulateMedia({ colorScheme: 'dark' });
    assert.notEqual(await background(), light);
    await page.setViewportSize({ width: 400, height: 800 });
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 400);
  });

  await t.test('gives a page of another origin nothing, though it may link to it', async (t) => {
    const other = await open(
      t,
      await serve(t, (_request, response) => response.end(`<!doctype html><a href="${url}">job</a>`)),
    );
    const attempts = async ({ url, job, token }) => {
      const post = { method: 'POST', body: '{}' };
      const calls = [
        fetch(`${url}/jobs`),
        fetch(`${url}/metrics`),
        fetch(`${url}${job}/stop`, { ...post, mode: 'no-cors' }),
        fetch(`${url}${job}/stop`, { ...post, headers: { authorization: `Bearer ${token}` } }),
      ];
      return (await Promise.allSettled(calls)).map(({ status }) => status);
    };
    assert.deepEqual(await other.page.evaluate(attempts, { url, job, token }), Array(4).fill('rejected'));
    await other.page.getByRole('link').click();
    await other.shows('Job graph', 'totals');
    assert.equal((await get('/weir/v1/diagnostics')).job.phase, 'Running');
  });

  await t.test('says so when the job has gone, and has broken no rule of its policy', async () => {
    ended.kill('SIGTERM');
    await ended;
    await page.getByRole('status').filter({ hasText: 'it does not answer' }).waitFor();
    assert.deepEqual(faults, []);
  });
});

test("the operator's list puts the jobs in trouble first, and shows no spec", async (t) => {
  const job = (name, phase, conditions) => ({
    metadata: { namespace: 'shop', name },
    spec: { job: { params: { password: 'hunter2' } } },
    status: { phase, conditions, restarts: 0, parallelism: 2 },
  });
  let jobs: object[] | undefined;
  const url = await serve(t, operatorPort({ isReady: () => true, jobs: () => jobs }));
  const { page, faults, shows } = await open(t, url);
  await page.getByRole('status').filter({ hasText: 'not the leader' }).waitFor();
  const ready = { type: 'Ready', status: 'True' };
  jobs = [
    job('calm', 'Running', [ready]),
    job('failed', 'Failed', [{ type: 'Ready', status: 'False', message: MARKUP }]),
    job('growing', 'Running', [ready, { type: 'StateBounded', status: 'False', reason: 'StateGrowing' }]),
  ];
  await shows('All jobs', /failed.*<img.*growing.*StateGrowing.*calm/);
  await shows('Need attention', '2');
  assert.doesNotMatch(await (await fetch(`${url}/weir/v1/jobs`)).text(), /hunter2/);
  assert.deepEqual(faults, []);
});
