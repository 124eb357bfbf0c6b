import { hash } from 'node:crypto';
import { mkdir, readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import type { CodeLocation, StorageSettings } from '../../api/revision.ts';
import { openStore, splitObjectUrl } from '../storage/open-store.ts';
import { bundleJob, type InlineCode } from './bundle.ts';
import { CodeError } from './code-error.ts';

async function fetchCode(url: string, storage: StorageSettings, directory: string): Promise<InlineCode> {
  const { folder, key } = splitObjectUrl(url);
  const bytes = await (await openStore({ ...storage, url: folder })).get(key);
  if (!bytes) throw new CodeError(`cannot read the job: ${url} does not exist`);
  return { code: bytes.toString(), directory, name: key };
}

/**
 * Puts a job's code into `directory` as one module, and gives the path for `loadJobModule`. A `CodeError` is final,
 * and a `StorageError` may pass.
 */
export async function prepareCode(code: CodeLocation, storage: StorageSettings, directory: string): Promise<string> {
  await mkdir(directory, { recursive: true });
  const entry = 'url' in code ? await fetchCode(code.url, storage, directory) : code.path;
  const bundle = await bundleJob(entry, { dependencies: 'external' });
  const files = await Promise.all(bundle.inputs.map((input) => readFile(input, 'utf8')));
  const sources = [typeof entry === 'string' ? '' : entry.code, ...files];
  // Written atomically, since a worker may be loading an earlier copy. The name tells whether two pods run the same code.
  const name = `job-${hash('sha256', JSON.stringify(sources)).slice(0, 16)}.mjs`;
  await (await openStore({ url: directory })).put(name, Buffer.from(bundle.code));
  return resolve(directory, name);
}
