/** `weir state`. */
import { pipeline } from 'node:stream/promises';
import { messageOf } from '../api/errors.ts';
import { json } from '../runtime/formats/json.ts';
import { openSavepoint, type Savepoint } from '../runtime/savepoint/savepoint.ts';
import { findState, rowsOf, type StateRow } from '../runtime/savepoint/state-rows.ts';
import { hasCode } from '../runtime/storage/disk.ts';
import { scratchFolder } from './scratch-folder.ts';

const CHUNK_CHARACTERS = 64 * 1024;

function open(path: string): Promise<Savepoint> {
  return openSavepoint(path, { endpoint: process.env.AWS_ENDPOINT_URL });
}

export async function list(path: string, options: { json?: boolean }): Promise<void> {
  const { catalog } = (await open(path)).checkpoint;
  const states = catalog.states.map(({ uid, name, kind, version, ttlMs }) => ({ uid, name, kind, version, ttlMs }));
  if (options.json) return console.log(JSON.stringify(states, null, 2));
  const rows = [
    ['UID', 'STATE', 'KIND', 'VERSION', 'TTL'],
    ...states.map(({ uid, name, kind, version, ttlMs }) => [uid, name, kind, `${version}`, ttlMs ? `${ttlMs}ms` : '-']),
  ];
  const width = (column: number): number => Math.max(...rows.map((row) => row[column]!.length)) + 2;
  for (const row of rows)
    console.log(
      row
        .map((cell, column) => cell.padEnd(width(column)))
        .join('')
        .trimEnd(),
    );
}

export async function dump(path: string, options: { uid: string; state: string }): Promise<void> {
  const savepoint = await open(path);
  const state = findState(savepoint.checkpoint.catalog, options.uid, options.state);
  await pipeline(chunksOf(rowsOf(savepoint, state, scratchFolder())), process.stdout).catch((error: unknown) => {
    // The reader has seen enough, as `head` has.
    if (!hasCode(error, 'EPIPE')) throw error;
  });
}

async function* chunksOf(parts: AsyncIterable<Iterable<StateRow>>): AsyncGenerator<string> {
  let chunk = '';
  for await (const rows of parts) {
    for (const row of rows) {
      chunk += `${lineOf(row)}\n`;
      if (chunk.length < CHUNK_CHARACTERS) continue;
      yield chunk;
      chunk = '';
    }
  }
  yield chunk;
}

function lineOf(row: StateRow): string {
  try {
    return json.encode(row);
  } catch (error) {
    throw new Error(`the value of the key ${json.encode(row.key)}: ${messageOf(error)}`);
  }
}
