/** Builds one worker's table from whichever bases and segments of a checkpoint overlap its key groups. */
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { ByteWriter } from '../codec/bytes.ts';
import type { Gradual } from '../state/entry-cache.ts';
import { stateIdAt, statePrefix } from '../state/entry-key.ts';
import { gradually } from '../state/gradually.ts';
import { type KeyGroupRange, MOST_KEY_GROUPS, within } from '../state/key-groups.ts';
import { type RocksOptions, RocksStore } from '../state/rocks-store.ts';
import { type EntryVisitor, readSegment } from '../state/segment.ts';
import { StateTable } from '../state/state-table.ts';
import { digestFile } from '../storage/digest.ts';
import { checkUndamaged, LocalDamageError } from '../storage/local-damage.ts';
import type { Base, Segment, WorkerPart } from './manifest.ts';
import type { WorkerFiles } from './worker-files.ts';

const ROWS_PER_STEP = 1024;
/** A large value counts as a row for each of these. */
const ROW_BYTES = 1024;

export interface TableOptions {
  backend: 'rocksdb' | 'hashmap';
  cacheBytes: number;
  rocks: RocksOptions;
  range: KeyGroupRange;
  /** Entries of any other state are left behind. */
  stateIds: ReadonlySet<number>;
}

/** What the table's content is stored as, which later checkpoints build on. */
export interface Lineage {
  bases: Base[];
  segments: Segment[];
  /** The base whose files the table's RocksDB was opened from. */
  opened?: Base;
}

export interface RestoredTable {
  table: StateTable;
  lineage: Lineage;
  options: TableOptions;
}

function shareOf(parts: readonly WorkerPart[], range: KeyGroupRange): Lineage {
  return {
    bases: within(
      parts.flatMap((part) => part.bases),
      range,
    ),
    segments: within(
      parts.flatMap((part) => part.segments),
      range,
    ),
  };
}

function replayInto(table: StateTable, stateIds: ReadonlySet<number>): EntryVisitor {
  return (source, keyStart, keyLength, valueLength) => {
    if (stateIds.has(stateIdAt(source, keyStart))) table.replay(source, keyStart, keyLength, valueLength);
  };
}

/** Fetches all at once, and replays each as soon as its turn has come. */
async function replaySegments(segments: readonly Segment[], files: WorkerFiles, replay: EntryVisitor): Promise<void> {
  const paths = segments.map(() => files.newPath('restored.seg'));
  const fetches = segments.map((segment, i) => files.fetch(segment.file, paths[i]!));
  const allFetched = Promise.allSettled(fetches);
  try {
    for (const [i, segment] of segments.entries()) {
      await fetches[i];
      const path = paths[i]!;
      // It may have waited long since it was verified, and a segment has no checksum of its own.
      await readSegment(path, segment.range, replay).finally(async () =>
        checkUndamaged(path, segment.file, await digestFile(path)),
      );
    }
  } finally {
    await allFetched;
    await Promise.all(paths.map((path) => rm(path, { force: true })));
  }
}

/** Applies a later checkpoint to a table that is otherwise untouched. False unless it merely adds segments. */
export async function catchUp(
  restored: RestoredTable,
  parts: readonly WorkerPart[],
  files: WorkerFiles,
  options: TableOptions,
): Promise<boolean> {
  const { table, lineage } = restored;
  const { bases, segments } = shareOf(parts, options.range);
  const nameOf = ({ file, range }: Segment): string => `${file.key} ${range.from} ${range.to}`;
  const applied = new Set(lineage.segments.map(nameOf));
  const added = segments.filter((segment) => !applied.has(nameOf(segment)));
  const extendsIt = segments.length - added.length === applied.size && isDeepStrictEqual(bases, lineage.bases);
  if (!extendsIt || !isDeepStrictEqual(options, restored.options)) return false;
  try {
    await replaySegments(added, files, replayInto(table, options.stateIds));
  } catch (error) {
    if (error instanceof LocalDamageError) return false;
    // Nothing wrong has been applied, and replaying the same segments again is harmless.
    throw error;
  }
  lineage.segments = segments;
  return true;
}

export async function restoreTable(
  parts: readonly WorkerPart[],
  files: WorkerFiles,
  options: TableOptions,
): Promise<RestoredTable> {
  const { range, stateIds } = options;
  const { bases, segments } = shareOf(parts, range);
  const width = (base: Base): number => base.range.to - base.range.from;
  const opened = options.backend === 'rocksdb' ? bases.toSorted((a, b) => width(b) - width(a))[0] : undefined;

  const folders = new Map(bases.map((base) => [base, files.newPath('rocksdb')]));
  await Promise.all(
    bases.flatMap((base) => base.files.map((file) => files.fetch(file, join(folders.get(base)!, file.name)))),
  );

  const folder = opened ? folders.get(opened)! : files.newPath('rocksdb');
  const store = options.backend === 'rocksdb' ? new RocksStore(folder, options.rocks) : undefined;
  if (store && opened) await gradually(removeForeign(store, opened, stateIds));
  const table = new StateTable(options.cacheBytes, store, opened === undefined);
  const replay = replayInto(table, stateIds);
  for (const base of bases.filter((other) => other !== opened)) {
    const other = new RocksStore(folders.get(base)!, options.rocks);
    await gradually(visitStore(other, base.range, replay));
    await other.destroy();
  }
  await replaySegments(segments, files, replay).catch(async (error: unknown) => {
    await store?.destroy();
    throw error;
  });
  return { table, lineage: { bases, segments, opened }, options };
}

/** The binding has no range delete, so this costs as much as the state that other workers have taken over. */
function* removeForeign(store: RocksStore, base: Base, stateIds: ReadonlySet<number>): Gradual {
  const { from, to } = base.range;
  const spans: [Buffer, Buffer][] = [
    [statePrefix(0), statePrefix(from)],
    [statePrefix(to), statePrefix(MOST_KEY_GROUPS + 1)],
  ];
  for (const id of base.stateIds.filter((stored) => !stateIds.has(stored))) {
    for (let group = from; group < to; group++) spans.push([statePrefix(group, id), statePrefix(group, id + 1)]);
  }
  let rows = 0;
  for (const [start, end] of spans) {
    for (const { key } of store.scan(start, end, false)) {
      store.remove(key);
      if (++rows % ROWS_PER_STEP === 0) yield;
    }
  }
}

export function* visitStore(store: RocksStore, range: KeyGroupRange, visit: EntryVisitor): Gradual {
  const entry = new ByteWriter();
  let rows = 0;
  for (const { key, value } of store.scan(statePrefix(range.from), statePrefix(range.to), false)) {
    entry.length = 0;
    entry.append(key);
    entry.append(value);
    visit(entry, 0, key.length, value.length);
    rows += Math.ceil(entry.length / ROW_BYTES);
    if (rows < ROWS_PER_STEP) continue;
    rows = 0;
    yield;
  }
}
