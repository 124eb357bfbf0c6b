import { type FileHandle, mkdir, open } from 'node:fs/promises';
import { dirname } from 'node:path';

export function hasCode(error: unknown, code: string): boolean {
  return (error as NodeJS.ErrnoException | undefined)?.code === code;
}

/** Undefined when the call failed because its file or folder does not exist. */
export async function unlessMissing<T>(call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return undefined;
    throw error;
  }
}

export async function withFile<T>(path: string, flags: string, use: (file: FileHandle) => Promise<T>): Promise<T> {
  const file = await open(path, flags);
  try {
    return await use(file);
  } finally {
    await file.close();
  }
}

/** Makes a file's content, or a folder's names, survive a power cut. */
export function sync(path: string): Promise<void> {
  return withFile(path, 'r', (file) => file.sync());
}

/** Creates a folder and its parents, durably. */
export async function makeFolder(path: string): Promise<void> {
  const first = await mkdir(path, { recursive: true });
  if (first === undefined) return;
  for (let created = path; created.length >= first.length; created = dirname(created)) await sync(dirname(created));
}

/** Exactly `length` bytes. */
export async function readRange(file: FileHandle, start: number, length: number): Promise<Buffer> {
  const bytes = Buffer.allocUnsafe(length);
  for (let filled = 0; filled < length; ) {
    const { bytesRead } = await file.read(bytes, filled, length - filled, start + filled);
    if (bytesRead === 0) throw new Error('the file was shortened while it was being read');
    filled += bytesRead;
  }
  return bytes;
}

/** All of `bytes`: a single write may stop short, as on a disk that is nearly full. */
export async function writeRange(file: FileHandle, start: number, bytes: Buffer): Promise<void> {
  for (let written = 0; written < bytes.length; ) {
    written += (await file.write(bytes, written, bytes.length - written, start + written)).bytesWritten;
  }
}
