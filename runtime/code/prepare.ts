import { hash } from 'node:crypto';
import { mkdir, readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { messageOf } from '../../api/errors.ts';
import type { CodeLocation, StorageSettings } from '../../api/revision.ts';
import { textOf } from '../formats/text.ts';
import { openStore, splitObjectUrl } from '../storage/open-store.ts';
import { bundleJob, type InlineCode } from './bundle.ts';
import { CodeError } from './code-error.ts';
import type { JobModule } from './load.ts';

async function fetchCode(url: string, storage: StorageSettings, directory: string): Promise<InlineCode> {
  const { folder, key } = splitObjectUrl(url);
  const bytes = await (await openStore({ ...storage, url: folder })).get(key);
  if (!bytes) throw new CodeError(`cannot read the job: ${url} does not exist`);
  await mkdir(directory, { recursive: true });
  try {
    return { code: textOf(bytes, url), directory, name: key };
  } catch (cause) {
    throw new CodeError(`cannot read the job: ${messageOf(cause)}`, { cause });
  }
}

/**
 * Makes one module of a job's code, which is said to lie in `directory`. A `CodeError` is final, and a `StorageError`
 * may pass.
 */
export async function prepareCode(code: CodeLocation, storage: StorageSettings, directory: string): Promise<JobModule> {
  const entry = 'url' in code ? await fetchCode(code.url, storage, directory) : code.path;
  const bundle = await bundleJob(entry, { dependencies: 'external' });
  const files = await Promise.all(bundle.inputs.map((input) => readFile(input, 'utf8')));
  const sources = [typeof entry === 'string' ? '' : entry.code, ...files];
  // The name tells whether two pods run the same code.
  const name = `job-${hash('sha256', JSON.stringify(sources)).slice(0, 16)}.mjs`;
  return { file: resolve(directory, name), source: bundle.code };
}
