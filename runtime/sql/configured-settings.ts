/** The settings that come from `spec.flinkConfiguration` or `-D`, as statements to put before a script's own. */
import { messageOf } from '../../api/errors.ts';
import { SQL_SETTINGS } from '../../api/flink/sql-keys.ts';
import { CodeError } from '../code/code-error.ts';
import type { Job } from '../sdk/job.ts';
import { readSettings } from './analysis/settings.ts';
import type { Statement } from './syntax/ast.ts';

const at = { line: 1, column: 1 };

export function configuredSettings(job: Job): Statement[] {
  return SQL_SETTINGS.filter((key) => job.param(key, '') !== '').map((key) => {
    const statement: Statement = { kind: 'set', key: { text: key, at }, value: { text: job.param(key), at } };
    try {
      readSettings([statement]);
    } catch (cause) {
      // It is in no line of the script.
      throw new CodeError(`the Flink key ${key}: ${messageOf(cause).replace('this SET', 'the key')}`, { cause });
    }
    return statement;
  });
}
