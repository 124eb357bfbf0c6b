/** Reads one state of a savepoint as plain rows. */
import { readFile } from 'node:fs/promises';
import { ByteReader } from '../codec/bytes.ts';
import { type Key, readKey } from '../codec/key-codec.ts';
import { readValue } from '../codec/value-codec.ts';
import type { StateCatalog, StateDescriptor } from '../state/descriptors.ts';
import { KEY_OFFSET } from '../state/entry-key.ts';
import { EntryHeader } from '../state/entry-value.ts';
import type { StoredEntry } from '../state/rocks-store.ts';
import { contentsOf, entriesOf } from '../state/state-reading.ts';
import { SavepointError } from './location.ts';
import type { Savepoint } from './savepoint.ts';
import { withLocalCopy } from './scratch-files.ts';
import { mergedParts } from './stored-parts.ts';

export interface StateRow {
  /** The record's key, a broadcast state's key, or for an operator's list the worker's index. */
  key: Key;
  /** The window or the like, in a built-in step. */
  namespace?: Key;
  /** As stored, so before any codec or migration. A map is its `[key, value]` pairs, and a timer is its time. */
  value: unknown;
}

export function findState({ states }: StateCatalog, uid: string, name: string): StateDescriptor {
  const listed = (names: string[]): string => [...new Set(names)].map((one) => `"${one}"`).join(', ') || 'none';
  const ofStep = states.filter((state) => state.uid === uid);
  const found = ofStep.find((state) => state.name === name);
  if (found) return found;
  throw new SavepointError(
    ofStep.length === 0
      ? `the savepoint has no state of a step "${uid}". Steps with state: ${listed(states.map((state) => state.uid))}`
      : `step "${uid}" has no state "${name}". Its states: ${listed(ofStep.map((state) => state.name))}`,
  );
}

/** Each worker's rows in turn. One must be read to its end before the next is asked for. */
export async function* rowsOf(
  savepoint: Savepoint,
  state: StateDescriptor,
  scratch: string,
): AsyncGenerator<Iterable<StateRow>> {
  if (state.kind === 'split list' || state.kind === 'union list' || state.kind === 'broadcast') {
    return yield* operatorRows(savepoint, state, scratch);
  }
  const time = Date.parse(savepoint.checkpoint.time);
  for await (const { table, range } of mergedParts(savepoint, [state.id], scratch)) {
    const entries = entriesOf(table, range, state.id);
    yield state.kind === 'timers'
      ? entries.map(timerRow)
      : contentsOf(entries, state, time).map(({ key, namespace, value }) => ({
          key,
          namespace,
          value: state.kind === 'map' ? [...(value as Map<Key, unknown>)] : value,
        }));
  }
}

function timerRow(entry: StoredEntry): StateRow {
  const header = new EntryHeader().read(new ByteReader(entry.value));
  const encoded = new ByteReader(entry.key.subarray(KEY_OFFSET));
  const [time, key] = [readKey(encoded), readKey(encoded)];
  const namespace = header.path ?? (encoded.position < encoded.end ? readKey(encoded) : undefined);
  return { key: (header.key ?? key)!, namespace, value: time };
}

async function* operatorRows(
  { store, checkpoint }: Savepoint,
  state: StateDescriptor,
  scratch: string,
): AsyncGenerator<StateRow[]> {
  for (const [worker, { extras }] of checkpoint.parts.entries()) {
    if (extras === undefined) continue;
    const bytes = await withLocalCopy(store, extras, scratch, (path) => readFile(path));
    const { operatorStates } = readValue(new ByteReader(bytes)) as { operatorStates: Map<number, unknown[]> };
    const elements = operatorStates.get(state.id);
    if (elements === undefined) continue;
    if (state.kind !== 'broadcast') {
      yield [{ key: worker, value: elements }];
      continue;
    }
    // Every worker has the same.
    return yield (elements as [Key, unknown][]).map(([key, value]) => ({ key, value }));
  }
}
