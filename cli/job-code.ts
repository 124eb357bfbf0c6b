import { resolve } from 'node:path';
import { codeInConfigMap } from '../api/release.ts';
import type { Spec } from '../api/spec.ts';
import type { InlineCode } from '../runtime/code/bundle.ts';
import type { JobFile } from './job-file.ts';

/** What to compile for a job, unless its code is in a bucket or only on the cluster. */
export function codeOnThisMachine(job: Spec['job'], file: JobFile): string | InlineCode | undefined {
  const { directory } = file;
  if (job.path) return resolve(directory, job.path);
  if (job.code) return { code: job.code, directory, name: 'spec.job.code' };
  const configMap = job.configMap && file.find('ConfigMap', job.configMap.name);
  if (!job.configMap || !configMap) return undefined;
  const { fileName, text } = codeInConfigMap(job.configMap, configMap);
  return { code: text, directory, name: fileName };
}
