/** The `table.*` keys that bear on a SQL job's results. Each travels as a param of its name, and acts as SET does. */
import { direct, type Given, type Mapping, NoEffect } from './mapping.ts';

const APPLIED = [
  'table.exec.state.ttl',
  'table.local-time-zone',
  'table.exec.source.idle-timeout',
  'table.exec.source.cdc-events-duplicate',
  'table.exec.sink.not-null-enforcer',
];

/** To ignore these would change the results in silence. */
const CHECKED = [
  'table.sql-dialect',
  'table.column-expansion-strategy',
  'table.legacy-nested-row-nullability',
  'table.exec.legacy-cast-behaviour',
  'table.exec.sink.type-length-enforcer',
  'table.exec.sink.nested-constraint-enforcer',
  'table.exec.emit.early-fire.enabled',
  'table.exec.emit.late-fire.enabled',
];

export const SQL_SETTINGS: string[] = [...APPLIED, ...CHECKED];

/** A script that is packaged with its functions is code that imports `weir/sql`. Of code elsewhere, the spec cannot tell. */
function mayBeSql(given: Given): boolean {
  const [code, path] = [given.field('job.code'), given.field('job.path')];
  if (typeof code === 'string') return code.includes('weir/sql');
  return typeof path !== 'string' || /\.sql$/i.test(path);
}

export const SQL_KEYS: Mapping[] = SQL_SETTINGS.map((key) =>
  direct(key, `job.params.${key}`, (text, given) => (mayBeSql(given) ? text : new NoEffect('the job is not SQL')), {
    note: APPLIED.includes(key) ? 'As `SET` at the top of a SQL job.' : 'A SQL job refuses what `SET` refuses.',
  }),
);
