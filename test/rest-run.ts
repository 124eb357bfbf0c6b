/** A real `weir run` of a job that fails once on request, for whatever calls its port. */
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import waitFor from 'p-wait-for';
import { makeOrders } from './totals.ts';
import { deliver } from './weir-process.ts';

const MAIN = fileURLToPath(new URL('../cli/main.ts', import.meta.url));
const PATIENCE_MS = 120_000;
const TOTALS = readFileSync(new URL('../examples/totals.ts', import.meta.url), 'utf8');

export const MARKUP = '<img src=x onerror=alert(1)>';
export const BATCH = 200;
/** Deleting the file `fuse` succeeds once, so the next order throws once. */
export const JOB = `import { existsSync, rmSync } from 'node:fs';\n${TOTALS}`.replace(
  'const sum =',
  `if (existsSync('fuse')) { rmSync('fuse'); throw new Error('planned ${MARKUP}'); }\n const sum =`,
);

/** Gives the first truthy result. */
export async function until<T>(check: () => T | Promise<T>): Promise<NonNullable<T>> {
  let result: T | undefined;
  const holds = async () => {
    result = await check();
    return Boolean(result);
  };
  await waitFor(holds, { interval: 100, timeout: PATIENCE_MS });
  return result!;
}

/** Runs the folder's job.ts on the first `BATCH` orders, until it has a checkpoint. */
export async function startRun(folder: string, cancelSignal: AbortSignal, ...more: string[]) {
  deliver(join(folder, 'in'), '0.jsonl', makeOrders(0, BATCH));
  const options = '--state-dir state --port 0 --param in=in --param out=out -D spec.checkpoint.interval=200ms';
  const args = [MAIN, 'run', 'job.ts', ...options.split(' '), ...more];
  const ended = execa(process.execPath, args, { cwd: folder, reject: false, cancelSignal, killSignal: 'SIGKILL' });
  let log = '';
  ended.stderr.on('data', (chunk) => {
    log += chunk;
  });
  const [, url, tokenFile] = await until(() => {
    assert.ok(!ended.stderr.readableEnded, log);
    return /Dashboard at (\S+),[\s\S]*token.* is in (.+)\n/.exec(log);
  });
  const token = readFileSync(tokenFile!, 'utf8');
  const call = async (method: string, path: string, body?: unknown) => {
    const headers: Record<string, string> = method === 'GET' ? {} : { authorization: `Bearer ${token}` };
    const response = await fetch(url + path, { method, headers, body: JSON.stringify(body) });
    return { status: response.status, body: JSON.parse(await response.text()) };
  };
  const get = async (path: string) => (await call('GET', path)).body;
  const id = await until(
    async () => (await get('/jobs')).jobs?.find(({ status }: { status: string }) => status === 'RUNNING')?.id,
  );
  const job = `/jobs/${id}`;
  await until(async () => (await get(`${job}/checkpoints`)).counts?.completed > 0);
  /** Polls an operation to its end. */
  const outcome = (requestId: string) => until(async () => (await get(`${job}/savepoints/${requestId}`)).operation);
  return { ended, url, token, id, job, call, get, outcome };
}
