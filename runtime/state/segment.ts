/**
 * A segment is a file of puts and deletes, in blocks of one key group each. It serves as changelog, as the snapshot of
 * the `hashmap` backend and as the state of a portable savepoint. Whoever names a segment also keeps its checksum.
 *
 *   file:  "WEIRSEG", format version (1 byte), blocks
 *   block: key group (2 bytes), length (4 bytes), entries
 *   entry: key length (varint), value length + 1 or 0 for a delete (varint), key, value
 */
import { appendFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { checkFormat, FORMAT_VERSION } from '../checkpoint/format.ts';
import { allocate, ByteReader, type ByteSource, ByteWriter, copyBytes } from '../codec/bytes.ts';
import { EMPTY_FILE, withAppended } from '../storage/local-damage.ts';
import { groupAt } from './entry-key.ts';
import type { KeyGroupRange } from './key-groups.ts';

const MAGIC = 'WEIRSEG';
const BLOCK_HEADER = 6;
/** Small enough to be sorted within the processor's cache. */
const BUFFERED_BYTES = 1024 * 1024;
const READ_BYTES = 4 * 1024 * 1024;

/** The value length of a delete. */
export const DELETED = -1;

/** Takes an entry whose value follows its key in `source`. */
export type EntryVisitor = (source: ByteSource, keyStart: number, keyLength: number, valueLength: number) => void;

/** Shared, as it is used only within a call. */
let sorted = new ByteWriter();

export class SegmentWriter {
  readonly path: string;
  entries = 0;
  /** Of all that has been flushed. */
  digest = EMPTY_FILE;
  /** The entries in their order of arrival, with each one's key group and end. */
  private readonly buffered = new ByteWriter();
  private groups: number[] = [];
  private ends: number[] = [];

  /** The file is made only once there is an entry. */
  constructor(path: string) {
    this.path = path;
  }

  add(source: ByteSource, keyStart: number, keyLength: number, valueLength: number): void {
    const { buffered } = this;
    buffered.varint(keyLength);
    buffered.varint(valueLength + 1);
    buffered.copy(source, keyStart, keyLength + Math.max(valueLength, 0));
    this.groups.push(groupAt(source, keyStart));
    this.ends.push(buffered.length);
    this.entries++;
    if (buffered.length >= BUFFERED_BYTES) this.flush();
  }

  /** Writes out what is buffered. It needs no sync, as only the uploaded copy counts. */
  flush(): void {
    const { buffered, groups, ends } = this;
    if (buffered.length === 0) return;
    const places = this.layOutBlocks();
    for (let entry = 0, start = 0; entry < ends.length; start = ends[entry++]!) {
      const length = ends[entry]! - start;
      copyBytes(buffered, start, length, sorted, places[groups[entry]!]!);
      places[groups[entry]!]! += length;
    }
    appendFileSync(this.path, sorted.written());
    this.digest = withAppended(this.digest, sorted.written());
    if (sorted.length > 2 * BUFFERED_BYTES) sorted = new ByteWriter();
    buffered.length = 0;
    this.groups = [];
    this.ends = [];
  }

  /** Writes the headers, with room after each for its entries, and gives where that begins by key group. */
  private layOutBlocks(): Uint32Array {
    const { groups, ends } = this;
    const places = new Uint32Array(groups.reduce((a, b) => Math.max(a, b)) + 1);
    for (let entry = 0, start = 0; entry < ends.length; start = ends[entry++]!)
      places[groups[entry]!]! += ends[entry]! - start;
    sorted.length = 0;
    if (this.digest.size === 0) sorted.append(Buffer.concat([Buffer.from(MAGIC), Buffer.of(FORMAT_VERSION)]));
    for (const [group, length] of places.entries()) {
      if (length === 0) continue;
      sorted.reserve(BLOCK_HEADER + length);
      sorted.view.setUint16(sorted.length, group);
      sorted.view.setUint32(sorted.length + 2, length);
      places[group] = sorted.length + BLOCK_HEADER;
      sorted.length += BLOCK_HEADER + length;
    }
    return places;
  }
}

/** Visits the entries of the given key groups. Those of one key come in the order in which they were written. */
export async function readSegment(path: string, range: KeyGroupRange, visit: EntryVisitor): Promise<void> {
  const file = await open(path);
  try {
    const { size } = await file.stat();
    let window = new ByteReader();
    let offset = 0;
    /** Brings the next `count` bytes into the window. */
    const fill = async (count: number): Promise<void> => {
      const unread = window.end - window.position;
      if (count <= unread) return;
      offset -= unread;
      if (count > size - offset) throw new RangeError(`the segment ${path} ends too early`);
      const bytes = allocate(Math.min(Math.max(count, READ_BYTES), size - offset));
      const { bytesRead } = await file.read(bytes, 0, bytes.length, offset);
      offset += bytesRead;
      window = new ByteReader(bytes.subarray(0, bytesRead));
    };
    await fill(MAGIC.length + 1);
    if (window.bytes.toString('latin1', window.skip(MAGIC.length), MAGIC.length) !== MAGIC) {
      throw new RangeError(`${path} is not a segment`);
    }
    checkFormat(window.byte(), path);
    while (offset < size || window.position < window.end) {
      await fill(BLOCK_HEADER);
      const group = window.view.getUint16(window.skip(2));
      const length = window.view.getUint32(window.skip(4));
      await fill(length);
      const block = new ByteReader().pointAt(window, window.skip(length), length);
      if (group >= range.from && group < range.to) readBlock(block, visit);
    }
  } finally {
    await file.close();
  }
}

function readBlock(block: ByteReader, visit: EntryVisitor): void {
  while (block.position < block.end) {
    const keyLength = block.varint();
    const valueLength = block.varint() - 1;
    visit(block, block.skip(keyLength + Math.max(valueLength, 0)), keyLength, valueLength);
  }
}
