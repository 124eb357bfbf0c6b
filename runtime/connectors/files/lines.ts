import { isUtf8 } from 'node:buffer';
import { messageOf } from '../../../api/errors.ts';
import type { Format } from '../../formats/format.ts';

export const LF = 0x0a;
export const CR = 0x0d;
const SPACE = 0x20;
const BOM = 0xfeff;
const BOM_BYTES = Buffer.from('\uFEFF');

/** The records in a run of whole lines. Blank lines, line ends and byte-order marks are left out. */
export class Lines<T> {
  readonly records: T[] = [];
  /** For each blank line, how many records came before it. */
  readonly #blanks: number[] = [];
  readonly #file: string;
  readonly #firstLine: number;

  /** Throws on the first line that cannot be decoded, and names it. */
  constructor(bytes: Buffer, format: Format<T>, file: string, firstLine: number) {
    this.#file = file;
    this.#firstLine = firstLine;
    try {
      if (format.decodeText && isUtf8(bytes)) this.#decodeText(bytes.toString(), format);
      else this.#decodeBytes(bytes, format);
    } catch (cause) {
      throw new Error(`${this.locate(this.records.length)}: not valid ${format.name}: ${messageOf(cause)}`, { cause });
    }
  }

  get count(): number {
    return this.records.length + this.#blanks.length;
  }

  /** How many lines of the run come before a record. */
  before(index: number): number {
    return index + this.#blanks.filter((recordsBefore) => recordsBefore <= index).length;
  }

  locate(index: number): string {
    return `${this.#file} line ${this.#firstLine + this.before(index)}`;
  }

  #decodeText(text: string, format: Format<T>): void {
    for (let start = 0, end = 0; start < text.length; start = end + 1) {
      end = text.indexOf('\n', start);
      if (end < 0) end = text.length;
      if (text.charCodeAt(start) === BOM) start++;
      const line = text.slice(start, text.charCodeAt(end - 1) === CR ? end - 1 : end);
      if (line.charCodeAt(0) > SPACE || line.trim() !== '') this.records.push(format.decodeText!(line));
      else this.#blanks.push(this.records.length);
    }
  }

  #decodeBytes(bytes: Buffer, format: Format<T>): void {
    for (let start = 0, end = 0; start < bytes.length; start = end + 1) {
      end = bytes.indexOf(LF, start);
      if (end < 0) end = bytes.length;
      if (bytes[start] === BOM_BYTES[0] && BOM_BYTES.equals(bytes.subarray(start, start + 3))) start += 3;
      const line = bytes.subarray(start, bytes[end - 1] === CR ? end - 1 : end);
      if (line[0]! > SPACE || line.toString().trim() !== '') this.records.push(format.decode(line));
      else this.#blanks.push(this.records.length);
    }
  }
}
