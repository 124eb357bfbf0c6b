/** The Nexmark queries as SQL on both engines: results are compared on a small input, and times on a large one. */
import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../api/errors.ts';
import type { Benchmark, Options } from '../benchmark.ts';
import { scratchFolder } from '../folders.ts';
import { figure, geometricMean, median, printRow, times } from '../report.ts';
import { queryNames, recordEvents, sameResults, scriptOf } from './material.ts';
import { FlinkSql, runOnWeir, type SqlRun } from './sql-engines.ts';

const EVENTS = 5_000_000;
const COMPARED_EVENTS = 20_000;

type Engine = (run: SqlRun) => Promise<number>;

interface Best {
  seconds: number;
  parallelism?: number;
}

async function compare(query: string, flink: Engine, parallelism: number): Promise<number> {
  const input = await recordEvents(COMPARED_EVENTS, parallelism);
  await using folder = await scratchFolder();
  const [ofWeir, ofFlink] = [join(folder.path, 'weir'), join(folder.path, 'flink')];
  await Promise.all([
    runOnWeir({ script: scriptOf(query, input, ofWeir), parallelism }),
    flink({ script: scriptOf(query, input, ofFlink), parallelism }),
  ]);
  return await sameResults(query, ofWeir, ofFlink);
}

async function bestOf(query: string, engine: Engine, events: number, options: Options): Promise<Best> {
  const medians: Best[] = [];
  for (const parallelism of options.parallelism) {
    const timedInput = realpathSync(await recordEvents(events, parallelism));
    const script = scriptOf(query, timedInput);
    const seconds = [];
    while (seconds.length < options.runs) seconds.push(await engine({ script, parallelism, timedInput }));
    medians.push({ seconds: median(seconds), parallelism });
  }
  return medians.sort((a, b) => a.seconds - b.seconds)[0]!;
}

function meanOf(results: Best[]): Best | undefined {
  if (results.length === 0) return undefined;
  return { seconds: geometricMean(results.map(({ seconds }) => seconds)) };
}

async function run(options: Options): Promise<void> {
  const queries = queryNames(options.query);
  const events = Math.ceil(EVENTS * options.scale);
  await using jvm = new FlinkSql();
  const flink: Engine = (job) => jvm.run(job);
  const [onWeir, onFlink] = [options.engine.includes('weir'), options.engine.includes('flink')];
  const cell = (best: Best | undefined): string =>
    figure(best?.seconds) + (best?.parallelism ? ` (x${best.parallelism})` : '');
  const print = (query: string, ofWeir?: Best, ofFlink?: Best, rows?: number): void =>
    printRow({
      [`Nexmark, ${figure(events)} events`]: query,
      'Weir, s': cell(ofWeir),
      'Flink, s': cell(ofFlink),
      "Weir's lead": times(ofFlink?.seconds, ofWeir?.seconds),
      [`Equal rows from ${figure(COMPARED_EVENTS)} events`]: figure(rows),
    });
  const [weirResults, flinkResults]: [Best[], Best[]] = [[], []];
  const failed: string[] = [];
  for (const query of queries) {
    try {
      const rows = onWeir && onFlink ? await compare(query, flink, Math.max(...options.parallelism)) : undefined;
      if (onWeir) weirResults.push(await bestOf(query, runOnWeir, events, options));
      if (onFlink) flinkResults.push(await bestOf(query, flink, events, options));
      print(query, weirResults.at(-1), flinkResults.at(-1), rows);
    } catch (error) {
      console.error(`${query} failed: ${messageOf(error)}`);
      failed.push(query);
    }
  }
  if (failed.length > 0) throw new Error(`there is no mean without ${failed.join(', ')}`);
  print('Geometric mean', meanOf(weirResults), meanOf(flinkResults));
}

export const NEXMARK: Benchmark = { name: 'nexmark', run };
