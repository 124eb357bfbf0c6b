const utf8 = new TextDecoder('utf-8', { fatal: true });

/** Without a byte-order mark. Throws rather than replace bytes that are not UTF-8. */
export function textOf(bytes: Buffer, what = 'the record'): string {
  try {
    return utf8.decode(bytes);
  } catch (cause) {
    throw new SyntaxError(`${what} is not valid UTF-8`, { cause });
  }
}
