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
import { allocate, ByteReader, type ByteSource, ByteWriter } from '../codec/bytes.ts';
import { EMPTY_FILE, withAppended } from '../storage/local-damage.ts';
import { groupAt } from './entry-key.ts';
import type { KeyGroupRange } from './key-groups.ts';

const MAGIC = 'WEIRSEG';
const BLOCK_HEADER = 6;
const BUFFERED_BYTES = 4 * 1024 * 1024;

/** The value length of a delete. */
export const DELETED = -1;

/** Takes an entry whose value follows its key in `source`. */
export type EntryVisitor = (source: ByteSource, keyStart: number, keyLength: number, valueLength: number) => void;

export class SegmentWriter {
  readonly path: string;
  entries = 0;
  /** Of all that has been flushed. */
  digest = EMPTY_FILE;
  private blocks: (ByteWriter | undefined)[] = [];
  private buffered = 0;

  /** The file is made only once there is an entry. */
  constructor(path: string) {
    this.path = path;
  }

  add(source: ByteSource, keyStart: number, keyLength: number, valueLength: number): void {
    const block = this.blocks[groupAt(source, keyStart)] ?? this.addBlock(groupAt(source, keyStart));
    const length = keyLength + Math.max(valueLength, 0);
    block.varint(keyLength);
    block.varint(valueLength + 1);
    block.copy(source, keyStart, length);
    this.entries++;
    this.buffered += length;
    if (this.buffered >= BUFFERED_BYTES) this.flush();
  }

  /** Writes out what is buffered. It needs no sync, as only the uploaded copy counts. */
  flush(): void {
    if (this.buffered === 0) return;
    const parts: Buffer[] = this.digest.size > 0 ? [] : [Buffer.from(MAGIC), Buffer.of(FORMAT_VERSION)];
    for (const block of this.blocks) {
      if (block === undefined) continue;
      block.view.setUint32(2, block.length - BLOCK_HEADER);
      parts.push(block.written());
    }
    const bytes = Buffer.concat(parts);
    appendFileSync(this.path, bytes);
    this.digest = withAppended(this.digest, bytes);
    this.blocks = [];
    this.buffered = 0;
  }

  private addBlock(group: number): ByteWriter {
    const block = new ByteWriter();
    block.view.setUint16(0, group);
    block.length = BLOCK_HEADER;
    this.blocks[group] = block;
    return block;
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
      const bytes = allocate(Math.min(Math.max(count, BUFFERED_BYTES), size - offset));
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
