import { randomUUID } from 'node:crypto';
import { constants, type Stats } from 'node:fs';
import { copyFile, link, mkdir, readdir, readFile, rename, rm, rmdir, stat, unlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { messageOf } from '../../api/errors.ts';
import { digestFile } from './digest.ts';
import { hasCode, makeFolder, readRange, sync, unlessMissing, withFile } from './disk.ts';
import { byKey, type FileDigest, type ListedObject, type ObjectStore, StorageError } from './object-store.ts';

const TEMPORARY_PREFIX = '.weir-tmp-';
/** A temporary file untouched for this long has lost its writer. One that was only frozen writes it again. */
const ABANDONED_AFTER_MS = 10 * 60_000;
const WRITE_ATTEMPTS = 20;

function versionOf(stats: Stats): string {
  return `${stats.ino}-${stats.size}-${stats.mtimeMs}`;
}

function removeIfEmpty(folder: string): Promise<boolean> {
  return rmdir(folder).then(
    () => true,
    (error) => hasCode(error, 'ENOENT'),
  );
}

/** Objects as files below a folder, which the first write creates. */
export class FileStore implements ObjectStore {
  readonly url: string;
  readonly #root: string;

  /** `root` is an absolute, normalised path. */
  constructor(root: string) {
    this.#root = root;
    this.url = pathToFileURL(root).href.replace(/\/$/, '');
  }

  get(key: string): Promise<Buffer | undefined> {
    return this.#at('read', key, (path) => unlessMissing(readFile(path)));
  }

  put(key: string, data: Buffer): Promise<void> {
    return this.#write(key, (temporary) => writeFile(temporary, data, { flush: true }), rename);
  }

  async create(key: string, data: Buffer): Promise<boolean> {
    let created = true;
    await this.#write(
      key,
      (temporary) => writeFile(temporary, data, { flush: true }),
      async (temporary, path) => {
        try {
          await link(temporary, path);
        } catch (error) {
          if (!hasCode(error, 'EEXIST')) throw error;
          // NFS reports this too when it repeats a link whose reply was lost.
          created = (await unlessMissing(readFile(path)))?.equals(data) ?? false;
        }
      },
    );
    return created;
  }

  upload(key: string, file: string): Promise<FileDigest> {
    const fill = async (temporary: string): Promise<FileDigest> => {
      await copyFile(file, temporary, constants.COPYFILE_FICLONE);
      const [digest] = await Promise.all([digestFile(temporary), sync(temporary)]);
      return digest;
    };
    return this.#write(key, fill, rename);
  }

  download(key: string, file: string): Promise<FileDigest> {
    return this.#at('download', key, async (path) => {
      await mkdir(dirname(file), { recursive: true });
      await copyFile(path, file, constants.COPYFILE_FICLONE);
      return digestFile(file);
    });
  }

  list(prefix: string): Promise<ListedObject[]> {
    const folder = prefix.slice(0, prefix.lastIndexOf('/') + 1);
    return this.#at('list', folder, async () => (await this.#walk(folder, prefix.slice(folder.length))).sort(byKey));
  }

  stat(key: string): Promise<ListedObject | undefined> {
    return this.#at('read', key, async (path) => {
      const stats = await unlessMissing(stat(path));
      return stats?.isFile() ? { key, size: stats.size, version: versionOf(stats) } : undefined;
    });
  }

  read(object: ListedObject, start: number, length: number): Promise<Buffer> {
    return this.#at('read', object.key, (path) =>
      withFile(path, 'r', async (file) => {
        const bytes = await readRange(file, start, length);
        if (versionOf(await file.stat()) !== object.version) throw new Error('it changed while it was being read');
        return bytes;
      }),
    );
  }

  move(from: string, to: string): Promise<boolean> {
    return this.#at('move', from, async (source) => {
      const target = this.#pathOf(to);
      await makeFolder(dirname(target));
      if (!(await unlessMissing(rename(source, target).then(() => true)))) return false;
      await sync(dirname(target));
      return true;
    });
  }

  async delete(keys: readonly string[]): Promise<void> {
    const folders = new Set<string>();
    for (const key of keys) {
      await this.#at('delete', key, async (path) => {
        await unlessMissing(unlink(path));
        folders.add(dirname(path));
      });
    }
    for (const folder of folders) await this.#at('delete in', '', () => this.#prune(folder));
  }

  /** A temporary file does not tell its key, so each listing removes those that are old. */
  async discardUploads(): Promise<void> {}

  #pathOf(key: string): string {
    if (key.split('/').includes('..')) throw new Error('a key may not lead out of its store');
    return join(this.#root, key);
  }

  async #at<T>(verb: string, key: string, action: (path: string) => Promise<T>): Promise<T> {
    try {
      return await action(this.#pathOf(key));
    } catch (cause) {
      throw new StorageError(`cannot ${verb} ${this.url}/${key}: ${messageOf(cause)}`, { cause });
    }
  }

  /** Fills a temporary file beside the key's, then publishes it in one step. */
  #write<T>(
    key: string,
    fill: (temporary: string) => Promise<T>,
    publish: (temporary: string, path: string) => Promise<void>,
  ): Promise<T> {
    return this.#at('write', key, async (path) => {
      const folder = dirname(path);
      const temporary = join(folder, TEMPORARY_PREFIX + randomUUID());
      for (let attempt = 1; ; attempt++) {
        try {
          await makeFolder(folder);
          const result = await fill(temporary);
          await publish(temporary, path);
          await unlessMissing(sync(folder));
          return result;
        } catch (error) {
          // A delete may remove the folder while it is still empty.
          if (!hasCode(error, 'ENOENT') || attempt === WRITE_ATTEMPTS) throw error;
        } finally {
          await rm(temporary, { force: true });
        }
      }
    });
  }

  async #walk(folder: string, namePrefix: string): Promise<ListedObject[]> {
    const names = (await unlessMissing(readdir(join(this.#root, folder)))) ?? [];
    const visit = async (name: string): Promise<ListedObject[]> => {
      const key = folder + name;
      const path = join(this.#root, key);
      const stats = await unlessMissing(stat(path));
      if (!stats) return [];
      if (stats.isDirectory()) return this.#walk(`${key}/`, '');
      if (!name.startsWith(TEMPORARY_PREFIX)) return [{ key, size: stats.size, version: versionOf(stats) }];
      // A reader without the right to delete leaves it to the next one.
      if (Date.now() - stats.mtimeMs > ABANDONED_AFTER_MS) await unlink(path).catch(() => {});
      return [];
    };
    return (await Promise.all(names.filter((name) => name.startsWith(namePrefix)).map(visit))).flat();
  }

  /** Removes empty folders upwards, and makes the deletes durable in the first that stays. */
  async #prune(folder: string): Promise<void> {
    const isGone = folder !== this.#root && (await removeIfEmpty(folder));
    await (isGone ? this.#prune(dirname(folder)) : unlessMissing(sync(folder)));
  }
}
