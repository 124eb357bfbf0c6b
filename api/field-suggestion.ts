/** The field of the spec that a wrong path was probably meant to be. */
import { closest, distance } from 'fastest-levenshtein';
import type { SchemaNode } from './crd.ts';
import { schemaOf } from './flink/spec-fields.ts';

function pathsBelow(node: SchemaNode | undefined, prefix: string): string[] {
  return Object.entries(node?.properties ?? {}).flatMap(([name, child]) => [
    prefix + name,
    ...pathsBelow(child, `${prefix}${name}.`),
  ]);
}

const plain = (path: string): string => path.toLowerCase().replaceAll(/[-_]/g, '');
const lastName = (path: string): string => plain(path).split('.').at(-1)!;

/** Paths are those below `spec`. */
export function misspeltField(path: string): string | undefined {
  const paths = pathsBelow(schemaOf(''), '');
  const known = paths.map(plain);
  const nearest = closest(plain(path), known);
  const isNear = distance(plain(path), nearest) <= Math.min(3, Math.floor(lastName(path).length / 3));
  return isNear ? paths[known.indexOf(nearest)] : undefined;
}

/** The one field of that name, wherever it belongs. */
export function misplacedField(path: string): string | undefined {
  const namesakes = pathsBelow(schemaOf(''), '').filter((known) => lastName(known) === lastName(path));
  return namesakes.length === 1 ? namesakes[0] : undefined;
}
