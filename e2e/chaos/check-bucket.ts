/** Finds what a stopped job has left in the bucket and no longer names. It uses none of Weir's code. */
import pLimit from 'p-limit';
import { type Backends, BUCKET, JOB_PREFIX, SUMS_PREFIX } from './backends.ts';

/** The latest records are kept for readers, and the last few came after the last pruning. */
const RECENT_RECORDS = 16;

function keysIn(text: string): string[] {
  return [...text.matchAll(/"key":"([^"]+)"/g)].map(([, key]) => JOB_PREFIX + key);
}

async function needed(backends: Backends, ledger: string[]): Promise<Set<string>> {
  const records = await pLimit(8).map(ledger, async (key) => ({ key, text: await backends.read(key) }));
  const fences = records.filter(({ text }) => text.includes('"fences":true')).map(({ key }) => key);
  const checkpoints = keysIn(records.at(-1)!.text);
  const files = (await Promise.all(checkpoints.map((key) => backends.read(key)))).flatMap(keysIn);
  // A copy of output is of no use once that is committed.
  const state = files.filter((key) => !key.endsWith('-output'));
  return new Set([...fences, ...ledger.slice(-RECENT_RECORDS), ...checkpoints, ...state]);
}

/** Gives a line for each object that is leaked or missing, and for each open multipart upload. */
export async function checkBucket(backends: Backends): Promise<string[]> {
  const keys = (await backends.objects('')).map(({ name }) => name);
  const wanted = await needed(
    backends,
    keys.filter((key) => key.startsWith(`${JOB_PREFIX}ledger/`)),
  );
  const isOutput = (key: string): boolean => key.startsWith(`${SUMS_PREFIX}part-`);
  const { uploads } = await backends.bucket.listIncompleteUploadsQuery(BUCKET, '', '', '', '');
  return [
    ...keys.filter((key) => !wanted.has(key) && !isOutput(key)).map((key) => `leaked: ${key}`),
    ...[...wanted.difference(new Set(keys))].map((key) => `missing: ${key}`),
    ...uploads.map(({ key }) => `open upload: ${key}`),
  ];
}
