import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { messageOf } from '../../api/errors.ts';
import type { CheckpointSettings } from '../../api/revision.ts';
import type { Logger } from '../sdk/connector.ts';
import { gradually, UNFELT_SHARE } from '../state/gradually.ts';
import type { KeyGroupRange } from '../state/key-groups.ts';
import type { RocksStore } from '../state/rocks-store.ts';
import { SegmentWriter } from '../state/segment.ts';
import type { StateTable } from '../state/state-table.ts';
import { LocalDamageError } from '../storage/local-damage.ts';
import type { FileDigest } from '../storage/object-store.ts';
import { checkUploadedBase, isImmutable } from './base-check.ts';
import { Changelog, type LogSegment } from './changelog.ts';
import { type Base, type Segment, type StoredFile, totalSize } from './manifest.ts';
import type { Lineage } from './state-restore.ts';
import { allSettled, type WorkerFiles } from './worker-files.ts';

const MIB = 2 ** 20;
/** Each segment is one more request in a restore. */
const MOST_SEGMENTS = 64;
/** Logging an entry is cheap and putting it in a base is not, so a base waits until it saves this many for each. */
const LOGGED_PER_WRITTEN = 4;
/** Fewer than a worker has in all, so that no segment queues behind a base. */
const BASE_TRANSFERS = 2;

export interface SnapshotOptions {
  strategy: CheckpointSettings['strategy'];
  range: KeyGroupRange;
  stateIds: number[];
  log: Logger;
}

/** A new start for the lineage, which stands in for its first `replaces` segments. */
interface NewBase {
  bases: Base[];
  segments: Segment[];
  replaces: number;
}

/** Turns one worker's table into checkpoints: a base, made now and then in the background, and the segments since. */
export class StateSnapshots {
  /** While it is set, each checkpoint only adds a segment to the one before, which is what a standby can follow. */
  holdBase = false;
  private readonly table: StateTable;
  private readonly files: WorkerFiles;
  private readonly options: SnapshotOptions;
  private bases: Base[];
  private readonly changelog: Changelog;
  /** The uploaded files of the open RocksDB, by their local names. */
  private uploaded: Base['files'];
  /** The entries that were logged between the last two barriers, and in all up to the last. */
  private lastLogged = 0;
  private loggedBefore = 0;
  private wanted: 'base' | 'compaction' | undefined;
  /** The base that is being made or awaits the next barrier, with the keys that it uploads. */
  private making: { keys: string[]; done?: NewBase } | undefined;
  /** A fault of the local disk that no later checkpoint would get over, so the next one ends the worker. */
  private damage: unknown;

  constructor(table: StateTable, lineage: Lineage, files: WorkerFiles, options: SnapshotOptions) {
    this.table = table;
    this.files = files;
    this.options = options;
    this.bases = lineage.bases;
    this.changelog = new Changelog(table, files, options.range, lineage.segments);
    this.uploaded = lineage.opened?.files ?? [];
  }

  /** Has the next base leave out what was deleted, and makes it soon. */
  want(what: 'base' | 'compaction'): void {
    if (this.wanted !== 'compaction') this.wanted = what;
  }

  /** The keys of all objects that a later checkpoint may name. */
  held(): string[] {
    const files = [
      ...this.bases.flatMap((base) => base.files),
      ...this.changelog.segments.flatMap(({ file }) => file ?? []),
    ];
    return [...files.map((file) => file.key), ...(this.making?.keys ?? [])];
  }

  /** Call before the barrier. Where each checkpoint is to have a base of its own, this makes it while records flow. */
  async prepare(): Promise<void> {
    if (this.options.strategy === 'changelog' || this.holdBase) return;
    this.adoptBase();
    await this.changelog.seal();
    await this.makeBase();
  }

  /** Call several times a second. Stores a flood of changes as it comes, so that the barrier finds little. */
  storeAhead(): Promise<void> | undefined {
    if (this.options.strategy !== 'changelog' || !this.changelog.isWorthStoring) return undefined;
    // The next checkpoint tries again, and reports what fails.
    return this.changelog.store().catch(() => {});
  }

  /** Takes the state as it is at the call, however it changes while the promise is pending. */
  async snapshot(): Promise<{ bases: Base[]; segments: Segment[] }> {
    if (this.damage) throw this.damage;
    this.adoptBase();
    const { changelog } = this;
    await changelog.store(UNFELT_SHARE);
    this.lastLogged = changelog.logged - this.loggedBefore;
    this.loggedBefore = changelog.logged;
    return { bases: this.bases, segments: changelog.segments.map(({ local, ...segment }) => segment as Segment) };
  }

  /** Call after a snapshot. Starts a base if the log has grown enough to slow a restore. */
  makeBaseIfDue(): Promise<void> | undefined {
    if (this.options.strategy !== 'changelog' || this.holdBase || this.making !== undefined || !this.baseIsDue())
      return undefined;
    return this.makeBase().catch((error: unknown) => {
      this.options.log.warn(`could not store a new base, so the changelog goes on growing: ${messageOf(error)}`);
    });
  }

  private baseIsDue(): boolean {
    const { cache, store } = this.table;
    const isLog = (segment: LogSegment): boolean => store !== undefined || !segment.snapshot;
    const log = this.changelog.segments.filter(isLog);
    const sizeOf = (segments: LogSegment[]): number => totalSize(segments.flatMap(({ file }) => file ?? []));
    const baseBytes =
      totalSize(this.bases.flatMap((base) => base.files)) + sizeOf(this.changelog.segments) - sizeOf(log);
    const logged = log.reduce((sum, segment) => sum + segment.entries, 0);
    const toWrite = store === undefined ? cache.presentEntries / 2 : cache.dirtyEntries;
    const isLarge = sizeOf(log) > Math.min(Math.max(baseBytes / 4, MIB), 512 * MIB);
    // After a backfill the job has time for a base, and without one every restore would replay all of the burst.
    const hasCalmed = logged > this.lastLogged * MOST_SEGMENTS;
    const isWorthIt = isLarge && (hasCalmed || logged > toWrite * LOGGED_PER_WRITTEN);
    return this.wanted !== undefined || log.length >= MOST_SEGMENTS || isWorthIt;
  }

  /** A base holds changes up to the moment it was finished, so only a barrier after that may use it. */
  private adoptBase(): void {
    const done = this.making?.done;
    if (done === undefined || this.holdBase) return;
    this.changelog.replace(done.replaces, done.segments);
    this.making = undefined;
    this.bases = done.bases;
    this.uploaded = done.bases[0]?.files ?? [];
  }

  /** The state goes on changing meanwhile. Replaying the later segments over the base makes it exact again. */
  private async makeBase(): Promise<void> {
    const { store } = this.table;
    const making: NonNullable<StateSnapshots['making']> = { keys: [] };
    const replaces = this.changelog.segments.length;
    const compact = this.wanted === 'compaction';
    const limit = pLimit(BASE_TRANSFERS);
    const upload: Upload = (name, path, written) => {
      const key = this.files.newKey(name);
      making.keys.push(key);
      return limit(() => this.files.upload(key, path, written));
    };
    this.making = making;
    this.wanted = undefined;
    try {
      making.done = store
        ? { bases: [await this.snapshotStore(store, compact, upload)], segments: [], replaces }
        : { bases: [], segments: await this.snapshotCache(upload), replaces };
    } catch (error) {
      if (error instanceof LocalDamageError) this.damage = error;
      this.making = undefined;
      this.want(compact ? 'compaction' : 'base');
      throw error;
    }
  }

  private async snapshotStore(store: RocksStore, compact: boolean, upload: Upload): Promise<Base> {
    const { range, stateIds, strategy } = this.options;
    const folder = this.files.newPath('base');
    await gradually(this.table.cache.drain(), strategy === 'changelog' ? UNFELT_SHARE : undefined);
    if (compact) await store.compact();
    try {
      await store.snapshot(folder);
      const uploaded = new Map(this.uploaded.map((file) => [file.name, file]));
      const entries = await readdir(folder, { withFileTypes: true });
      const files = await allSettled(
        entries
          .filter((entry) => entry.isFile())
          .map(async ({ name }) => {
            const known = isImmutable(name) ? uploaded.get(name) : undefined;
            if (known && strategy !== 'full') return known;
            return { ...(await upload(name, join(folder, name), known)), name };
          }),
      );
      await checkUploadedBase({ folder, known: [...uploaded.keys()] });
      return { range, stateIds, files };
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }

  private async snapshotCache(upload: Upload): Promise<Segment[]> {
    const writer = new SegmentWriter(this.files.newPath('base.seg'));
    try {
      await gradually(this.table.cache.visitPresent(writer.add.bind(writer)));
      writer.flush();
      if (writer.entries === 0) return [];
      return [
        {
          range: this.options.range,
          entries: writer.entries,
          file: await upload('base.seg', writer.path, writer.digest),
          snapshot: true,
        },
      ];
    } finally {
      await rm(writer.path, { force: true });
    }
  }
}

type Upload = (name: string, path: string, written: FileDigest | undefined) => Promise<StoredFile>;
