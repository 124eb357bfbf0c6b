/** The script in the param SCRIPT, as a job that halts midway and notes that in the file HALTS. */
import { appendFileSync, readFileSync } from 'node:fs';
import { sqlJob } from 'weir/sql';
import { withHaltingSources } from '../test/halting-source.ts';

const job = sqlJob({ name: 'job.sql', text: '', versions: {} });

job.build = async (params) => {
  const graph = await sqlJob({ name: 'job.sql', text: readFileSync(params.SCRIPT!, 'utf8'), versions: {} }).build(
    params,
  );
  return withHaltingSources(graph, (halt) => appendFileSync(params.HALTS!, `${JSON.stringify(halt)}\n`));
};

export default job;
