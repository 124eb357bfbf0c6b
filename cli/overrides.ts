/** Applies `-p`, `--param` and `-D` to a manifest, before it is checked. */
import { UsageError } from './exit.ts';
import type { Document } from './job-file.ts';

export type Assignment = [key: string, value: string];

export interface Overrides {
  parallelism?: number;
  param?: Assignment[];
  define?: Assignment[];
}

export interface Overridden {
  document: Document;
  /** Values for params that the manifest takes from a Secret. They stay out of the document. */
  secretValues: Map<string, string>;
}

const PARAM_PREFIX = 'spec.job.params.';

type Tree = Record<string, unknown> | undefined;

export function withField<Root>(root: Root, [key, ...rest]: string[], value: unknown): Root {
  const child = rest.length === 0 ? value : withField((root as Tree)?.[key!], rest, value);
  return { ...root, [key!]: child };
}

async function parseValue([key, text]: Assignment): Promise<unknown> {
  if (!/^(spec|metadata)\../.test(key)) {
    throw new UsageError(`-D ${key}: give the path of a field in the manifest, such as spec.checkpoint.interval`);
  }
  const { parseDocument } = await import('yaml');
  const document = parseDocument(text);
  return document.errors.length > 0 ? text : (document.toJS() ?? undefined);
}

export async function applyOverrides(original: Document, overrides: Overrides): Promise<Overridden> {
  const { parallelism, param = [], define = [] } = overrides;
  let document = original;
  const params: Assignment[] = [];
  for (const [key, text] of define) {
    if (key.startsWith(PARAM_PREFIX)) params.push([key.slice(PARAM_PREFIX.length), text]);
    else document = withField(document, key.split('.'), await parseValue([key, text]));
  }
  if (parallelism) document = withField(document, ['spec', 'parallelism'], parallelism);

  const secretValues = new Map<string, string>();
  const declared = (document.spec?.job as Tree)?.params as Record<string, Tree> | undefined;
  for (const [name, value] of [...params, ...param]) {
    if (declared?.[name]?.secretKeyRef) secretValues.set(name, value);
    else document = withField(document, ['spec', 'job', 'params', name], value);
  }
  return { document, secretValues };
}
