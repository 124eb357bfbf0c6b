import { resolve } from 'node:path';
import { codeInConfigMap } from '../api/release.ts';
import type { Spec } from '../api/spec.ts';
import { ManifestError } from '../api/stream-job.ts';
import type { InlineCode } from '../runtime/code/bundle.ts';
import type { JobFile } from './job-file.ts';

/** What to compile for a job, unless its code is in a bucket or only on the cluster. */
export function codeOnThisMachine(job: Spec['job'], file: JobFile): string | InlineCode | undefined {
  const { directory } = file;
  if (job.path) return resolve(directory, job.path);
  if (/^\S+\.([cm]?[jt]s|sql)$/.test(job.code ?? job.sql ?? ''))
    throw new ManifestError(
      `spec.job.${job.code ? 'code' : 'sql'}: holds the job's text. Name a file with spec.job.path`,
    );
  if (job.code) return { code: job.code, directory, name: 'spec.job.code' };
  if (job.sql) return { code: job.sql, directory, name: 'spec.job.sql' };
  const configMap = job.configMap && file.find('ConfigMap', job.configMap.name);
  if (!job.configMap || !configMap) return undefined;
  const { fileName, text } = codeInConfigMap(job.configMap, configMap);
  return { code: text, directory, name: fileName };
}

/** The params that do not come from a Secret. */
export function plainParams({ params }: Spec['job']): Record<string, string> {
  return Object.fromEntries(
    Object.entries(params).filter((entry): entry is [string, string] => typeof entry[1] === 'string'),
  );
}
