import { resolveRelease } from '../api/release.ts';
import { API_VERSION, KIND, parseManifest } from '../api/stream-job.ts';

export const DEFAULTS = { image: 'weir:1', storage: { url: 's3://streams/prod' } };

export function manifest(spec = {}, name = 'totals') {
  return { apiVersion: API_VERSION, kind: KIND, metadata: { name }, spec: { job: { code: 'v1' }, ...spec } };
}

export function release(spec = {}, defaults = DEFAULTS) {
  const parsed = parseManifest(manifest(spec));
  return resolveRelease(parsed, { fileName: 'job.ts', text: parsed.spec.job.code! }, defaults);
}
