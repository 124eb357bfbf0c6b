/** Reads the FILE of a command: a manifest, or a bare job for which it makes one up. */
import { readFile } from 'node:fs/promises';
import { basename, dirname, extname, resolve } from 'node:path';
import { messageOf } from '../api/errors.ts';
import { type ConfigMapContent, isSql } from '../api/release.ts';
import { API_VERSION, KIND, LONGEST_NAME, ManifestError } from '../api/stream-job.ts';
import { UsageError } from './exit.ts';

/** One YAML document, not yet checked. */
export interface Document extends ConfigMapContent {
  apiVersion?: string;
  kind?: string;
  metadata?: { name?: string; namespace?: string; annotations?: Record<string, string> };
  spec?: Record<string, unknown>;
  stringData?: Record<string, string>;
}

export interface JobFile {
  path: string;
  /** Where `job.path` and the imports of inline code start. */
  directory: string;
  isBareJob: boolean;
  /** At least one. */
  jobs: Document[];
  /** A ConfigMap or Secret in the same file stands in for the cluster's. */
  find(kind: 'ConfigMap' | 'Secret', name: string): Document | undefined;
}

export function nameFromFile(path: string): string {
  const words = basename(path, extname(path))
    .toLowerCase()
    .slice(0, LONGEST_NAME)
    .match(/[a-z0-9]+/g);
  return words?.join('-') ?? 'job';
}

function bareJob(path: string): Document {
  return {
    apiVersion: API_VERSION,
    kind: KIND,
    metadata: { name: nameFromFile(path) },
    spec: { job: { path } },
  };
}

export async function parseDocuments(file: string, text: string, uniqueKeys = true): Promise<Document[]> {
  const { LineCounter, parseAllDocuments } = await import('yaml');
  const lineCounter = new LineCounter();
  // A pretty error would quote the line, which may be one of a Secret.
  const documents = parseAllDocuments(text, { lineCounter, merge: true, prettyErrors: false, uniqueKeys });
  const [error] = documents.flatMap(({ errors }) => errors);
  if (error) {
    const { line, col } = lineCounter.linePos(error.pos[0]);
    throw new ManifestError(`${file}:${line}:${col}: ${error.message}`);
  }
  try {
    return documents.map((document) => document.toJS()).filter((value) => typeof value === 'object' && value !== null);
  } catch (cause) {
    throw new ManifestError(`${file}: ${messageOf(cause)}`);
  }
}

export async function readText(file: string): Promise<string> {
  const bytes = await readFile(file).catch((error) => {
    throw new UsageError(`cannot read ${file}: ${messageOf(error)}`);
  });
  // TextDecoder drops a byte order mark.
  return new TextDecoder().decode(bytes);
}

export async function readJobFile(file: string): Promise<JobFile> {
  const path = resolve(file);
  const text = await readText(file);
  const isBareJob = isSql(path) || /\.[cm]?[jt]s$/.test(path);
  const documents = isBareJob ? [bareJob(path)] : await parseDocuments(file, text);
  const jobs = documents.filter(({ kind }) => kind === KIND);
  if (jobs.length === 0)
    throw new ManifestError(`${file}: holds no document of kind ${KIND}, and is not a .ts, .js or .sql job`);
  return {
    path,
    directory: dirname(path),
    isBareJob,
    jobs,
    find: (kind, name) => documents.find((document) => document.kind === kind && document.metadata?.name === name),
  };
}
