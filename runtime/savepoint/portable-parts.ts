/** Rewrites a checkpoint's state as sorted segments of its live entries, which every backend can restore. */
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { Segment, StoredFile, WorkerPart } from '../checkpoint/manifest.ts';
import { visitStore } from '../checkpoint/state-restore.ts';
import { ByteReader } from '../codec/bytes.ts';
import { groupAt, stateIdAt } from '../state/entry-key.ts';
import { EntryHeader } from '../state/entry-value.ts';
import { SegmentWriter } from '../state/segment.ts';
import type { Savepoint } from './savepoint.ts';
import { withLocalCopy } from './scratch-files.ts';
import { type MergedPart, mergedParts } from './stored-parts.ts';

/** A worker that restores fetches only the segments of its own key groups, so they are kept to about this size. */
const SEGMENT_BYTES = 64 * 2 ** 20;

export type Upload = (suffix: string, path: string) => Promise<StoredFile>;

export async function writePortableParts(source: Savepoint, scratch: string, upload: Upload): Promise<WorkerPart[]> {
  const { store, checkpoint } = source;
  const stateIds = checkpoint.catalog.states.map(({ id }) => id);
  const parts: WorkerPart[] = [];
  for await (const merged of mergedParts(source, stateIds, scratch)) {
    const { extras } = merged.part;
    parts.push({
      ...merged.part,
      bases: [],
      segments: await writeSegments(merged, source, join(scratch, 'portable.seg'), upload),
      extras: extras && (await withLocalCopy(store, extras, scratch, (path) => upload('extras', path))),
    });
  }
  return parts;
}

/** Leaves out the states that the checkpoint's catalog lacks. */
export async function writeSegments(
  { table, range }: Pick<MergedPart, 'table' | 'range'>,
  { checkpoint, onProgress }: Omit<Savepoint, 'store'>,
  path: string,
  upload: Upload,
): Promise<Segment[]> {
  const states = new Map(checkpoint.catalog.states.map((state) => [state.id, state]));
  const now = Date.parse(checkpoint.time);
  const header = new EntryHeader();
  const value = new ByteReader();
  const segments: Segment[] = [];
  let open: { writer: SegmentWriter; from: number; to: number; bytes: number } | undefined;

  const close = async ({ writer, from, to }: NonNullable<typeof open>): Promise<void> => {
    open = undefined;
    writer.flush();
    segments.push({ range: { from, to }, file: await upload('seg', path), entries: writer.entries, snapshot: true });
    await rm(path);
  };
  const steps = visitStore(table.store!, range, (entry, start, keyLength, valueLength) => {
    const state = states.get(stateIdAt(entry, start));
    if (state === undefined) return;
    if (
      state.ttlMs !== undefined &&
      header.read(value.pointAt(entry, start + keyLength, valueLength)).isExpired(state, now)
    )
      return;
    const group = groupAt(entry, start);
    open ??= { writer: new SegmentWriter(path), from: group, to: group, bytes: 0 };
    open.writer.add(entry, start, keyLength, valueLength);
    open.to = group + 1;
    open.bytes += keyLength + valueLength;
  });
  for (const _ of steps) {
    if (open) onProgress?.(open.to / checkpoint.keyGroups);
    if (open && open.bytes >= SEGMENT_BYTES) await close(open);
    // The buffers that RocksDB hands out are freed only when the event loop turns.
    await setImmediate();
  }
  if (open) await close(open);
  return segments;
}
