/** The queries of test/sql/queries, each as a whole script. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

export const QUERIES = join(import.meta.dirname, 'sql/queries');
export const EXPECTED = join(QUERIES, 'expected.txt');

/** A line `-- name` starts each section. */
export function sectionsOf(file: string): Map<string, string> {
  const sections = readFileSync(file, 'utf8').split(/^-- /m).slice(1);
  return new Map(sections.map((section) => /(.*)\n([\s\S]*)/.exec(section)!.slice(1) as [string, string]));
}

/** A query that is said to insert is given a sink that takes no updates. */
export function queryScripts(): Map<string, string> {
  const tables = readFileSync(join(QUERIES, 'tables.sql'), 'utf8');
  const scripts = [...sectionsOf(join(QUERIES, 'queries.sql'))].map(([title, text]): [string, string] => {
    const [name, changes] = title.split(': ');
    const statements = text.trim().split(/(?<=;)\n/);
    const format = changes === 'inserts' ? 'json' : 'debezium-json';
    const sink = `CREATE TABLE sink WITH ('connector' = 'filesystem', 'path' = '\${OUT}', 'format' = '${format}') AS`;
    return [name!, [tables, ...statements.slice(0, -1), sink, statements.at(-1)].join('\n')];
  });
  return new Map(scripts);
}
