/** A Flink configuration as Flink sees it: dotted keys and text values, whether it was written flat or nested. */

export type Configuration = Map<string, string>;

/** Far past any real key. It also ends a YAML anchor that contains itself. */
const DEEPEST = 16;

export function isTree(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function* leaves(value: unknown, path: string[]): Generator<[string, string]> {
  if (path.length > DEEPEST) throw new RangeError(`${path[0]}: is nested more than ${DEEPEST} levels deep`);
  if (isTree(value)) for (const [name, child] of Object.entries(value)) yield* leaves(child, [...path, name.trim()]);
  // Flink's own spelling of a list in one string.
  else if (Array.isArray(value)) yield [path.join('.'), value.join(';')];
  else if (value !== null && value !== undefined) yield [path.join('.'), String(value).trim()];
}

/** Throws a RangeError that starts with the key. */
export function flatten(tree: Record<string, unknown>): Configuration {
  const configuration: Configuration = new Map();
  for (const [key, text] of leaves(tree, [])) {
    if ((configuration.get(key) ?? text) !== text)
      throw new RangeError(`${key}: is given twice, with different values`);
    configuration.set(key, text);
  }
  return configuration;
}
