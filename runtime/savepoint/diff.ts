/** Compares two savepoints row by row, whatever their parallelism, backend or number of key groups. */
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { ByteReader } from '../codec/bytes.ts';
import { keyGroupOf, keyIdentity } from '../codec/key-codec.ts';
import { encodeValue, readValue } from '../codec/value-codec.ts';
import { type StateDescriptor, sameState } from '../state/descriptors.ts';
import { RocksStore } from '../state/rocks-store.ts';
import { runsOf } from './runs.ts';
import type { Savepoint } from './savepoint.ts';
import { rowsOfAll, type StateRow } from './state-rows.ts';
import { SCRATCH_ROCKS } from './stored-parts.ts';

export interface Difference extends Omit<StateRow, 'value'> {
  uid: string;
  state: string;
  change: 'added' | 'removed' | 'changed';
  before?: unknown;
  after?: unknown;
}

/** The first savepoint's rows wait on disk, and each row of the second takes its counterpart from there. */
export async function* differences(
  [first, second]: [Savepoint, Savepoint],
  isWanted: (state: StateDescriptor) => boolean,
  scratch: string,
): AsyncGenerator<Difference> {
  const statesOf = ({ checkpoint }: Savepoint): StateDescriptor[] => checkpoint.catalog.states.filter(isWanted);
  const all = [...statesOf(first), ...statesOf(second)];
  const numbers = new Map(all.map((state) => [state, all.findIndex((other) => sameState(other, state))]));
  /** It begins with the key group, so that rows arrive in its order and neither writes nor reads jump about. */
  const identityOf = (state: StateDescriptor, { key, namespace, value }: StateRow): Buffer => {
    // A key may have many timers.
    const time = state.kind === 'timers' ? keyIdentity(value as number) : '';
    const text = `\0\0\0\0${time}${keyIdentity(key)}${namespace === undefined ? '' : keyIdentity(namespace)}`;
    const identity = Buffer.from(text, 'latin1');
    identity.writeUInt16BE(keyGroupOf(key, first.checkpoint.keyGroups));
    identity.writeUInt16BE(numbers.get(state)!, 2);
    return identity;
  };
  const placeOf = ({ uid, name }: StateDescriptor, { key, namespace }: StateRow): Omit<Difference, 'change'> => ({
    uid,
    state: name,
    key,
    namespace,
  });
  const decode = (bytes: Buffer): StateRow => readValue(new ByteReader(Buffer.from(bytes))) as StateRow;
  const waiting = new RocksStore(join(scratch, 'waiting'), SCRATCH_ROCKS);
  try {
    for await (const [state, rows] of rowsOfAll(first, statesOf(first), scratch)) {
      for (const row of rows) waiting.put(identityOf(state, row), encodeValue(row));
    }
    for await (const [state, rows] of rowsOfAll(second, statesOf(second), scratch)) {
      for (const row of rows) {
        const identity = identityOf(state, row);
        const stored = waiting.get(identity);
        if (stored === undefined) {
          yield { ...placeOf(state, row), change: 'added', after: row.value };
          continue;
        }
        const before = decode(stored).value;
        waiting.remove(identity);
        if (!isDeepStrictEqual(before, row.value))
          yield { ...placeOf(state, row), change: 'changed', before, after: row.value };
      }
    }
    for await (const run of runsOf(waiting.scan(Buffer.of(0, 0), Buffer.of(0xff, 0xff, 0xff), false))) {
      for (const { key, value } of run) {
        const row = decode(value);
        yield { ...placeOf(all[key.readUInt16BE(2)]!, row), change: 'removed', before: row.value };
      }
    }
  } finally {
    await waiting.destroy();
  }
}
