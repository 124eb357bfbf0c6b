import { rm } from 'node:fs/promises';
import type { Gradual } from '../state/entry-cache.ts';
import { gradually } from '../state/gradually.ts';
import type { KeyGroupRange } from '../state/key-groups.ts';
import { SegmentWriter } from '../state/segment.ts';
import type { StateTable } from '../state/state-table.ts';
import type { FileDigest } from '../storage/object-store.ts';
import type { Segment, StoredFile } from './manifest.ts';
import { allSettled, type WorkerFiles } from './worker-files.ts';

/** This much is worth a segment of its own. */
const LEAST_BYTES_AHEAD = 16 * 2 ** 20;
/** A seal may walk all of the cache, so a large one is sealed less often. */
const CACHE_SHARE_AHEAD = 1 / 32;
/** Entries that are being written more often than this would only be logged again. */
const MOST_WRITES_PER_ENTRY = 1.1;

/** A sealed segment, which has its file once it is uploaded. */
export interface LogSegment extends Omit<Segment, 'file'> {
  file?: StoredFile;
  local?: { path: string; digest: FileDigest; uploading?: Promise<void> };
}

/** Cuts a table's changes into segments, and uploads them. */
export class Changelog {
  segments: LogSegment[];
  /** The entries of all that it has sealed. */
  logged = 0;
  /** Set once changes that are marked as logged have got into no segment. */
  private fault: unknown;
  private readonly table: StateTable;
  private readonly files: WorkerFiles;
  private readonly range: KeyGroupRange;
  private open: SegmentWriter;
  private sealing: Gradual | undefined;
  private writesAtSeal = 0;
  /** How many calls of `store` are under way. */
  private storing = 0;

  constructor(table: StateTable, files: WorkerFiles, range: KeyGroupRange, segments: Segment[]) {
    this.table = table;
    this.files = files;
    this.range = range;
    this.segments = segments;
    this.open = new SegmentWriter(files.newPath('log.seg'));
    table.cache.rollLog(this.open);
  }

  /** Whether so much has changed that it should not wait for the barrier. */
  get isWorthStoring(): boolean {
    const { writes, cache } = this.table;
    const { entries, bytes } = cache.changed;
    return (
      this.storing === 0 &&
      bytes >= Math.max(LEAST_BYTES_AHEAD, cache.pages.bytes * CACHE_SHARE_AHEAD) &&
      writes - this.writesAtSeal <= entries * MOST_WRITES_PER_ENTRY
    );
  }

  /** Ends the open segment at the call, and resolves when that is among `segments`. */
  async seal(leastShare?: number): Promise<void> {
    for (const _ of this.sealing ?? []);
    if (this.fault) throw this.fault;
    const sealed = this.open;
    this.open = new SegmentWriter(this.files.newPath('log.seg'));
    this.writesAtSeal = this.table.writes;
    this.sealing = this.finish(sealed, this.table.cache.rollLog(this.open));
    await gradually(this.sealing, leastShare);
  }

  /** Seals, and resolves when every segment has its file. */
  async store(leastShare?: number): Promise<void> {
    this.storing++;
    try {
      await this.seal(leastShare);
      await allSettled(this.segments.map((segment) => this.upload(segment)));
    } finally {
      this.storing--;
    }
  }

  /** Puts these in the place of the first `count` segments. */
  replace(count: number, segments: Segment[]): void {
    for (const { local } of this.segments.slice(0, count)) {
      if (local) void Promise.allSettled([local.uploading]).then(() => rm(local.path, { force: true }));
    }
    this.segments = [...segments, ...this.segments.slice(count)];
  }

  private *finish(sealed: SegmentWriter, logging: Gradual): Gradual {
    try {
      yield* logging;
      sealed.flush();
    } catch (error) {
      this.fault = error;
      throw error;
    }
    const { entries, path, digest } = sealed;
    this.logged += entries;
    if (entries > 0) this.segments.push({ range: this.range, entries, local: { path, digest } });
  }

  private async upload(segment: LogSegment): Promise<void> {
    const { local } = segment;
    if (local === undefined) return;
    const send = async (): Promise<void> => {
      segment.file = await this.files.upload(this.files.newKey('log.seg'), local.path, local.digest);
      segment.local = undefined;
      await rm(local.path);
    };
    local.uploading ??= send().finally(() => {
      local.uploading = undefined;
    });
    await local.uploading;
  }
}
