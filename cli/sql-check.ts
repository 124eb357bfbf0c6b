/** Plans a SQL script on this machine, so that what is wrong with it is refused before anything starts. */
import { messageOf } from '../api/errors.ts';
import { CodeError } from '../runtime/code/code-error.ts';
import { Graph } from '../runtime/dataflow/graph.ts';
import { Job } from '../runtime/sdk/job.ts';
import type { Settings } from '../runtime/sql/analysis/settings.ts';
import { buildScript, type SqlScript } from '../runtime/sql/sql-job.ts';
import { placeholder } from '../runtime/sql/syntax/tokens.ts';
import { Reporter } from '../runtime/supervisor/reporting.ts';
import { say } from './exit.ts';

type Params = Record<string, string>;

/**
 * With `secrets` the job is about to run, so a missing param is refused. Otherwise its `${NAME}` stays as it is.
 * None of the script's functions runs.
 */
export function planSql(script: SqlScript, params: Params, secrets?: Params): { graph: Graph; settings: Settings } {
  const graph = new Graph();
  const missing = new Set<string>();
  const standIn = (name: string): string => {
    missing.add(name);
    return placeholder(name);
  };
  try {
    const settings = buildScript(new Job(graph, { ...params, ...secrets }, secrets ? undefined : standIn), script, {});
    if (settings.ignored.length > 0) say(`These settings tune Flink, and are ignored: ${settings.ignored.join(', ')}`);
    return { graph, settings };
  } catch (error) {
    const message = new Reporter('', Object.values(secrets ?? {}).filter(Boolean)).redact(messageOf(error));
    const advice =
      missing.size > 0 ? `\nIf the cause is a missing param, pass --param for: ${[...missing].join(', ')}` : '';
    throw new CodeError(message + advice);
  }
}
