import { inspect } from 'node:util';
import { json } from './json.ts';

/** How one record is read from bytes and written to them. Both directions throw on what they cannot represent. */
export interface Format<T> {
  readonly name: string;
  decode(bytes: Buffer): T;
  /** The same as `decode`, for text formats. It lets a reader turn many records into text in one step. */
  decodeText?(text: string): T;
  encode(record: T): string | Buffer;
}

export function resolveFormat<T>(format: 'json' | Format<T> = 'json'): Format<T> {
  if (format === 'json') return json as Format<T>;
  if (typeof format?.decode === 'function' && typeof format.encode === 'function') return format;
  throw new TypeError(`format must be 'json' or an object with name, decode and encode, not ${inspect(format)}`);
}
