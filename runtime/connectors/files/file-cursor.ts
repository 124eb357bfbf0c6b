import { crc32 } from 'node:zlib';
import type { Format } from '../../formats/format.ts';
import type { SourceBatch } from '../../sdk/connector.ts';
import type { ListedObject } from '../../storage/object-store.ts';
import type { InputFolder } from './input-folder.ts';
import { CR, LF, Lines } from './lines.ts';

export type FilePosition = {
  /** The bytes that have been read, their line feeds and their checksum. */
  offset: number;
  lines: number;
  crc32: number;
  /** The version they were read from. In any other, they are read again to see that they are the same. */
  version: string;
  finished: boolean;
  /** The row of names, in a format that has one. */
  header?: string;
};

export const UNREAD: FilePosition = { offset: 0, lines: 0, crc32: 0, version: '', finished: false };

export const MAX_LINE_BYTES = 32 * 2 ** 20;
const LINES_PER_BATCH = 1000;
/** From 128 KiB on, V8 maps fresh memory for a batch's text. */
const MAX_BATCH_BYTES = 120 * 2 ** 10;

/** The part of a file that has been read is no longer what it was. */
export class FileReplacedError extends Error {
  override name = 'FileReplacedError';
}

function firstLines(bytes: Buffer, count: number): Buffer {
  let end = 0;
  for (let line = 0; line < count; line++) end = bytes.indexOf(LF, end) + 1 || bytes.length;
  return bytes.subarray(0, end);
}

/** Reads one version of a file from a position to its end, a block ahead of the job. */
export class FileCursor<T> {
  readonly #folder: InputFolder;
  readonly #file: ListedObject;
  readonly #format: Format<T>;
  readonly #path: string;
  readonly #passesUnreadable: boolean;
  #position: FilePosition;
  /** Loaded and not yet decoded. It ends at `#loaded`. */
  #buffer: Buffer = Buffer.alloc(0);
  #loaded: number;
  #nextBlock: Promise<Buffer> | undefined;
  /** While the bytes before the position are being compared: their checksum so far. */
  #comparing: number | undefined;
  #batchBytes = 16 * 2 ** 10;

  constructor(
    folder: InputFolder,
    file: ListedObject,
    position: FilePosition,
    format: Format<T>,
    passesUnreadable = false,
  ) {
    this.#passesUnreadable = passesUnreadable;
    this.#folder = folder;
    this.#file = file;
    this.#path = `${folder.path}/${file.key}`;
    this.#format = format.forFile?.({ path: this.#path, size: file.size }) ?? format;
    this.#position = position;
    this.#comparing = position.offset > 0 && position.version !== file.version ? 0 : undefined;
    this.#loaded = this.#comparing === undefined ? position.offset : 0;
  }

  async next(): Promise<SourceBatch<T, FilePosition>> {
    const split = this.#file.key;
    if (this.#comparing !== undefined) {
      await this.#compareBlock(this.#comparing);
      return { split, records: [], position: this.#position, status: 'behind' };
    }
    const { bytes, lines } = await this.#readRecords();
    const { header } = lines;
    const before = header === undefined ? this.#position : { ...this.#position, header };
    this.#buffer = this.#buffer.subarray(bytes.length);
    this.#batchBytes = Math.min(MAX_BATCH_BYTES, Math.ceil((bytes.length / lines.count) * LINES_PER_BATCH));
    const positionAfter = (index: number): FilePosition | undefined => {
      const count = lines.places[index + 1] ?? lines.count;
      // One line of a changelog gives both the old row and the new one.
      return count === lines.places[index] ? undefined : this.#advance(before, firstLines(bytes, count), count);
    };
    this.#position = this.#advance(before, bytes, lines.count);
    return {
      split,
      records: lines.records,
      position: this.#position,
      status: this.#position.finished ? 'finished' : 'behind',
      locate: (index) => lines.locate(index),
      kinds: lines.kinds,
      positionAfter,
    };
  }

  /** Decodes the next run of whole records, and gives the bytes that they took. */
  async #readRecords(): Promise<{ bytes: Buffer; lines: Lines<T> }> {
    for (let least = 0; ; ) {
      const end = this.#batchEnd(least);
      if (end === undefined) {
        const block = await this.#takeBlock();
        this.#buffer = this.#buffer.length === 0 ? block : Buffer.concat([this.#buffer, block]);
        continue;
      }
      const bytes = this.#buffer.subarray(0, end);
      const lines = new Lines(bytes, this.#format, this.#path, this.#position, this.#passesUnreadable);
      if (!lines.endsInRecord) return { bytes, lines };
      if (lines.count > 0) return { bytes: firstLines(bytes, lines.count), lines };
      if (this.#position.offset + end === this.#file.size || end > MAX_LINE_BYTES - MAX_BATCH_BYTES) {
        throw new Error(`${this.#path} line ${this.#position.lines + 1}: a quote opens here and is never closed`);
      }
      least = Math.min(end * 2, MAX_LINE_BYTES - MAX_BATCH_BYTES);
    }
  }

  #advance(from: FilePosition, bytes: Buffer, lineCount: number): FilePosition {
    const { version, size } = this.#file;
    const offset = from.offset + bytes.length;
    if (bytes.length === 0) return { ...from, version, finished: offset === size };
    const lines = from.lines + (bytes.at(-1) === LF ? lineCount : lineCount - 1);
    return { ...from, offset, lines, crc32: crc32(bytes, from.crc32), version, finished: offset === size };
  }

  /** Where the next run of whole lines ends in the buffer, or undefined when more must be loaded first. */
  #batchEnd(least: number): number | undefined {
    const buffer = this.#buffer;
    const end = (least === 0 && buffer.lastIndexOf(LF, this.#batchBytes) + 1) || buffer.indexOf(LF, least) + 1;
    if ((end ? end - 1 : buffer.length) > MAX_LINE_BYTES) {
      const limit = `${MAX_LINE_BYTES / 2 ** 20} MiB`;
      throw new Error(`${this.#path} line ${this.#position.lines + 1}: the line is longer than the limit of ${limit}`);
    }
    if (end > 0) return end;
    return this.#loaded === this.#file.size ? buffer.length : undefined;
  }

  async #takeBlock(): Promise<Buffer> {
    const read = await (this.#nextBlock ?? this.#readBlock());
    // Reading the start of a line again is cheaper than joining two blocks.
    const isLast = this.#loaded + read.length === this.#file.size;
    const block = isLast ? read : read.subarray(0, read.lastIndexOf(LF) + 1 || read.length);
    this.#loaded += block.length;
    this.#nextBlock = this.#loaded < this.#file.size ? this.#readBlock() : undefined;
    // A failure is reported when the block is taken.
    this.#nextBlock?.catch(() => {});
    return block;
  }

  #readBlock(): Promise<Buffer> {
    const length = Math.min(this.#folder.blockBytes, this.#file.size - this.#loaded);
    return this.#folder.store.read(this.#file, this.#loaded, length);
  }

  /** One block at a time, so that a large file does not keep checkpoints waiting. */
  async #compareBlock(sumSoFar: number): Promise<void> {
    const { offset } = this.#position;
    if (this.#file.size < offset) throw this.#replaced();
    const remaining = offset - this.#loaded;
    const block = await this.#takeBlock();
    this.#comparing = crc32(block.subarray(0, remaining), sumSoFar);
    if (block.length < remaining) return;
    this.#buffer = block.subarray(remaining);
    if (this.#buffer.length === 0 && this.#loaded < this.#file.size) this.#buffer = await this.#takeBlock();
    const following = this.#buffer[0] ?? LF;
    const lastLineGrew = block[remaining - 1] !== LF && following !== LF && following !== CR;
    if (this.#comparing !== this.#position.crc32 || lastLineGrew) throw this.#replaced();
    this.#comparing = undefined;
  }

  #replaced(): FileReplacedError {
    const { offset, lines } = this.#position;
    return new FileReplacedError(
      `${this.#path} was replaced or shortened after the job had read its first ${offset} bytes (${lines} lines): ` +
        'put those bytes back, and give new data a new file name',
    );
  }
}
