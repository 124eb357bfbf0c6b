/** `weir state run` and `weir test`. */
import { writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { bundleJob } from '../runtime/code/bundle.ts';
import { importWithSdk } from '../runtime/code/load.ts';
import { scratchFolder } from './scratch-folder.ts';

/** Compiles a script as a job is compiled, so that it can import `weir` from any folder. */
export async function runScript(file: string, args: string[]): Promise<void> {
  const folder = scratchFolder();
  // The script's own scratch files then go with this folder, also on a signal.
  process.env.TMPDIR = folder;
  const compiled = join(folder, 'script.mjs');
  await writeFile(compiled, (await bundleJob(file, { dependencies: 'external' })).code);
  process.argv = [process.execPath, resolve(file), ...args];
  await importWithSdk(compiled);
}
