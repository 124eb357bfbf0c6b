import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { ConnectorContext } from '../../sdk/connector.ts';
import { unlessMissing } from '../../storage/disk.ts';
import type { ObjectStore } from '../../storage/object-store.ts';
import { isS3, localPath, splitObjectUrl } from '../../storage/open-store.ts';

export interface InputFile {
  key: string;
  /** Left out of the quick listings of a local folder. */
  version?: string;
}

/** Where a source's files are. A path that names one file is a folder that holds only that file. */
export interface InputFolder {
  /** For messages. */
  readonly path: string;
  readonly store: ObjectStore;
  /** How much to read at once. */
  readonly blockBytes: number;
  /** The least time between two listings. */
  readonly pollMs: number;
  /** The visible files at any depth, in any order. */
  list(): Promise<InputFile[]>;
}

const HIDDEN = /(^|\/)[._]/;
const VERSIONS_EVERY_MS = 1000;

async function visibleKeys(root: string, folder: string): Promise<string[]> {
  const listing = readdir(join(root, folder), { withFileTypes: true });
  // A subfolder may be removed at any time. If the root goes, its files must not be taken as deleted.
  const entries = folder === '' ? await listing : ((await unlessMissing(listing)) ?? []);
  let keys: string[] = [];
  for (const entry of entries.filter(({ name }) => !HIDDEN.test(name))) {
    const key = folder + entry.name;
    const kind = entry.isSymbolicLink() ? await unlessMissing(stat(join(root, key))) : entry;
    if (kind?.isDirectory()) keys = keys.concat(await visibleKeys(root, `${key}/`));
    else if (kind?.isFile()) keys.push(key);
  }
  return keys;
}

/** Names are cheap to list. Versions cost a call for each file, so they are added only now and then. */
function localLister(root: string, store: ObjectStore): InputFolder['list'] {
  let versionsDue = 0;
  return async () => {
    const keys = await visibleKeys(root, '');
    if (performance.now() < versionsDue) return keys.map((key) => ({ key }));
    versionsDue = performance.now() + VERSIONS_EVERY_MS + keys.length;
    return Promise.all(keys.map(async (key) => (await store.stat(key)) ?? { key }));
  };
}

function singleFileLister(key: string, store: ObjectStore): InputFolder['list'] {
  return async () => [await store.stat(key)].filter((file) => file !== undefined);
}

function wildcardNote(path: string): string {
  return path.includes('*') ? '. A path takes no wildcards: name the folder' : '';
}

async function openLocal(url: string, context: ConnectorContext): Promise<InputFolder> {
  const pace = { blockBytes: 2 ** 20, pollMs: 25 };
  const path = localPath(url);
  const stats = await unlessMissing(stat(path));
  if (!stats) throw new Error(`${path} does not exist${wildcardNote(path)}`);
  if (stats.isDirectory()) {
    const store = await context.openStore(path);
    return { ...pace, path, store, list: localLister(path, store) };
  }
  if (!stats.isFile())
    throw new Error(`${path} is not a file or a folder, so it could not be read again after a failure`);
  const { folder, key } = splitObjectUrl(path);
  const store = await context.openStore(folder);
  return { ...pace, path: folder, store, list: singleFileLister(key, store) };
}

async function openS3(url: string, follow: boolean, context: ConnectorContext): Promise<InputFolder> {
  const pace = { blockBytes: 8 * 2 ** 20, pollMs: 1000 };
  const store = await context.openStore(url);
  const list = async (): Promise<InputFile[]> => (await store.list('')).filter(({ key }) => !HIDDEN.test(key));
  const whole = { ...pace, path: store.url, store, list };
  if ((await store.list('')).length > 0) return whole;

  const { folder, key } = splitObjectUrl(url);
  if (key !== '' && folder !== 's3:/') {
    const parent = await context.openStore(folder);
    if (await parent.stat(key))
      return { ...pace, path: parent.url, store: parent, list: singleFileLister(key, parent) };
  }
  // S3 has no empty folders, so one that is being followed may only be waiting for its first file.
  if (!follow) throw new Error(`${url} does not exist: there is no object at or below it${wildcardNote(url)}`);
  return whole;
}

export function openInputFolder(path: string, follow: boolean, context: ConnectorContext): Promise<InputFolder> {
  return isS3(path) ? openS3(path, follow, context) : openLocal(path, context);
}
