/** Applies `-p`, `--param` and `-D` to a manifest, before it is checked. */
import { withField } from '../api/flink/spec-fields.ts';
import type { Document } from './yaml-file.ts';

export type Assignment = [key: string, value: string];

export interface Overrides {
  parallelism?: number;
  param?: Assignment[];
  /** Paths in the manifest. `applyFlinkKeys` has taken the others out. */
  define?: Assignment[];
}

export interface Overridden {
  document: Document;
  /** Values for params that the manifest takes from a Secret. They stay out of the document. */
  secretValues: Map<string, string>;
}

const PARAM_PREFIX = 'spec.job.params.';

type Tree = Record<string, unknown> | undefined;

async function parseValue(text: string): Promise<unknown> {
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
    else document = withField(document, key.split('.'), await parseValue(text));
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
