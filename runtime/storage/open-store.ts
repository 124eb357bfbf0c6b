import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { StorageSettings } from '../../api/revision.ts';
import { FileStore } from './file-store.ts';
import { type ObjectStore, StorageError } from './object-store.ts';

export function isS3(url: string): boolean {
  return url.startsWith('s3://');
}

/** The absolute path that a `file://` URL or a plain path names. */
export function localPath(url: string): string {
  const scheme = /^([a-z][a-z0-9+.-]*):\/\//i.exec(url)?.[1];
  if (scheme === undefined) return resolve(url);
  if (scheme !== 'file') throw new StorageError(`${scheme}:// is not supported: use s3://, file:// or a path`);
  try {
    return resolve(fileURLToPath(url));
  } catch (cause) {
    throw new StorageError(`${url} is not a local path: write file:///folder, with three slashes`, { cause });
  }
}

/** Splits the URL or path of one object into the store that holds it and its key there. */
export function splitObjectUrl(url: string): { folder: string; key: string } {
  const whole = isS3(url) ? url : localPath(url);
  const slash = whole.lastIndexOf('/');
  return { folder: whole.slice(0, slash) || '/', key: whole.slice(slash + 1) };
}

/** A bucket is tried at once, so that a wrong endpoint, name or credential is reported within seconds. */
export async function openStore(settings: StorageSettings): Promise<ObjectStore> {
  if (!isS3(settings.url)) return new FileStore(localPath(settings.url));
  const { S3Store } = await import('./s3-store.ts');
  return S3Store.open(settings);
}

/** For a process that has to stay up while its bucket is down, to say so. */
export async function untriedStore(settings: StorageSettings): Promise<ObjectStore> {
  return isS3(settings.url) ? new (await import('./s3-store.ts')).S3Store(settings) : openStore(settings);
}
