import { parseDuration } from '../../api/units.ts';
import { ByteReader, ByteWriter } from '../codec/bytes.ts';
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

const encoded = new ByteWriter();
const pathReader = new ByteReader();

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
  /** Of the entry that was last found. */
  protected readonly header = new EntryHeader();
  protected readonly ttl: TtlOptions | undefined;
  protected table!: StateTable;
  private readonly scope: KeyScope;
  private readonly clock: Clock;
  private readonly options: CellOptions<T>;
  private descriptor!: StateDescriptor;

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
    return stored === undefined ? undefined : this.fromStored(readValue(stored), this.header.version);
  }

  has(path?: Key): boolean {
    return this.findAt(path) !== undefined;
  }

  set(path: Key | undefined, value: T): void {
    const stored = this.toStored(value);
    const entry = this.entryAt();
    this.begin(encoded, path === undefined || writeKey(entry, path) ? undefined : path);
    this.encode(encoded, stored);
    this.table.put(entry, encoded);
  }

  remove(path?: Key): void {
    this.table.remove(this.entryAt(path));
  }

  /** The members of a collection, in the order of their paths. */
  *members(): Generator<[path: Key, value: T], void, void> {
    const { header, scope } = this;
    for (const [entry, stored] of this.storedMembers()) {
      const path = header.path ?? readKey(pathReader.pointAt(entry, scope.keyEnd, entry.length - scope.keyEnd))!;
      yield [path, this.fromStored(readValue(stored), header.version)];
    }
  }

  hasMembers(): boolean {
    const [any] = this.table.members(this.entryAt(), 1);
    if (any === undefined) return false;
    // Not `find`, which would refresh whichever member the cache happened to give.
    const isLive = (path: string): boolean => {
      const stored = this.table.get(this.memberEntry(path));
      return stored !== undefined && !this.header.read(stored).isExpired(this.descriptor, this.clock.now());
    };
    return this.ttl === undefined || isLive(any) || this.table.members(this.entryAt()).some(isLive);
  }

  removeMembers(): void {
    for (const path of this.table.members(this.entryAt())) this.table.remove(this.memberEntry(path));
  }

  protected *storedMembers(): Generator<[entry: ByteWriter, stored: ByteReader], void, void> {
    for (const path of this.table.members(this.entryAt())) {
      const entry = this.memberEntry(path);
      const stored = this.find(entry);
      if (stored !== undefined) yield [entry, stored];
    }
  }

  /** Starts a new value with its header. */
  protected begin(out: ByteWriter, inexactPath?: Key): void {
    const timestamp = this.ttl === undefined ? Number.NaN : this.clock.now();
    writeHeader(out, timestamp, this.declaration.version, this.scope.longKey, inexactPath);
  }

  protected encode(out: ByteWriter, stored: unknown): void {
    const { name } = this.options;
    try {
      writeValue(out, stored);
    } catch (error) {
      if (error instanceof NotPlainDataError) error.message = `state "${name}": ${error.message}`;
      throw error;
    }
    if (out.length > MAX_VALUE_BYTES)
      throw new RangeError(`state "${name}": a value of ${out.length} bytes is over the 256 MiB limit`);
  }

  protected toStored(value: T): unknown {
    const { codec } = this.options;
    return codec === undefined ? value : codec.encode(value);
  }

  protected fromStored(stored: unknown, version: number): T {
    const { codec, migrate, kind } = this.options;
    if (version !== this.declaration.version) return migrate!(stored, { version, kind }) as T;
    return codec === undefined ? (stored as T) : codec.decode(stored);
  }

  protected findAt(path: Key | undefined): ByteReader | undefined {
    const entry = this.entryAt(path);
    this.habit.note(path);
    return this.find(entry);
  }

  /** The entry's value, with its header read into `header`. */
  protected find(entry: ByteWriter): ByteReader | undefined {
    const stored = this.table.get(entry);
    if (stored === undefined) return undefined;
    this.header.read(stored);
    return this.ttl === undefined ? stored : this.applyTtl(entry, stored, this.ttl);
  }

  private memberEntry(path: string): ByteWriter {
    const entry = this.entryAt();
    entry.latin1(path);
    return entry;
  }

  private applyTtl(entry: ByteWriter, stored: ByteReader, ttl: TtlOptions): ByteReader | undefined {
    const { header } = this;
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
}
