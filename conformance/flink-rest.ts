/** Flink's recorded REST calls, made on a real run that has failed once. Replies are compared by shape. */
import assert from 'node:assert/strict';
import { globSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { BATCH, JOB, startRun, until } from '../test/rest-run.ts';
import { makeOrders } from '../test/totals.ts';
import { deliver } from '../test/weir-process.ts';
import type { Suite } from './suite.ts';

interface Recording {
  method: string;
  path: string;
  request?: unknown;
  status: number;
  response: unknown;
}

type Replies = Map<string, { status: number; body: unknown }>;

const RECORDED_JOB = '2d1106e4173653dfd506fc6fea913935';
/** These change the job, so they come last and in this order. */
const IN_ORDER = ['savepoint-trigger', 'savepoint-status', 'stop-trigger', 'stop-status', 'jobs-after-stop'];
/** Where a script compares the value. */
const WORDS = /\.(status|state|mode|job-type|status\.id|className|checkpoint_type)$/;
/** Weir's savepoints are copies of checkpoints, so only that of a stop is listed among them. */
const MAY_BE_NULL = '.latest.savepoint';

function kindOf(value: unknown): string {
  if (value === 'NaN') return 'number';
  return value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
}

/** Each item of an array must have the shape of one of Flink's. */
function differences(flinks: unknown, ours: unknown, path = ''): string[] {
  if (ours === null && path === MAY_BE_NULL) return [];
  if (kindOf(flinks) !== kindOf(ours)) return [`${path} is ${kindOf(ours)}, not ${kindOf(flinks)}`];
  if (Array.isArray(flinks) && Array.isArray(ours)) {
    if ((flinks.length === 0) !== (ours.length === 0)) return [`${path} has ${ours.length} items`];
    // A checkpoint may happen to be in progress, which none of the recorded ones is.
    return ours
      .filter((item) => item.status !== 'IN_PROGRESS')
      .flatMap(
        (item) => flinks.map((model) => differences(model, item, `${path}[]`)).sort((a, b) => a.length - b.length)[0]!,
      );
  }
  if (kindOf(flinks) !== 'object')
    return WORDS.test(path) && flinks !== ours ? [`${path} is ${ours}, not ${flinks}`] : [];
  const [model, given] = [flinks as Record<string, unknown>, ours as Record<string, unknown>];
  return Object.keys({ ...model, ...given }).flatMap((name) =>
    differences(model[name], given[name], `${path}.${name}`),
  );
}

async function replay(recordings: [name: string, Recording][]): Promise<Replies> {
  const folder = mkdtempSync(join(tmpdir(), 'weir-rest-'));
  const end = new AbortController();
  try {
    writeFileSync(join(folder, 'job.ts'), JOB);
    const { id, job, call, get, outcome, ended } = await startRun(folder, end.signal);
    writeFileSync(join(folder, 'fuse'), '');
    deliver(join(folder, 'in'), '1.jsonl', makeOrders(BATCH, BATCH));
    await until(async () => {
      const { latest } = await get(`${job}/checkpoints`);
      return latest.restored && latest.completed.id > latest.restored.id;
    });

    const replies: Replies = new Map();
    let requestId = '';
    for (const [name, { method, path, request }] of recordings) {
      const isPoll = /savepoints\/\w+$/.test(path);
      if (isPoll) await outcome(requestId);
      const body = request && JSON.parse(JSON.stringify(request).replace('/state', folder));
      const reply = await call(
        method,
        isPoll ? `${job}/savepoints/${requestId}` : path.replace(RECORDED_JOB, id),
        body,
      );
      requestId = reply.body['request-id'] ?? requestId;
      replies.set(name, reply);
    }
    await ended;
    return replies;
  } finally {
    end.abort();
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

export const flinkRest: Suite = {
  folder: 'flink-rest',
  load(path) {
    const recordings = globSync('*.json', { cwd: path })
      .map((file): [string, Recording] => [basename(file, '.json'), JSON.parse(readFileSync(join(path, file), 'utf8'))])
      .sort(([a], [b]) => IN_ORDER.indexOf(a) - IN_ORDER.indexOf(b) || a.localeCompare(b));
    let replies: Promise<Replies> | undefined;
    return recordings.map(([id, { status, response }]) => ({
      id,
      async run() {
        replies ??= replay(recordings);
        const reply = (await replies).get(id)!;
        assert.equal(reply.status, status, JSON.stringify(reply.body));
        const found = differences(response, reply.body);
        assert.ok(found.length === 0, found.join('\n'));
        return id === 'checkpoints' ? ['latest.savepoint is null: a savepoint is a copy of a checkpoint'] : undefined;
      },
    }));
  },
};
