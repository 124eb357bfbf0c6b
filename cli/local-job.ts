/** Turns FILE and the options of `weir run` into a job for the local platform. */
import { pathToFileURL } from 'node:url';
import type { Notice } from '../api/flink/notices.ts';
import { withField } from '../api/flink/spec-fields.ts';
import { type Release, resolveRelease, type SecretParam } from '../api/release.ts';
import { type Manifest, ManifestError, parseManifest } from '../api/stream-job.ts';
import type { LocalJob } from '../operator/local/local-platform.ts';
import type { JobName } from '../operator/local/state-directory.ts';
import { type Bundle, bundleJob } from '../runtime/code/bundle.ts';
import { UsageError } from './exit.ts';
import { applyFlinkKeys } from './flink-keys.ts';
import { codeOnThisMachine, plainParams } from './job-code.ts';
import { type JobFile, readJobFile } from './job-file.ts';
import { applyOverrides, type Overridden, type Overrides } from './overrides.ts';

/** Annotates a saved job whose checkpoints are in its state folder. */
export const OWN_STORAGE = 'weir.dev/storage-in-state-dir';

export interface JobOptions extends Overrides {
  storage?: string;
  fromSavepoint?: string;
}

/** A job that has been read and checked, but not yet compiled or given a place. */
export interface JobSource extends Overridden {
  file: JobFile;
  manifest: Manifest;
  setsStorageAside: boolean;
  notices: Notice[];
}

export interface Placement extends JobName {
  /** Used unless `--storage` is given. */
  storageUrl: string;
}

export interface CompiledJob extends LocalJob {
  /** The files whose edits change the job. */
  files: string[];
}

/** A job whose checkpoints are in a folder needs the endpoint too, for a savepoint in a bucket. */
export function storageFrom(place: string): { url: string; endpoint?: string } {
  return { url: place.includes('://') ? place : pathToFileURL(place).href, endpoint: process.env.AWS_ENDPOINT_URL };
}

export async function readJob(path: string, options: JobOptions): Promise<JobSource> {
  const file = await readJobFile(path);
  const [written, ...others] = file.jobs;
  if (others.length > 0) throw new UsageError(`${path} holds ${file.jobs.length} StreamJobs, and weir run takes one`);

  // A laptop must never take over a production job by way of the manifest's own storage.
  let base = options.storage ? withField(written!, ['spec', 'storage'], storageFrom(options.storage)) : written!;
  const flink = applyFlinkKeys(base, options);
  base = flink.document;
  if (options.fromSavepoint !== undefined) base = withField(base, ['spec', 'fromSavepoint'], options.fromSavepoint);
  const { document, secretValues } = await applyOverrides(base, { ...options, define: flink.paths });
  const manifest = parseManifest(document, flink.origins);
  if (!options.storage) manifest.spec.storage = undefined;
  const setsStorageAside = (options.storage ? written! : document).spec?.storage !== undefined;
  return { file, document, manifest, secretValues, setsStorageAside, notices: [...flink.notices, ...manifest.notices] };
}

function secretValue({ file, secretValues }: JobSource, { param, secret }: Omit<SecretParam, 'env'>): string {
  const { stringData, data } = file.find('Secret', secret.name) ?? {};
  const base64 = data?.[secret.key];
  const value = secretValues.get(param) ?? stringData?.[secret.key] ?? (base64 && Buffer.from(base64, 'base64'));
  if (value === undefined) {
    throw new ManifestError(
      `spec.job.params.${param}: the Secret ${secret.name} is on the cluster. Give the value with --param ${param}=VALUE`,
    );
  }
  return value.toString();
}

async function compile({
  file,
  manifest: { spec },
}: JobSource): Promise<Omit<Bundle, 'code'> & { code: Release['code'] }> {
  if (spec.job.url) {
    if (spec.storage?.url.startsWith('s3://')) return { code: { url: spec.job.url }, inputs: [] };
    throw new ManifestError('spec.job.url: is read through the storage, so it needs --storage s3://bucket/prefix');
  }
  const entry = codeOnThisMachine(spec.job, file);
  if (!entry)
    throw new ManifestError(`spec.job.configMap: put the ConfigMap ${spec.job.configMap?.name} in the same file`);
  const { code, ...rest } = await bundleJob(entry, { dependencies: 'external' });
  return { code: { fileName: 'job.mjs', text: code }, ...rest };
}

/** Refuses wrong SQL, and lets the script's SET fill in what the manifest and the options leave open. */
async function withSqlSettings(source: JobSource, sql: Bundle['sql'] & {}): Promise<JobSource> {
  const { job } = source.manifest.spec;
  const secrets = Object.entries(job.params).flatMap(([param, value]) =>
    typeof value === 'string' ? [] : [[param, secretValue(source, { param, secret: value.secretKeyRef })]],
  );
  const { settings } = (await import('./sql-check.ts')).planSql(sql, plainParams(job), Object.fromEntries(secrets));
  const written: { parallelism?: unknown; checkpoint?: { interval?: unknown } } = source.document.spec!;
  let { document } = source;
  if (settings.parallelism && written.parallelism === undefined)
    document = withField(document, ['spec', 'parallelism'], settings.parallelism);
  if (settings.checkpointIntervalMs && written.checkpoint?.interval === undefined)
    document = withField(document, ['spec', 'checkpoint', 'interval'], `${settings.checkpointIntervalMs}ms`);
  const manifest = parseManifest(document);
  manifest.spec.storage = source.manifest.spec.storage;
  return { ...source, document, manifest };
}

export async function compileJob(read: JobSource, { name, namespace, storageUrl }: Placement): Promise<CompiledJob> {
  const { code, inputs, sql } = await compile(read);
  const source = sql ? await withSqlSettings(read, sql) : read;
  const written = source.document.metadata;
  const annotations = source.manifest.spec.storage
    ? written?.annotations
    : { ...written?.annotations, [OWN_STORAGE]: 'true' };
  const metadata = { ...written, name, namespace, annotations };
  const release = resolveRelease({ metadata, spec: source.manifest.spec }, code, { storage: storageFrom(storageUrl) });
  const spec = { ...source.document.spec, storage: release.revision.storage };
  return {
    document: { ...(source.document as LocalJob['document']), metadata, spec },
    release,
    secrets: Object.fromEntries(release.pods.secretParams.map((param) => [param.env, secretValue(source, param)])),
    files: [source.file.path, ...inputs],
  };
}
