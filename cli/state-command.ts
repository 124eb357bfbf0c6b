/** `weir state`. */
import { pipeline } from 'node:stream/promises';
import { messageOf } from '../api/errors.ts';
import { stateFilesOf, totalSize } from '../runtime/checkpoint/manifest.ts';
import { json } from '../runtime/formats/json.ts';
import { type Difference, differences } from '../runtime/savepoint/diff.ts';
import { openSavepoint, type Savepoint } from '../runtime/savepoint/savepoint.ts';
import { findState, rowsOf, type StateRow } from '../runtime/savepoint/state-rows.ts';
import { summarise } from '../runtime/savepoint/summary.ts';
import type { StateDescriptor } from '../runtime/state/descriptors.ts';
import { hasCode } from '../runtime/storage/disk.ts';
import { say, UsageError } from './exit.ts';
import { withProgress } from './progress-bar.ts';
import { scratchFolder } from './scratch-folder.ts';
import { textTable } from './text-table.ts';

const CHUNK_CHARACTERS = 64 * 1024;

function open(path: string): Promise<Savepoint> {
  return openSavepoint(path, { endpoint: process.env.AWS_ENDPOINT_URL });
}

export async function list(path: string, options: { json?: boolean }): Promise<void> {
  const { catalog } = (await open(path)).checkpoint;
  const states = catalog.states.map(({ uid, name, kind, version, ttlMs }) => ({ uid, name, kind, version, ttlMs }));
  if (options.json) return console.log(JSON.stringify(states, null, 2));
  const rows = states.map(({ uid, name, kind, version, ttlMs }) => [
    uid,
    name,
    kind,
    version,
    ttlMs ? `${ttlMs}ms` : '-',
  ]);
  console.log(textTable([['UID', 'STATE', 'KIND', 'VERSION', 'TTL'], ...rows]));
}

export async function summary(path: string, options: { top: number; json?: boolean }): Promise<void> {
  const savepoint = await open(path);
  const { time, keyGroups, parts } = savepoint.checkpoint;
  const storedBytes = totalSize(stateFilesOf(parts));
  const states = await withProgress('Reading', (onProgress) =>
    summarise({ ...savepoint, onProgress }, options.top, scratchFolder()),
  );
  if (options.json)
    return console.log(
      json.encode({ time, parallelism: parts.length, maxParallelism: keyGroups, storedBytes, states }),
    );
  const sizes = states.map(({ uid, name, kind, keys = '-', entries, bytes }) => [
    uid,
    name,
    kind,
    keys,
    entries,
    bytes,
  ]);
  const largest = states.flatMap(({ uid, name, largest }) =>
    largest.map(({ key, entries, bytes }) => [uid, name, entries, bytes, json.encode(key).slice(0, 100)]),
  );
  console.log(
    `Taken at ${time}, with parallelism ${parts.length} of at most ${keyGroups}. ${storedBytes} bytes stored\n`,
  );
  console.log(textTable([['UID', 'STATE', 'KIND', 'KEYS', 'ENTRIES', 'BYTES'], ...sizes]));
  if (largest.length > 0)
    console.log(`\n${textTable([['UID', 'STATE', 'ENTRIES', 'BYTES', 'LARGEST KEYS'], ...largest])}`);
}

export async function dump(path: string, options: { uid: string; state: string }): Promise<void> {
  const savepoint = await open(path);
  const state = findState(savepoint.checkpoint.catalog, options.uid, options.state);
  await printLines(async function* (onProgress) {
    for await (const rows of rowsOf({ ...savepoint, onProgress }, state, scratchFolder()))
      for (const row of rows) yield lineOf(row);
  });
}

export async function diff(
  paths: [string, string],
  options: { uid?: string; state?: string; json?: boolean },
): Promise<void> {
  const [first, second] = await Promise.all([open(paths[0]), open(paths[1])]);
  const isWanted = ({ uid, name }: StateDescriptor): boolean =>
    uid === (options.uid ?? uid) && name === (options.state ?? name);
  const hasWanted = ({ checkpoint }: Savepoint): boolean => checkpoint.catalog.states.some(isWanted);
  if ((options.uid ?? options.state) !== undefined && !hasWanted(first) && !hasWanted(second))
    throw new UsageError('Neither savepoint has such a state: weir state list shows what they hold');
  const counts = { added: 0, removed: 0, changed: 0 };
  await printLines(async function* (report) {
    first.onProgress = (share) => report(share / 2);
    second.onProgress = (share) => report((1 + share) / 2);
    for await (const difference of differences([first, second], isWanted, scratchFolder())) {
      counts[difference.change]++;
      yield options.json ? lineOf(difference) : describe(difference);
    }
  });
  say(`${counts.added} added, ${counts.removed} removed, ${counts.changed} changed`);
}

async function printLines(lines: (report: (share: number) => void) => AsyncIterable<string>): Promise<void> {
  const print = (report: (share: number) => void): Promise<void> =>
    pipeline(chunksOf(lines(report)), process.stdout, { end: false });
  // A bar would be torn by lines on the same screen.
  await (process.stdout.isTTY ? print(() => {}) : withProgress('Reading', print)).catch((error: unknown) => {
    // The reader has seen enough, as `head` has.
    if (!hasCode(error, 'EPIPE')) throw error;
  });
}

async function* chunksOf(lines: AsyncIterable<string>): AsyncGenerator<string> {
  let chunk = '';
  for await (const line of lines) {
    chunk += `${line}\n`;
    if (chunk.length < CHUNK_CHARACTERS) continue;
    yield chunk;
    chunk = '';
  }
  yield chunk;
}

function describe({ uid, state, change, key, namespace, before, after }: Difference): string {
  const sign = { added: '+', removed: '-', changed: '~' }[change];
  const place = [key, namespace].flatMap((part) => (part === undefined ? [] : json.encode(part))).join(' ');
  const values = [before, after].flatMap((value) => (value === undefined ? [] : lineOf({ key }, value)));
  return `${sign} ${uid} ${state} ${place}: ${values.join(' -> ')}`;
}

function lineOf(row: Pick<StateRow, 'key'>, shown: unknown = row): string {
  try {
    return json.encode(shown);
  } catch (error) {
    throw new Error(`the value of the key ${json.encode(row.key)}: ${messageOf(error)}`);
  }
}
