/** One operator with a thousand StreamJobs, on a real API server. It needs what e2e/cluster.sh needs. */
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { namespaces } from '../../e2e/cluster/namespaces.ts';
import { failStepsOnSignal, runAloud } from '../../e2e/cluster/programs.ts';
import type { Benchmark } from '../benchmark.ts';
import { figure, printRow } from '../report.ts';

const JOBS = 1000;
const MEASURE = join(import.meta.dirname, 'measure-main.ts');

export const OPERATOR: Benchmark = {
  name: 'operator',
  async run({ scale }) {
    const jobs = Math.ceil(JOBS * scale);
    const cluster = namespaces(join(tmpdir(), `weir-bench-${process.pid}`));
    failStepsOnSignal();
    try {
      await cluster.up();
      const { stdout } = await runAloud({
        stdout: 'pipe',
      })`${cluster.shell} ${process.execPath} ${MEASURE} ${cluster.folder} ${jobs}`;
      for (const [what, value] of Object.entries<number>(JSON.parse(stdout))) {
        printRow({ [`The operator with ${figure(jobs)} jobs`]: what, Weir: figure(value) });
      }
    } finally {
      await cluster.down();
    }
  },
};
