import { crc32 } from 'node:zlib';

/** The version of every stored file: ledger records, checkpoints and segments. Format 2 can hold all that 1 can, in the same way. */
export const FORMAT_VERSION = 2;

/** Stored data cannot be used. Trying again will not help. */
export class StoredDataError extends Error {
  override name = 'StoredDataError';
}

export function checkFormat(version: number, where: string): void {
  if (version >= 1 && version <= FORMAT_VERSION) return;
  throw new StoredDataError(
    `${where} has format version ${version}, and this Weir reads up to version ${FORMAT_VERSION}: use a newer Weir`,
  );
}

/** Two lines of JSON: the format and checksum, then the content. */
export function sealDocument(content: unknown): Buffer {
  const body = `${JSON.stringify(content)}\n`;
  return Buffer.from(`${JSON.stringify({ format: FORMAT_VERSION, crc32: crc32(body) })}\n${body}`);
}

export function openDocument<T>(bytes: Buffer, where: string): T {
  const header = /^\{"format":(\d+)(?:,"crc32":(\d+)\}\n)?/.exec(bytes.toString('latin1', 0, 64));
  if (header) checkFormat(Number(header[1]), where);
  const body = bytes.subarray(header?.[0].length);
  if (crc32(body) !== Number(header?.[2]))
    throw new StoredDataError(`${where} is damaged: its checksum does not match`);
  return JSON.parse(body.toString()) as T;
}
