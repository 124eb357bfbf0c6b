/** `npm start`: runs a job through the real CLI, kills a worker, upgrades the code, and checks every result. */
import assert from 'node:assert/strict';
import { globSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import pWaitFor from 'p-wait-for';
import { messageOf } from '../api/errors.ts';
import { conditionOf, type Status } from '../api/status.ts';
import { assertExactlyOnce, CUSTOMERS, makeOrders, type Total, withCurrency } from '../test/totals.ts';

const WEIR = join(import.meta.dirname, '../bin/weir.js');
const ORDERS_PER_FILE = 200;

const source = readFileSync(join(import.meta.dirname, '../examples/totals.ts'), 'utf8');
const folder = mkdtempSync(join(tmpdir(), 'weir-demo-'));
const weir = execa({ cwd: folder, stdin: 'ignore' });
let sent = 0;

function say(text: string): void {
  console.log(`${(performance.now() / 1000).toFixed(1).padStart(5)} s  ${text}`);
}

function sendOrders(): void {
  const lines = makeOrders(sent, ORDERS_PER_FILE).map((order) => `${JSON.stringify(order)}\n`);
  // The source skips hidden names, so it never sees half a file.
  writeFileSync(join(folder, 'orders/.next'), lines.join(''));
  renameSync(join(folder, 'orders/.next'), join(folder, `orders/${String(sent).padStart(9, '0')}.jsonl`));
  sent += ORDERS_PER_FILE;
}

/** A glob leaves out the hidden files, which are not committed yet. */
function committedResults(): Total[] {
  return globSync('totals/**/*.jsonl', { cwd: folder })
    .flatMap((file) => readFileSync(join(folder, file), 'utf8').match(/.+/g) ?? [])
    .map((line) => JSON.parse(line));
}

function until<T>(what: string, find: () => Promise<T | false> | T | false): Promise<T> {
  const check = async (): Promise<false | ReturnType<typeof pWaitFor.resolveWith<T>>> => {
    if (ended) throw new Error(`weir run ended before ${what}`);
    const found = await find();
    return found !== false && pWaitFor.resolveWith(found);
  };
  return pWaitFor(check, { interval: 250, timeout: { milliseconds: 60_000, message: `Timed out before ${what}` } });
}

function readyAnd(what: string, holds: (status: Status) => boolean): Promise<Status> {
  return until(what, async () => {
    // It fails until the job has written its first status.
    const { stdout, failed } = await weir({
      reject: false,
    })`${process.execPath} ${WEIR} status --state-dir state --json`;
    const status: Status | undefined = failed ? undefined : JSON.parse(stdout).status;
    return conditionOf(status, 'Ready')?.status === 'True' && holds(status!) && status!;
  });
}

async function caughtUp(): Promise<void> {
  const count = sent;
  await until(`${count} results were committed`, () => committedResults().length >= count);
}

async function play(): Promise<void> {
  say('Running examples/totals.ts with `weir run --watch -p 2`, while orders keep arriving');
  const started = await readyAnd('the job was ready', (status) => status.workers?.length === 2);
  await caughtUp();
  say(`Ready: 2 workers, checkpoint ${started.lastCheckpoint?.id} complete`);

  const { index, pid } = started.workers!.at(-1)!;
  process.kill(pid, 'SIGKILL');
  say(`Killed worker ${index} (process ${pid}) with SIGKILL`);
  const recovered = await readyAnd('the job recovered', (status) => status.restarts > 0 && !!status.lastRestore);
  await caughtUp();
  say(`Recovered by itself from checkpoint ${recovered.lastRestore?.checkpointId}`);

  writeFileSync(join(folder, 'totals.ts'), withCurrency(source));
  say('Saved new code, which adds a currency to each result');
  const { lastUpgrade } = await readyAnd('the upgrade ended', (status) => status.lastUpgrade?.outcome === 'Succeeded');
  assert.equal(lastUpgrade?.restoredFrom, 'savepoint');
  say(`Upgraded through a savepoint; processing paused for ${lastUpgrade.gapMs} ms`);

  clearInterval(feeder);
  sendOrders();
  await caughtUp();
  job.kill('SIGTERM');
  assert.equal((await job).exitCode, 0, 'weir run did not stop cleanly');
  say('Stopped with a savepoint');

  // Amounts are positive, so the totals give each customer's results their order.
  const results = committedResults().sort((a, b) => a.total - b.total);
  assertExactlyOnce(makeOrders(0, sent), results);
  const upgraded = results.filter((result) => result.currency);
  assert.ok(upgraded.length >= ORDERS_PER_FILE, 'the new code did not handle the last orders');
  say(`Checked ${sent} orders of ${CUSTOMERS} customers: each has exactly one result, and every total is right`);
  console.log(`\n  the old code's first result: ${JSON.stringify(results[0])}`);
  console.log(`  the new code's last result:  ${JSON.stringify(upgraded.at(-1))}`);
}

mkdirSync(join(folder, 'orders'));
writeFileSync(join(folder, 'totals.ts'), source);
const feeder = setInterval(sendOrders, 200);
const options = '--watch -p 2 --state-dir state --param in=orders --param out=totals -D spec.checkpoint.interval=1s';
const job = weir({ reject: false, all: true })`${process.execPath} ${WEIR} run totals.ts ${options.split(' ')}`;
let ended = false;
void job.finally(() => {
  ended = true;
});

try {
  await play();
} catch (error) {
  job.kill('SIGKILL');
  console.error(`\nFailed: ${messageOf(error)}\n\nThe log of weir run:\n${(await job).all}`);
  process.exitCode = 1;
} finally {
  clearInterval(feeder);
  rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
}
