import { isUtf8 } from 'node:buffer';

/** Without a byte-order mark. Throws rather than replace bytes that are not UTF-8. */
export function textOf(bytes: Buffer): string {
  const text = bytes.toString();
  if (text.includes('\uFFFD') && !isUtf8(bytes)) {
    const isUtf16 = ['fffe', 'feff'].includes(bytes.toString('hex', 0, 2));
    throw new SyntaxError(`the record is not valid UTF-8${isUtf16 ? ' but UTF-16: save it as UTF-8' : ''}`);
  }
  return text.charCodeAt(0) === 0xfeff ? text.slice(1) : text;
}
