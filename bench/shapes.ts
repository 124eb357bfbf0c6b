/** The job API on Weir alone, with other keys and values than the throughput scenarios have, at two sizes. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Benchmark, Options } from './benchmark.ts';
import { scratchFolder } from './folders.ts';
import { measure } from './measure.ts';
import { committedFiles } from './records.ts';
import { figure, megabytes, printRow } from './report.ts';
import { RECORDS_PER_KEY, USUAL_RECORDS } from './trials/shape-names.ts';
import { weirRun } from './weir.ts';

async function costOf(shape: string, size: number): Promise<string> {
  await using folder = await scratchFolder();
  const out = join(folder.path, 'output');
  const job = join(import.meta.dirname, 'trials/shapes.job.ts');
  const usage = await measure(weirRun(job, join(folder.path, 'state'), { out, size, shape }));
  const milliseconds = Number(readFileSync(committedFiles(out)[0]!, 'utf8'));
  return `${figure((1000 * milliseconds) / size)} µs, ${megabytes(usage.largestProcessBytes)}`;
}

async function run({ scale }: Options): Promise<void> {
  for (const [shape, usual] of Object.entries(USUAL_RECORDS)) {
    const size = Math.ceil((usual * scale) / RECORDS_PER_KEY) * RECORDS_PER_KEY;
    printRow({
      Shape: shape,
      Keys: figure(size / RECORDS_PER_KEY),
      'Time for a record, and peak memory': await costOf(shape, size),
      'With ten times the keys': await costOf(shape, 10 * size),
    });
  }
}

export const SHAPES: Benchmark = { name: 'shapes', run };
