/** From a script to a job. */
import { messageOf } from '../../api/errors.ts';
import { defineJob, type Job, type JobDefinition } from '../sdk/job.ts';
import { analyseScript } from './analysis/script.ts';
import type { Settings } from './analysis/settings.ts';
import { configuredSettings } from './configured-settings.ts';
import type { UserFunction } from './expression.ts';
import { lower } from './lowering/lowering.ts';
import { Meanings } from './lowering/meanings.ts';
import { inScript, SqlError } from './sql-error.ts';
import { parseScript } from './syntax/script-syntax.ts';

export interface SqlScript {
  /** Of its file, for messages. */
  name: string;
  text: string;
  /** A digest of each declared function's code, by the function's name in upper case. */
  versions: Record<string, string>;
}

type Functions = Record<string, UserFunction['run']>;

/** Adds the script's steps to a job. Throws a `CodeError` with the line and column of what is wrong. */
export function buildScript(job: Job, { name, text, versions }: SqlScript, functions: Functions): Settings {
  return inScript(name, () => {
    const statements = parseScript(text, (param, at) => {
      try {
        return job.param(param);
      } catch (error) {
        throw new SqlError(`${messageOf(error)}. For the text itself, write $\${${param}}`, at);
      }
    });
    const script = analyseScript([...configuredSettings(job), ...statements], (key) => functions[key]!);
    const { environment, settings, outputs } = script;
    lower(job, { environment, settings, outputs, meanings: new Meanings(settings.timeZone, (key) => versions[key]!) });
    return settings;
  });
}

export function sqlJob(script: SqlScript, functions: Functions = {}): JobDefinition {
  return defineJob((job) => {
    buildScript(job, script, functions);
  });
}
