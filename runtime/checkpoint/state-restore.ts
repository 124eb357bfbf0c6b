/** Builds one worker's table from whichever bases and segments of a checkpoint overlap its key groups. */
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { ByteWriter } from '../codec/bytes.ts';
import type { Gradual } from '../state/entry-cache.ts';
import { stateIdAt, statePrefix } from '../state/entry-key.ts';
import { gradually } from '../state/gradually.ts';
import { type KeyGroupRange, MOST_KEY_GROUPS, within } from '../state/key-groups.ts';
import { type RocksOptions, RocksStore } from '../state/rocks-store.ts';
import { type EntryVisitor, readSegment } from '../state/segment.ts';
import { StateTable } from '../state/state-table.ts';
import type { Base, Segment, WorkerPart } from './manifest.ts';
import type { WorkerFiles } from './worker-files.ts';

const ROWS_PER_STEP = 1024;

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

export async function restoreTable(
  parts: readonly WorkerPart[],
  files: WorkerFiles,
  options: TableOptions,
): Promise<{ table: StateTable; lineage: Lineage }> {
  const { range, stateIds } = options;
  const bases = within(
    parts.flatMap((part) => part.bases),
    range,
  );
  const segments = within(
    parts.flatMap((part) => part.segments),
    range,
  );
  const width = (base: Base): number => base.range.to - base.range.from;
  const opened = options.backend === 'rocksdb' ? bases.toSorted((a, b) => width(b) - width(a))[0] : undefined;

  const folders = new Map(bases.map((base) => [base, files.newPath('rocksdb')]));
  const paths = segments.map(() => files.newPath('restored.seg'));
  await Promise.all([
    ...bases.flatMap((base) => base.files.map((file) => files.fetch(file, join(folders.get(base)!, file.name)))),
    ...segments.map((segment, i) => files.fetch(segment.file, paths[i]!)),
  ]);

  const folder = opened ? folders.get(opened)! : files.newPath('rocksdb');
  const store = options.backend === 'rocksdb' ? new RocksStore(folder, options.rocks) : undefined;
  if (store && opened) await gradually(removeForeign(store, opened, stateIds));
  const table = new StateTable(options.cacheBytes, store, opened === undefined);
  const replay: EntryVisitor = (source, keyStart, keyLength, valueLength) => {
    if (stateIds.has(stateIdAt(source, keyStart))) table.replay(source, keyStart, keyLength, valueLength);
  };
  for (const base of bases.filter((other) => other !== opened)) {
    const other = new RocksStore(folders.get(base)!, options.rocks);
    await gradually(visitStore(other, base.range, replay));
    other.close();
    await rm(folders.get(base)!, { recursive: true });
  }
  for (const [i, segment] of segments.entries()) {
    await readSegment(paths[i]!, segment.range, replay);
    await rm(paths[i]!);
  }
  return { table, lineage: { bases, segments, opened } };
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
    if (++rows % ROWS_PER_STEP === 0) yield;
  }
}
