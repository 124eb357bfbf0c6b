/** Looks at the fields of a spec that has not been parsed yet, by their dotted paths. */
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import type { SchemaNode } from '../crd.ts';
import { specSchema } from '../spec.ts';
import { parseDuration, parseSize, quantityBytes } from '../units.ts';

export type Tree = Record<string, unknown>;

const MEASURES: Record<string, (text: string) => number> = {
  duration: parseDuration,
  size: parseSize,
  quantity: quantityBytes,
};

const PARAMS = 'job.params.';

/** The name of a param may hold dots. */
export function namesIn(path: string): string[] {
  return path.startsWith(PARAMS) ? ['job', 'params', path.slice(PARAMS.length)] : path.split('.');
}

let root: SchemaNode | undefined;

export function schemaOf(path: string): SchemaNode | undefined {
  root ??= z.toJSONSchema(specSchema, { io: 'input', reused: 'inline' }) as SchemaNode;
  const child = (node: SchemaNode | undefined, name: string): SchemaNode | undefined =>
    node?.properties?.[name] ?? ((node?.additionalProperties as SchemaNode) || undefined);
  return path === '' ? root : namesIn(path).reduce(child, root);
}

export function fieldOf(spec: unknown, path: string): unknown {
  return namesIn(path).reduce((tree, name) => (tree as Tree | undefined)?.[name], spec) ?? undefined;
}

export function withField<Root>(root: Root, [key, ...rest]: string[], value: unknown): Root {
  const child = rest.length === 0 ? value : withField((root as Tree | undefined)?.[key!], rest, value);
  return { ...root, [key!]: child };
}

/** Whether two values of a field are the same, as `60s` and `1 min` are. Throws a RangeError for a bad measure. */
export function meanTheSame(path: string, one: unknown, other: unknown): boolean {
  const measure = MEASURES[schemaOf(path)?.title ?? ''];
  if (measure) return measure(String(one)) === measure(String(other));
  const trimmed = (value: unknown): unknown => (typeof value === 'object' ? value : String(value).replace(/\/+$/, ''));
  return isDeepStrictEqual(trimmed(one), trimmed(other));
}
