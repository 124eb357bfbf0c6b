/** Finds what a stopped job has left in the bucket and no longer names. It uses none of Weir's code. */
import pLimit from 'p-limit';
import { BUCKET, JOB_PREFIX, type Site, SUMS_PREFIX } from './site.ts';

/** The latest records are kept for readers, and the last few came after the last pruning. */
const RECENT_RECORDS = 16;

function keysIn(text: string): string[] {
  return [...text.matchAll(/"key":"([^"]+)"/g)].map(([, key]) => JOB_PREFIX + key);
}

async function needed(site: Site, ledger: string[]): Promise<Set<string>> {
  const records = await pLimit(8).map(ledger, async (key) => ({ key, text: await site.read(key) }));
  const fences = records.filter(({ text }) => text.includes('"fences":true')).map(({ key }) => key);
  const checkpoints = keysIn(records.at(-1)!.text);
  const files = (await Promise.all(checkpoints.map((key) => site.read(key)))).flatMap(keysIn);
  // A copy of output is of no use once that is committed.
  const state = files.filter((key) => !key.endsWith('-output'));
  return new Set([...fences, ...ledger.slice(-RECENT_RECORDS), ...checkpoints, ...state]);
}

/** Gives a line for each object that is leaked or missing, and for each open multipart upload. */
export async function checkBucket(site: Site): Promise<string[]> {
  const keys = (await site.objects('')).map(({ name }) => name);
  const wanted = await needed(
    site,
    keys.filter((key) => key.startsWith(`${JOB_PREFIX}ledger/`)),
  );
  const isOutput = (key: string): boolean => key.startsWith(`${SUMS_PREFIX}part-`);
  const { uploads } = await site.bucket.listIncompleteUploadsQuery(BUCKET, '', '', '', '');
  return [
    ...keys.filter((key) => !wanted.has(key) && !isOutput(key)).map((key) => `leaked: ${key}`),
    ...[...wanted.difference(new Set(keys))].map((key) => `missing: ${key}`),
    ...uploads.map(({ key }) => `open upload: ${key}`),
  ];
}
