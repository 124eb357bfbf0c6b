/** `weir package`: a job with all its files and npm dependencies, as a manifest that needs nothing beside it. */
import { hash } from 'node:crypto';
import { stringify } from 'yaml';
import { withField } from '../api/flink/spec-fields.ts';
import { isSql } from '../api/release.ts';
import { type Manifest, parseManifest } from '../api/stream-job.ts';
import { bundleJob } from '../runtime/code/bundle.ts';
import { isS3, openStore } from '../runtime/storage/open-store.ts';
import { UsageError } from './exit.ts';
import { codeOnThisMachine, plainParams } from './job-code.ts';
import { type JobFile, readJobFile } from './job-file.ts';
import { applyOverrides, type Overrides } from './overrides.ts';
import type { Document } from './yaml-file.ts';

export interface PackageOptions extends Overrides {
  name?: string;
  upload?: string;
}

type Notify = (message: string) => void;

/** `kubectl apply` copies an object into an annotation, and annotations hold 256 KiB. A little is left for others. */
const CLIENT_APPLY_KIB = 250;
/** The operator copies the code into a ConfigMap, which holds 1 MiB. A little is left for the rest of the revision. */
const INLINE_KIB = 1000;
const USES_OWN_LOCATION = /import\.meta\.(dirname|filename)|(?<!Require\w*\()import\.meta\.url/;

/** The size of an object as kubectl writes it, where `<`, `>` and `&` take six bytes each. */
function kibibytes(document: Document): number {
  const text = JSON.stringify(document);
  return Math.ceil((Buffer.byteLength(text) + 5 * (text.match(/[<>&]/g)?.length ?? 0)) / 1024);
}

function withCode(document: Document, source: { code: string } | { sql: string } | { url: string }): Document {
  const { params } = document.spec!.job as { params?: unknown };
  return withField(document, ['spec', 'job'], { params, ...source });
}

/** The name follows the content, so that new code changes the manifest and a rollback finds the old code. */
async function upload(code: string, url: string, { metadata, spec }: Manifest): Promise<string> {
  const endpoint = process.env.AWS_ENDPOINT_URL ?? spec.storage?.endpoint;
  const store = await openStore({ url, endpoint, region: spec.storage?.region });
  const key = `${metadata.name}-${hash('sha256', code).slice(0, 16)}.mjs`;
  await store.put(key, Buffer.from(code));
  return `${store.url}/${key}`;
}

function checkSize(document: Document, name: string, notify: Notify): void {
  const size = kibibytes(document);
  const remedy = 'add --upload s3://bucket/prefix to keep the code in your storage';
  if (size > INLINE_KIB) {
    throw new UsageError(`${name} comes to ${size} KiB, and a manifest holds ${INLINE_KIB} KiB: ${remedy}`);
  }
  if (size > CLIENT_APPLY_KIB) {
    notify(
      `${name} comes to ${size} KiB, and plain kubectl apply takes ${CLIENT_APPLY_KIB} KiB: ` +
        `use kubectl apply --server-side, or ${remedy}`,
    );
  }
}

async function packageJob(job: Document, file: JobFile, options: PackageOptions, notify: Notify): Promise<Document> {
  const named = options.name ? withField(job, ['metadata', 'name'], options.name) : job;
  const { document, secretValues } = await applyOverrides(named, options);
  const [secret] = secretValues.keys();
  if (secret) throw new UsageError(`--param ${secret}: it comes from a Secret, so its value cannot go in the manifest`);

  const manifest = parseManifest(document);
  const { name } = manifest.metadata;
  const entry = codeOnThisMachine(manifest.spec.job, file);
  if (!entry) {
    notify(`the code of ${name} is not on this machine, so it is left as it is`);
    return document;
  }
  const { code, sql, inputs } = await bundleJob(entry, { dependencies: 'bundled' });
  if (sql) (await import('./sql-check.ts')).planSql(sql, plainParams(manifest.spec.job));
  if (USES_OWN_LOCATION.test(code)) {
    notify(`${name} asks where its code lies. Only imported files are packaged, so it will find no others there`);
  }
  if (options.upload) return withCode(document, { url: await upload(code, options.upload, manifest) });
  const packaged = withCode(document, sql && inputs.every(isSql) ? { sql: sql.text } : { code });
  checkSize(packaged, name, notify);
  return packaged;
}

/** Gives the manifest as YAML. */
export async function packageFile(path: string, options: PackageOptions, notify: Notify): Promise<string> {
  if (options.upload !== undefined && !isS3(options.upload)) throw new UsageError('--upload takes s3://bucket/prefix');
  const file = await readJobFile(path);
  if (options.name && file.jobs.length > 1) throw new UsageError(`--name is for one job, and ${path} holds several`);
  const documents = [...file.companions];
  for (const job of file.jobs) documents.push(await packageJob(job, file, options, notify));
  // kubectl reads YAML 1.1, in which a bare `on` or `no` is not text.
  return documents.map((document) => stringify(document, { lineWidth: 0, compat: 'yaml-1.1' })).join('---\n');
}
