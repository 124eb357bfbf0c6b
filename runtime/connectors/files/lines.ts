import { isUtf8 } from 'node:buffer';
import { messageOf } from '../../../api/errors.ts';
import { Gathered } from '../../formats/changes.ts';
import type { Format } from '../../formats/format.ts';
import { Unreadable } from '../../formats/unreadable.ts';

export const LF = 0x0a;
export const CR = 0x0d;
const SPACE = 0x20;
const BOM = 0xfeff;
const BOM_BYTES = Buffer.from('\uFEFF');
const PLAIN_TEXT = 'Save the file as UTF-8, uncompressed';
const JSON_LINES = `${PLAIN_TEXT}, with one whole JSON value on each line and LF or CRLF between them, or name another format`;

/** The records in a run of whole lines. Blank lines, line ends and byte-order marks are left out. */
export class Lines<T> extends Gathered<T> {
  /** The lines that were read. Those of a record that goes on beyond the run are not among them. */
  count = 0;
  /** The file's header, once it has been met. */
  header: string | undefined;
  #format: Format<T>;
  /** The lines of a record that has not ended yet. */
  readonly #begun: string[] = [];
  readonly #file: string;
  readonly #firstLine: number;
  readonly #passesUnreadable: boolean;

  /** Throws on the first line that cannot be decoded, and names it, unless it is to stand among the records. */
  constructor(
    bytes: Buffer,
    format: Format<T>,
    file: string,
    before: { lines: number; header?: string },
    passesUnreadable = false,
  ) {
    super();
    this.#passesUnreadable = passesUnreadable;
    this.#format = format;
    this.#file = file;
    this.#firstLine = before.lines + 1;
    try {
      if (format.header && before.header !== undefined) this.#decodeRecord(before.header);
      const isText = format.decodeText !== undefined && isUtf8(bytes);
      const records = isText ? format.decodeLines?.(bytes) : undefined;
      if (records) for (const record of records) this.add(record, this.count++);
      else if (isText) this.#decodeText(bytes.toString());
      else this.#decodeBytes(bytes);
    } catch (cause) {
      throw cause instanceof Unreadable ? cause : new Error(this.#complaint(cause), { cause });
    }
  }

  get endsInRecord(): boolean {
    return this.#begun.length > 0;
  }

  locate(index: number): string {
    return this.#positionOf(this.places[index]!);
  }

  #decodeText(text: string): void {
    for (let start = 0, end = 0; start < text.length; start = end + 1) {
      end = text.indexOf('\n', start);
      if (end < 0) end = text.length;
      if (text.charCodeAt(start) === BOM && !this.endsInRecord) start++;
      this.#decodeLine(text.slice(start, end));
    }
  }

  /** Line by line, so that bytes that are not UTF-8 spoil only the record that they are in. */
  #decodeBytes(bytes: Buffer): void {
    for (let start = 0, end = 0, recordStart = 0; start < bytes.length; start = end + 1) {
      end = bytes.indexOf(LF, start);
      if (end < 0) end = bytes.length;
      if (!this.endsInRecord) {
        if (bytes[start] === BOM_BYTES[0] && BOM_BYTES.equals(bytes.subarray(start, start + 3))) start += 3;
        recordStart = start;
      }
      const record = bytes.subarray(recordStart, bytes[end - 1] === CR ? end - 1 : end);
      const line = this.#format.decodeText && bytes.toString(undefined, start, end);
      if (line !== undefined && (this.#format.continues?.(line, this.endsInRecord) || isUtf8(record))) {
        this.#decodeLine(line);
      } else {
        // As a dead letter it would leave the next row to be taken for the header.
        if (this.#format.header && line !== undefined)
          throw new SyntaxError(`the header is not valid UTF-8. ${PLAIN_TEXT}`);
        if (record[0]! > SPACE || record.toString().trim() !== '') this.#addDecoded(record);
        this.count += this.#begun.splice(0).length + 1;
      }
    }
  }

  #decodeLine(line: string): void {
    if (this.#format.continues?.(line, this.endsInRecord)) this.#begun.push(line);
    else if (this.endsInRecord) {
      this.#decodeRecord([...this.#begun, line].join('\n'));
      this.count += this.#begun.splice(0).length + 1;
    } else {
      if (line.charCodeAt(0) > SPACE || !this.#isBlank(line)) this.#decodeRecord(line);
      this.count++;
    }
  }

  /** In a table of text, spaces and tabs are fields and separators. */
  #isBlank(line: string): boolean {
    return this.#format.continues && !this.#format.header ? line === '' || line === '\r' : line.trim() === '';
  }

  #decodeRecord(lines: string): void {
    const text = lines.charCodeAt(lines.length - 1) === CR ? lines.slice(0, -1) : lines;
    if (this.#format.header) {
      this.#format = this.#format.header.read(text);
      this.header = text;
    } else this.#addDecoded(text);
  }

  #addDecoded(data: Buffer | string): void {
    try {
      this.add(typeof data === 'string' ? this.#format.decodeText!(data) : this.#format.decode(data), this.count);
    } catch (cause) {
      // A fault in the very first line is most likely one of the whole file.
      const isOtherKindOfFile =
        this.#firstLine + this.count === 1 && cause instanceof SyntaxError && this.#format.name.endsWith('json');
      const complaint = isOtherKindOfFile ? `${this.#complaint(cause)}. ${JSON_LINES}` : this.#complaint(cause);
      const unreadable = new Unreadable(complaint, this.#positionOf(this.count), data, cause);
      if (!this.#passesUnreadable) throw unreadable;
      this.add(unreadable as T, this.count);
    }
  }

  #positionOf(line: number): string {
    return `${this.#file} line ${this.#firstLine + line}`;
  }

  #complaint(cause: unknown): string {
    return `${this.#positionOf(this.count)}: not valid ${this.#format.name}: ${messageOf(cause)}`;
  }
}
