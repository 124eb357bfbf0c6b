/** `weir validate`. It compiles the code and does not run it. */
import { existsSync } from 'node:fs';
import { parseManifest } from '../api/stream-job.ts';
import { bundleJob } from '../runtime/code/bundle.ts';
import { sayNotices } from './flink-keys.ts';
import { codeOnThisMachine, plainParams } from './job-code.ts';
import { readJobFile } from './job-file.ts';
import { applyOverrides, type Overrides } from './overrides.ts';

export async function validate(path: string, options: Overrides & { json?: boolean }): Promise<void> {
  const valid: { name: string; isCompiled: boolean }[] = [];
  const file = await readJobFile(path);
  for (const document of file.jobs) {
    const { metadata, spec, notices } = parseManifest((await applyOverrides(document, options)).document);
    sayNotices(notices);
    const entry = codeOnThisMachine(spec.job, file);
    const isInPod = typeof entry === 'string' && !existsSync(entry) && (spec.image || spec.podTemplate.spec);
    const bundle = entry && !isInPod ? await bundleJob(entry, { dependencies: 'external' }) : undefined;
    if (bundle?.sql) (await import('./sql-check.ts')).planSql(bundle.sql, plainParams(spec.job));
    valid.push({ name: metadata.name, isCompiled: Boolean(entry && !isInPod) });
  }
  if (options.json) return console.log(JSON.stringify(valid, null, 2));
  for (const { name, isCompiled } of valid) {
    if (isCompiled) console.log(`${name} is valid`);
    else console.log(`${name} has a valid spec. Its code is not on this machine, so it was not compiled`);
  }
}
