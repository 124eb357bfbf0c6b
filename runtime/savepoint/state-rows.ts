/** Reads the states of a savepoint as plain rows. */
import { readFile } from 'node:fs/promises';
import type { WorkerPart } from '../checkpoint/manifest.ts';
import { ByteReader } from '../codec/bytes.ts';
import type { Key } from '../codec/key-codec.ts';
import { readValue } from '../codec/value-codec.ts';
import { isKeyed, type StateCatalog, type StateDescriptor } from '../state/descriptors.ts';
import { EntryHeader } from '../state/entry-value.ts';
import type { StoredEntry } from '../state/rocks-store.ts';
import { addressOf, contentsOf, type KeyContent } from '../state/state-reading.ts';
import type { ObjectStore } from '../storage/object-store.ts';
import type { Extras } from '../worker/worker-state.ts';
import { SavepointError } from './location.ts';
import type { Savepoint } from './savepoint.ts';
import { withLocalCopy } from './scratch-files.ts';
import { storedEntries } from './stored-parts.ts';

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

/** The rows of these states, in runs. One must be read to its end before the next is asked for. */
export async function* rowsOfAll(
  savepoint: Savepoint,
  states: readonly StateDescriptor[],
  scratch: string,
): AsyncGenerator<[StateDescriptor, Iterable<StateRow>]> {
  const time = Date.parse(savepoint.checkpoint.time);
  for await (const [state, entries] of storedEntries(savepoint, states.filter(isKeyed), scratch)) {
    if (state.kind === 'timers') yield [state, Iterator.from(entries).map(timerRow)];
    else yield [state, contentsOf(entries, state, time).map((content) => rowOf(state, content))];
  }
  const others = states.filter((state) => !isKeyed(state));
  for (const [worker, part] of others.length === 0 ? [] : savepoint.checkpoint.parts.entries()) {
    const { operatorStates } = await readExtras(savepoint.store, part, scratch);
    for (const state of others) {
      const elements = operatorStates.get(state.id);
      if (elements === undefined) continue;
      if (state.kind !== 'broadcast') yield [state, [{ key: worker, value: elements }]];
      // Every worker has the same.
      else if (worker === 0) yield [state, (elements as [Key, unknown][]).map(([key, value]) => ({ key, value }))];
    }
  }
}

export async function* rowsOf(
  savepoint: Savepoint,
  state: StateDescriptor,
  scratch: string,
): AsyncGenerator<Iterable<StateRow>> {
  for await (const [, rows] of rowsOfAll(savepoint, [state], scratch)) yield rows;
}

export async function readExtras(store: ObjectStore, { extras }: WorkerPart, scratch: string): Promise<Extras> {
  if (extras === undefined) return { operatorStates: new Map(), inFlight: [] };
  return readValue(new ByteReader(await withLocalCopy(store, extras, scratch, (path) => readFile(path)))) as Extras;
}

function rowOf({ kind }: StateDescriptor, { key, namespace, value }: KeyContent): StateRow {
  return { key, namespace, value: kind === 'map' ? [...(value as Map<Key, unknown>)] : value };
}

function timerRow(entry: StoredEntry): StateRow {
  const { key, path, time } = addressOf(entry, new EntryHeader().read(new ByteReader(entry.value)), true);
  return { key, namespace: path, value: time };
}
