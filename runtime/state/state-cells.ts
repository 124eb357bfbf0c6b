import { parseDuration } from '../../api/units.ts';
import { ByteReader, ByteWriter, hashBytes } from '../codec/bytes.ts';
import { type Key, readKey, writeKey } from '../codec/key-codec.ts';
import { NotPlainDataError } from '../codec/plain-data.ts';
import { readValue, writeValue } from '../codec/value-codec.ts';
import type { KeyedStateKind, StateOptions, TtlOptions } from '../sdk/state.ts';
import type { StateDeclaration, StateDescriptor } from './descriptors.ts';
import { EntryHeader, writeHeader } from './entry-value.ts';
import type { KeyScope } from './key-scope.ts';
import { ReadHabit } from './read-ahead.ts';
import type { Clock, DeclaredState, StateBinding } from './state-host.ts';
import type { StateTable } from './state-table.ts';

const MAX_VALUE_BYTES = 256 * 1024 * 1024;

const header = new EntryHeader();
const encoded = new ByteWriter();
const pathReader = new ByteReader();
const hashes = new Int32Array(64);

export interface CellOptions<T> extends StateOptions<T> {
  uid: string;
  name: string;
  kind: KeyedStateKind;
}

/** The entries of one state under the current key, each at a path. It applies the state's TTL, version and codec. */
export class StateCells<T> implements DeclaredState {
  readonly declaration: StateDeclaration;
  readonly habit = new ReadHabit();
  id = 0;
  convert: DeclaredState['convert'];
  private readonly scope: KeyScope;
  private readonly clock: Clock;
  private readonly options: CellOptions<T>;
  private readonly ttl: TtlOptions | undefined;
  private descriptor!: StateDescriptor;
  private table!: StateTable;

  constructor(scope: KeyScope, clock: Clock, options: CellOptions<T>) {
    const { uid, name, kind, ttl, version = 0 } = options;
    this.scope = scope;
    this.clock = clock;
    this.options = options;
    this.ttl = typeof ttl === 'object' || ttl === undefined ? ttl : { time: ttl };
    const ttlMs = this.ttl && parseDuration(this.ttl.time);
    this.declaration = { uid, name, kind, version, migrates: options.migrate !== undefined, ttlMs };
  }

  bind(descriptor: StateDescriptor, binding: StateBinding): void {
    this.id = descriptor.id;
    this.descriptor = descriptor;
    this.table = binding.table;
    // A list's elements are found by their index, unless some may have expired.
    if (this.options.kind === 'list' && !this.expires) binding.table.cache.chains.leaveOut(descriptor.id);
    this.scope.assign(binding.keyGroups, binding.range);
  }

  /** The key of the entry at `path`, valid until the next call on any state of this step. */
  entryAt(path?: Key): ByteWriter {
    const entry = this.scope.entryOf(this.id);
    if (path !== undefined) writeKey(entry, path);
    return entry;
  }

  get(path?: Key): T | undefined {
    const stored = this.findAt(path);
    return stored === undefined ? undefined : this.decode(stored);
  }

  get expires(): boolean {
    return this.ttl !== undefined;
  }

  /** The values at the paths from 0 up to, but without, `count`. Unlike `get`, it tells a stored undefined from none. */
  numbered(count: number): T[] {
    const values: T[] = [];
    for (let index = 0; index < count; index++) {
      if (index % hashes.length === 0) this.touch(index, Math.min(count - index, hashes.length));
      const stored = this.find(this.entryAt(index));
      if (stored !== undefined) values.push(this.decode(stored));
    }
    return values;
  }

  has(path?: Key): boolean {
    return this.findAt(path) !== undefined;
  }

  set(path: Key | undefined, value: T): void {
    const { codec } = this.options;
    this.setStored(path, codec === undefined ? value : codec.encode(value));
  }

  /** A list keeps its length at the empty path, where neither codec nor migration applies. */
  getStored(): unknown {
    const stored = this.findAt(undefined);
    return stored && readValue(stored);
  }

  setStored(path: Key | undefined, stored: unknown): void {
    const entry = this.entryAt();
    const pathIsExact = path === undefined || writeKey(entry, path);
    const timestamp = this.ttl === undefined ? Number.NaN : this.clock.now();
    writeHeader(encoded, timestamp, this.declaration.version, this.scope.longKey, pathIsExact ? undefined : path);
    try {
      writeValue(encoded, stored);
    } catch (error) {
      if (error instanceof NotPlainDataError) error.message = `state "${this.options.name}": ${error.message}`;
      throw error;
    }
    if (encoded.length > MAX_VALUE_BYTES) {
      throw new RangeError(
        `state "${this.options.name}": a value of ${encoded.length} bytes is over the 256 MiB limit`,
      );
    }
    this.table.put(entry, encoded);
  }

  remove(path?: Key): void {
    this.table.remove(this.entryAt(path));
  }

  /** The members of a collection, in the order of their paths. */
  *members(): Generator<[path: Key, value: T], void, void> {
    for (const path of this.table.members(this.entryAt())) {
      const entry = this.memberEntry(path);
      const stored = this.find(entry);
      if (stored === undefined) continue;
      yield [header.path ?? readKey(pathReader.pointAt(entry, this.scope.keyEnd, path.length))!, this.decode(stored)];
    }
  }

  hasMembers(): boolean {
    const [any] = this.table.members(this.entryAt(), 1);
    if (any === undefined) return false;
    // Not `find`, which would refresh whichever member the cache happened to give.
    const isLive = (path: string): boolean => {
      const stored = this.table.get(this.memberEntry(path));
      return stored !== undefined && !header.read(stored).isExpired(this.descriptor, this.clock.now());
    };
    return this.ttl === undefined || isLive(any) || this.table.members(this.entryAt()).some(isLive);
  }

  removeMembers(): void {
    for (const path of this.table.members(this.entryAt())) this.table.remove(this.memberEntry(path));
  }

  private touch(first: number, count: number): void {
    for (let i = 0; i < count; i++) {
      const entry = this.entryAt(first + i);
      hashes[i] = hashBytes(entry.view, 0, entry.length);
    }
    this.table.cache.pages.touch(hashes, count);
  }

  private memberEntry(path: string): ByteWriter {
    const entry = this.entryAt();
    entry.latin1(path);
    return entry;
  }

  private findAt(path: Key | undefined): ByteReader | undefined {
    const entry = this.entryAt(path);
    this.habit.note(path);
    return this.find(entry);
  }

  /** The entry's value, with its header read into `header`. */
  private find(entry: ByteWriter): ByteReader | undefined {
    const stored = this.table.get(entry);
    if (stored === undefined) return undefined;
    header.read(stored);
    return this.ttl === undefined ? stored : this.applyTtl(entry, stored, this.ttl);
  }

  private applyTtl(entry: ByteWriter, stored: ByteReader, ttl: TtlOptions): ByteReader | undefined {
    const now = this.clock.now();
    const expired = header.isExpired(this.descriptor, now);
    if (!expired && ttl.refresh !== 'read') return stored;
    // A write may move the entry, so the caller reads from this copy.
    const length = stored.end - stored.position;
    writeHeader(encoded, now, header.version, header.key, header.path);
    encoded.copy(stored, stored.position, length);
    if (expired) this.table.remove(entry);
    else this.table.put(entry, encoded);
    if (expired && ttl.visibility !== 'untilCleanedUp') return undefined;
    return stored.pointAt(encoded, encoded.length - length, length);
  }

  private decode(stored: ByteReader): T {
    const { codec, migrate, kind } = this.options;
    const value = readValue(stored);
    if (header.version !== this.declaration.version) return migrate!(value, { version: header.version, kind }) as T;
    return codec === undefined ? (value as T) : codec.decode(value);
  }
}
