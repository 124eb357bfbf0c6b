/** `npm run bench`: runs each scenario on Weir and on Flink in turn, checks their output and prints Markdown tables. */
import { mkdir } from 'node:fs/promises';
import { availableParallelism, cpus } from 'node:os';
import { Command, InvalidArgumentError, Option } from 'commander';
import { messageOf } from '../api/errors.ts';
import { type Benchmark, ENGINES, type Options } from './benchmark.ts';
import { CACHE } from './folders.ts';
import { INTERFACES } from './interfaces/benchmark.ts';
import { KAFKA } from './kafka.ts';
import { NEXMARK } from './nexmark/benchmark.ts';
import { OPERATOR } from './operator/benchmark.ts';
import { ORDERS_ENRICH } from './orders-enrich.ts';
import { SHAPES } from './shapes.ts';
import { LARGE_STATE } from './steady/large-state.ts';
import { LIFECYCLE } from './steady/lifecycle.ts';
import { RESPONSIVENESS } from './steady/responsiveness.ts';
import { CHECKPOINT_COST, THROUGHPUT } from './throughput.ts';
import { TRIALS } from './trials.ts';

const BENCHMARKS: Benchmark[] = [
  ...THROUGHPUT,
  ...KAFKA,
  NEXMARK,
  ORDERS_ENRICH,
  ...LIFECYCLE,
  ...LARGE_STATE,
  CHECKPOINT_COST,
  ...RESPONSIVENESS,
  ...TRIALS,
  INTERFACES,
  SHAPES,
  OPERATOR,
];

function positive(text: string): number {
  const number = Number(text);
  if (!Number.isFinite(number) || number <= 0) throw new InvalidArgumentError('It must be a positive number.');
  return number;
}

function count(text: string): number {
  if (!Number.isSafeInteger(positive(text))) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

const names = BENCHMARKS.map(({ name }) => name);
const options = new Command('npm run bench --')
  .addOption(new Option('--scenario <names...>', 'what to run').choices(names).default(names, 'all'))
  .addOption(new Option('--engine <names...>', 'what to run it on').choices(ENGINES).default(ENGINES, 'all'))
  .option('--scale <factor>', 'multiplies events, large state and timed spans', positive, 1)
  .option('--query <names...>', 'which Nexmark queries to run, such as q5 (default: all)')
  .option('--runs <count>', 'how many measurements to take the median of', count, 3)
  .addOption(
    new Option('--parallelism <counts>', 'what to try for throughput')
      .argParser((text) => text.split(',').map(count))
      .default([1, 2], '1,2'),
  )
  .parse()
  .opts<Options & { scenario: string[] }>();

await mkdir(CACHE, { recursive: true });
console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}, Node.js ${process.versions.node}`);
for (const { name, run } of BENCHMARKS.filter(({ name }) => options.scenario.includes(name))) {
  await run(options).catch((error: unknown) => {
    console.error(`${name} failed: ${messageOf(error)}`);
    process.exitCode = 1;
  });
}
