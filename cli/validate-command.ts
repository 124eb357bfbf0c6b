/** `weir validate`. It compiles the code and does not run it. */
import { existsSync } from 'node:fs';
import { parseManifest } from '../api/stream-job.ts';
import { bundleJob } from '../runtime/code/bundle.ts';
import { codeOnThisMachine } from './job-code.ts';
import { readJobFile } from './job-file.ts';

export async function validate(path: string): Promise<void> {
  const file = await readJobFile(path);
  for (const document of file.jobs) {
    const { metadata, spec } = parseManifest(document);
    const entry = codeOnThisMachine(spec.job, file);
    const isInPod = typeof entry === 'string' && !existsSync(entry) && (spec.image || spec.podTemplate.spec);
    if (entry && !isInPod) {
      await bundleJob(entry, { dependencies: 'external' });
      console.log(`${metadata.name} is valid`);
    } else {
      console.log(`${metadata.name} has a valid spec. Its code is not on this machine, so it was not compiled`);
    }
  }
}
