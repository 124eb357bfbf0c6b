/** Reads the FILE of a command: a manifest, or a bare job for which it makes one up. */
import { access } from 'node:fs/promises';
import { basename, dirname, extname, resolve } from 'node:path';
import { isTree } from '../api/flink/configuration.ts';
import { isSql } from '../api/release.ts';
import { SAVEPOINT_KIND } from '../api/savepoint.ts';
import { API_VERSION, KIND, LONGEST_NAME, ManifestError } from '../api/stream-job.ts';
import { cannotRead, type Document, parseDocuments, readYamlText } from './yaml-file.ts';

export interface JobFile {
  path: string;
  /** Where `job.path` and the imports of inline code start. */
  directory: string;
  isBareJob: boolean;
  /** At least one. */
  jobs: Document[];
  /** What else the file holds, such as the job's Secrets. */
  companions: Document[];
  /** A ConfigMap or Secret in the same file stands in for the cluster's. */
  find(kind: 'ConfigMap' | 'Secret', name: string): Document | undefined;
}

/** The nearest to it that Kubernetes takes as a name. */
export function jobNameFrom(text: string): string {
  const words = text
    .toLowerCase()
    .slice(0, LONGEST_NAME)
    .match(/[a-z0-9]+/g);
  return words?.join('-') ?? 'job';
}

export function nameFromFile(path: string): string {
  return jobNameFrom(basename(path, extname(path)));
}

function bareJob(path: string): Document {
  return {
    apiVersion: API_VERSION,
    kind: KIND,
    metadata: { name: nameFromFile(path) },
    spec: { job: { path } },
  };
}

const FREE_FORM = ['params', 'podTemplate', 'flinkConfiguration'];

/** The API server takes a field with no value, such as a section that is all commented out, as not given. */
function withoutEmptyFields<Value>(value: Value): Value {
  if (!isTree(value)) return value;
  const given = Object.entries(value).filter(([, field]) => field !== null);
  const entries = given.map(([name, field]) => [name, FREE_FORM.includes(name) ? field : withoutEmptyFields(field)]);
  return Object.fromEntries(entries);
}

function checkKinds(file: string, documents: Document[]): void {
  const stray = documents.find(
    ({ apiVersion, kind }) => apiVersion === API_VERSION && kind !== KIND && kind !== SAVEPOINT_KIND,
  );
  if (stray) throw new ManifestError(`${file}: the kind "${stray.kind ?? ''}" must be ${KIND} or ${SAVEPOINT_KIND}`);
  const kinds = [...new Set(documents.flatMap(({ kind }) => kind ?? []))];
  if (kinds.includes(KIND)) return;
  const instead = kinds.length > 0 ? ` but ${kinds.join(', ')}` : ', and is not a .ts, .js or .sql job';
  const advice = /\bFlink/.test(instead) ? `. weir import ${file} makes one` : '';
  throw new ManifestError(`${file}: holds no document of kind ${KIND}${instead}${advice}`);
}

export async function readJobFile(file: string): Promise<JobFile> {
  const path = resolve(file);
  await access(file).catch(cannotRead(file));
  const isBareJob = isSql(path) || /\.[cm]?[jt]s$/.test(path);
  const documents = isBareJob ? [bareJob(path)] : await parseDocuments(file, await readYamlText(file));
  checkKinds(file, documents);
  return {
    path,
    directory: dirname(path),
    isBareJob,
    jobs: documents.filter(({ kind }) => kind === KIND).map(withoutEmptyFields),
    companions: documents.filter(({ kind }) => kind && kind !== KIND),
    find: (kind, name) => documents.find((document) => document.kind === kind && document.metadata?.name === name),
  };
}
