/** A private copy of a savepoint's whole state, on local disk, that edits work on. */
import { setImmediate } from 'node:timers/promises';
import { messageOf } from '../../api/errors.ts';
import { ByteReader, ByteWriter } from '../codec/bytes.ts';
import { type Key, keyIdentity } from '../codec/key-codec.ts';
import { copyValue } from '../codec/plain-data.ts';
import { readValue, writeValue } from '../codec/value-codec.ts';
import { describeKey } from '../dataflow/step-error.ts';
import type { StateDescriptor } from '../state/descriptors.ts';
import { isKeyed } from '../state/descriptors.ts';
import { EntryHeader, writeHeader } from '../state/entry-value.ts';
import { KeyedState } from '../state/keyed-state.ts';
import { inListOrder, readListEntry } from '../state/list-layout.ts';
import type { StoredEntry } from '../state/rocks-store.ts';
import { StateHost } from '../state/state-host.ts';
import { addressOf, entriesOf } from '../state/state-reading.ts';
import type { StateTable } from '../state/state-table.ts';
import { synchronous } from '../steps/stateless.ts';
import type { Extras } from '../worker/worker-state.ts';
import { runsOf } from './runs.ts';
import type { StateRow } from './state-rows.ts';

/** Signals are heard only when the event loop turns. */
const ROWS_PER_TURN = 1024;

/** Where a value is stored. */
export interface ValuePlace {
  /** As in a row. */
  key: Key;
  /** A map's key, or the namespace in a built-in step. */
  subKey?: Key;
  /** The version of the state that wrote it. */
  version: number;
}

export type Change<Old = unknown, New = unknown> = (value: Old, place: ValuePlace) => New | undefined;
export type Rows = Iterable<StateRow> | AsyncIterable<StateRow>;

function failureAt({ uid, name }: StateDescriptor, key: unknown, cause: unknown): Error {
  return new Error(`state "${name}" of step "${uid}", key ${describeKey(key)}: ${messageOf(cause)}`, { cause });
}

function arrayOf<T>(value: unknown, what: string): T[] {
  if (Array.isArray(value) || value instanceof Map || value instanceof Set) return [...value] as T[];
  throw new TypeError(`the value must be an array of ${what}`);
}

export class Workbench {
  readonly table: StateTable;
  /** By worker. */
  readonly extras: Extras[];
  private readonly keyGroups: number;
  /** Of the savepoint, which decides what has expired. */
  private readonly time: number;

  constructor(table: StateTable, extras: Extras[], keyGroups: number, time: number) {
    this.table = table;
    this.extras = extras;
    this.keyGroups = keyGroups;
    this.time = time;
  }

  /** Each value keeps its time to live, and its version unless one is given. */
  async change(state: StateDescriptor, change: Change, version: number | undefined): Promise<void> {
    const changed = (value: unknown, place: ValuePlace): unknown => {
      try {
        return copyValue(synchronous(change(value, place), 'a change function'));
      } catch (error) {
        throw failureAt(state, place.key, error);
      }
    };
    if (isKeyed(state)) {
      const entries = entriesOf(this.table, { from: 0, to: this.keyGroups }, state.id);
      for await (const run of runsOf(state.kind === 'list' ? inListOrder(entries) : entries))
        this.changeKeyed(state, run, changed, version);
    } else this.changeUnkeyed(state, changed);
  }

  async add(state: StateDescriptor, rows: Rows): Promise<void> {
    const adder = isKeyed(state) ? this.keyedAdder(state) : this.unkeyedAdder(state);
    let added = 0;
    for await (const row of rows) {
      if (++added % ROWS_PER_TURN === 0) await setImmediate();
      try {
        if (row?.key === undefined || row.value === undefined) throw new TypeError('a row needs a key and a value');
        adder(row);
      } catch (error) {
        throw failureAt(state, row?.key, error);
      }
    }
  }

  private changeKeyed(
    state: StateDescriptor,
    entries: Iterable<StoredEntry>,
    change: Change,
    newVersion: number | undefined,
  ): void {
    const { table } = this;
    const header = new EntryHeader();
    const entryKey = new ByteWriter();
    const encoded = new ByteWriter();
    const isList = state.kind === 'list';
    for (const entry of entries) {
      const stored = new ByteReader(entry.value);
      if (header.read(stored).isExpired(state, this.time)) continue;
      const { key, path } = addressOf(entry, header);
      const { timestamp, version } = header;
      const { chunks, elements } = isList
        ? readListEntry(stored, path === undefined)
        : { elements: [readValue(stored)] };
      const values = elements
        .map((value) => change(value, { key, subKey: isList ? undefined : path, version }))
        .filter((value) => value !== undefined);
      if (chunks !== undefined && chunks + values.length > 0) values.unshift(chunks);
      entryKey.length = 0;
      entryKey.append(entry.key);
      if (values.length === 0) {
        table.remove(entryKey);
        continue;
      }
      writeHeader(encoded, timestamp, newVersion ?? version, header.key, header.path);
      for (const value of values) writeValue(encoded, value);
      table.put(entryKey, encoded);
    }
  }

  private changeUnkeyed({ id, kind, version }: StateDescriptor, change: Change): void {
    const elementsOf = (worker: number): unknown[] => this.extras[worker]!.operatorStates.get(id) ?? [];
    if (kind === 'broadcast') {
      const pairs = (elementsOf(0) as [Key, unknown][]).map(([key, value]) => [key, change(value, { key, version })]);
      const kept = pairs.filter(([, value]) => value !== undefined);
      for (const { operatorStates } of this.extras) operatorStates.set(id, kept);
      return;
    }
    for (const [key, { operatorStates }] of this.extras.entries()) {
      const elements = elementsOf(key).map((element) => change(element, { key, version }));
      operatorStates.set(
        id,
        elements.filter((element) => element !== undefined),
      );
    }
  }

  /** It writes through the handles that a job uses, so the entries are the same as a job's. */
  private keyedAdder(state: StateDescriptor): (row: StateRow) => void {
    const { table, keyGroups } = this;
    const host = new StateHost({ now: Date.now });
    const keyed = new KeyedState(state.uid, host);
    const write = writerOf(keyed, state);
    host.bind({ table, keyGroups, range: { from: 0, to: keyGroups }, descriptors: [state], timersInMemory: 1024 });
    return (row) => {
      keyed.scope.set(row.key);
      write(row);
    };
  }

  private unkeyedAdder({ id, kind }: StateDescriptor): (row: StateRow) => void {
    const lists = this.extras.map(({ operatorStates }) => [...(operatorStates.get(id) ?? [])]);
    const isBroadcast = kind === 'broadcast';
    for (const [worker, { operatorStates }] of this.extras.entries())
      operatorStates.set(id, lists[isBroadcast ? 0 : worker]!);
    if (!isBroadcast) {
      return ({ key, value }) => {
        if (!Number.isInteger(key) || (key as number) < 0) throw new TypeError("the key must be a worker's index");
        for (const element of arrayOf(value, 'elements'))
          lists[(key as number) % lists.length]!.push(copyValue(element));
      };
    }
    const pairs = lists[0] as [Key, unknown][];
    const indexes = new Map(pairs.map(([key], index) => [keyIdentity(key), index]));
    return ({ key, value }) => {
      const index = indexes.get(keyIdentity(key)) ?? pairs.length;
      indexes.set(keyIdentity(key), index);
      pairs[index] = copyValue([key, value]);
    };
  }
}

function writerOf(keyed: KeyedState, { name, kind, version, ttlMs }: StateDescriptor): (row: StateRow) => void {
  const options = { version, ttl: ttlMs };
  if (kind === 'timers') {
    const timers = keyed.ownTimers(name, () => {});
    return ({ value, namespace }) => timers.add(value as number, namespace);
  }
  if (kind === 'list') {
    const list = keyed.list(name, options);
    return ({ value }) => list.addAll(arrayOf(value, 'elements'));
  }
  if (kind === 'map') {
    const map = keyed.map(name, options);
    return ({ value }) => {
      for (const pair of arrayOf<[Key, unknown]>(value, '[key, value] pairs')) {
        if (!Array.isArray(pair) || pair.length !== 2) throw new TypeError('a map takes [key, value] pairs');
        map.put(...pair);
      }
    };
  }
  const cells = keyed.namespaced(name, options);
  return ({ value, namespace }) => cells.set(namespace, value);
}
