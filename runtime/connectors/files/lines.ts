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
      if (format.decodeText && isUtf8(bytes)) this.#decodeText(bytes.toString());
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

  #decodeBytes(bytes: Buffer): void {
    for (let start = 0, end = 0; start < bytes.length; start = end + 1) {
      end = bytes.indexOf(LF, start);
      if (end < 0) end = bytes.length;
      if (bytes[start] === BOM_BYTES[0] && BOM_BYTES.equals(bytes.subarray(start, start + 3))) start += 3;
      const line = bytes.subarray(start, bytes[end - 1] === CR ? end - 1 : end);
      if (this.#format.decodeText && isUtf8(line)) this.#decodeLine(bytes.toString(undefined, start, end));
      else {
        if (line[0]! > SPACE || line.toString().trim() !== '') this.#addDecoded(line);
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
      const unreadable = new Unreadable(this.#complaint(cause), this.#positionOf(this.count), data, cause);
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
