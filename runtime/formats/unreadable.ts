import { isUtf8 } from 'node:buffer';
import { messageOf } from '../../api/errors.ts';

/** What a source's `deadLetter` output gets for a record that could not be read. */
export interface DeadLetter {
  position: string;
  error: string;
  /** The line, or the message's value. */
  data: string;
  /** `base64` when that is not valid UTF-8. */
  encoding: 'utf8' | 'base64';
}

/** A record that its format rejects. A reader throws it, or gives it in the record's place if its context says so. */
export class Unreadable extends Error {
  override name = 'Unreadable';
  readonly letter: DeadLetter;

  constructor(message: string, position: string, data: Buffer | string, cause: unknown) {
    super(message, { cause });
    const encoding = typeof data === 'string' || isUtf8(data) ? 'utf8' : 'base64';
    this.letter = { position, error: messageOf(cause), data: data.toString(encoding), encoding };
  }
}
