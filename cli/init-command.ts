/** `weir init`. */
import { existsSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { findPackageJSON } from 'node:module';
import { basename, dirname, join, resolve } from 'node:path';
import { say, UsageError } from './exit.ts';
import { jobNameFrom } from './job-file.ts';
import { starterFiles } from './starter-project.ts';

export async function init(folder: string): Promise<void> {
  const ownManifest = findPackageJSON(import.meta.url)!;
  const { dependencies, devDependencies } = JSON.parse(await readFile(ownManifest, 'utf8'));
  const files = starterFiles(jobNameFrom(basename(resolve(folder))), {
    // This very installation, so that the types are those of the runtime that will run the job.
    weir: `file:${dirname(ownManifest)}`,
    typescript: devDependencies.typescript,
    '@types/node': dependencies['@types/node'],
  });
  const taken = Object.keys(files).filter((name) => existsSync(join(folder, name)));
  if (taken.length > 0) throw new UsageError(`${folder} already has ${taken.join(', ')}, so nothing was written`);
  for (const [name, text] of Object.entries(files)) {
    await mkdir(dirname(join(folder, name)), { recursive: true });
    await writeFile(join(folder, name), text, { flag: 'wx' });
  }
  say(`Wrote a job and its test to ${resolve(folder)}. Next, in that folder:\nnpm install\nnpm test\nnpm start`);
}
