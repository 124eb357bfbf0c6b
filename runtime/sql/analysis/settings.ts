/** What SET can change. */
import { messageOf } from '../../../api/errors.ts';
import { parseDuration } from '../../../api/units.ts';
import { locating, SqlError } from '../sql-error.ts';
import type { Statement } from '../syntax/ast.ts';
import { findTimeZone } from '../values/time-zone.ts';

export interface Settings {
  timeZone: string;
  ttlMs?: number;
  idleTimeoutMs?: number;
  repeatsChanges?: boolean;
  dropsNulls?: boolean;
  /** These two are the spec's to set. `weir run` takes them where it is silent. */
  parallelism?: number;
  checkpointIntervalMs?: number;
  /** The keys that tune Flink and mean nothing here. */
  ignored: string[];
}

/** As in Flink, 0 turns it off. */
export function optionalDuration(text: string): number | undefined {
  try {
    return Math.ceil(parseDuration(text)) || undefined;
  } catch (error) {
    throw new SqlError(messageOf(error));
  }
}

function choice(value: string, ...choices: string[]): string {
  if (choices.includes(value.toLowerCase())) return value.toLowerCase();
  throw new SqlError(`write ${choices.map((one) => `'${one}'`).join(' or ')} here`);
}

function timeZone(value: string): string {
  if (value === 'default') return 'UTC';
  if (findTimeZone(value)) return value;
  throw new SqlError(`there is no time zone ${value}: write one such as 'UTC', 'Europe/Berlin' or 'GMT+08:00'`);
}

function parallelism(value: string): number {
  if (/^[1-9]\d{0,3}$/.test(value)) return Number(value);
  throw new SqlError("write a number of workers here, such as '2'");
}

const HONOURED = new Map<string, (value: string) => Partial<Settings>>([
  ['table.exec.state.ttl', (value) => ({ ttlMs: optionalDuration(value) })],
  ['table.local-time-zone', (value) => ({ timeZone: timeZone(value) })],
  ['table.exec.source.idle-timeout', (value) => ({ idleTimeoutMs: optionalDuration(value) })],
  [
    'table.exec.source.cdc-events-duplicate',
    (value) => ({ repeatsChanges: choice(value, 'true', 'false') === 'true' }),
  ],
  ['table.exec.sink.not-null-enforcer', (value) => ({ dropsNulls: choice(value, 'error', 'drop') === 'drop' })],
  ['parallelism.default', (value) => ({ parallelism: parallelism(value) })],
  ['execution.checkpointing.interval', (value) => ({ checkpointIntervalMs: optionalDuration(value) })],
]);

/** Any other value would change the results, or where the job starts. */
const FIXED = new Map([
  ['execution.runtime-mode', 'streaming'],
  ['table.sql-dialect', 'default'],
  ['table.exec.legacy-cast-behaviour', 'disabled'],
  ['table.exec.sink.type-length-enforcer', 'ignore'],
  ['table.exec.sink.nested-constraint-enforcer', 'ignore'],
  ['table.exec.emit.early-fire.enabled', 'false'],
  ['table.exec.emit.late-fire.enabled', 'false'],
  ['table.legacy-nested-row-nullability', 'false'],
]);
const REFUSED = /^table\.(column-expansion-strategy|exec\.emit\.)|^execution\.(savepoint|state-recovery)\.path$/;
const TUNING = new RegExp(
  '^(table\\.(optimizer|exec\\.(mini-batch|async-[a-z]+|resource|sink|rank|sort|deduplicate|uid|interval-join|window-agg|' +
    'operator-fusion-codegen|simplify-operator-name-enabled|disabled-operators)|dml-sync|dynamic-table-options|display|' +
    'generated-code|plan)|sql-client|pipeline|execution|state|restart-strategy|taskmanager|jobmanager|metrics|rest|env|' +
    'high-availability|kubernetes|yarn|classloader|heartbeat|cluster|web)(\\.|$)',
);

/** All inserts of a script are one job, so they share one value of each setting. */
export function readSettings(statements: Statement[]): Settings {
  const settings: Settings = { timeZone: 'UTC', ignored: [] };
  const firstInsert = statements.findIndex((one) => one.kind === 'insert' || (one.kind === 'table' && one.query));
  for (const [i, statement] of statements.entries()) {
    if (statement.kind !== 'set') continue;
    const { key, value } = statement;
    const read = HONOURED.get(key.text);
    const fixed = FIXED.get(key.text);
    if (read && firstInsert >= 0 && i > firstInsert) {
      throw new SqlError(`${key.text} holds for the whole job: SET it before the first INSERT`, key.at);
    }
    if (read) {
      Object.assign(
        settings,
        locating(value.at, () => read(value.text)),
      );
    } else if (fixed !== undefined) {
      if (value.text.toLowerCase() === fixed) continue;
      throw new SqlError(
        `${key.text} is always '${fixed}', and another value would change the results: remove this SET`,
        value.at,
      );
    } else if (REFUSED.test(key.text)) {
      const instead = key.text.startsWith('execution') ? 'use spec.fromSavepoint' : 'remove this SET';
      throw new SqlError(`${key.text} is not supported, and ignoring it would change the results: ${instead}`, key.at);
    } else if (TUNING.test(key.text)) {
      settings.ignored.push(key.text);
    } else {
      throw new SqlError(
        `there is no setting ${key.text}. These have an effect: ${[...HONOURED.keys()].join(', ')}`,
        key.at,
      );
    }
  }
  return settings;
}
