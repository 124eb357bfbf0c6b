/** `npm run bench`: runs each scenario on Weir and on Flink in turn, compares their output and reports medians. */
import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { availableParallelism, cpus } from 'node:os';
import { join } from 'node:path';
import { Command, InvalidArgumentError, Option } from 'commander';
import { CACHE, type Engine, flink, installFlink, weir } from './engines.ts';
import { measure, type Usage } from './measure.ts';
import { digestOutput, record } from './records.ts';
import type { Scenario } from './scenario.ts';
import { dedup } from './scenarios/dedup.ts';
import { runTrial, TRIALS } from './trials.ts';

const SCENARIOS = [dedup];

interface Run extends Usage {
  recordsPerSecond: number;
  output: string;
}

async function runOnce(engine: Engine, scenario: Scenario, input: string): Promise<Usage & { output: string }> {
  const folder = await mkdtemp(join(CACHE, 'run-'));
  try {
    const output = join(folder, 'output');
    const usage = await measure(engine.command(scenario, { input, output, state: join(folder, 'state') }));
    return { ...usage, output: await digestOutput(output) };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Start-up and shut-down are taken to last as long as the same job does on a single event. */
async function runWithoutStartUp(engine: Engine, scenario: Scenario, events: number): Promise<Run> {
  const startUp = await runOnce(engine, scenario, await record(scenario, 1));
  const run = await runOnce(engine, scenario, await record(scenario, events));
  const seconds = run.wallSeconds - startUp.wallSeconds;
  if (seconds <= 0) throw new Error(`${events} events are too few to tell from ${engine.name}'s start-up`);
  console.error(`${engine.name}: ${seconds.toFixed(1)} s after ${startUp.wallSeconds.toFixed(1)} s of start-up`);
  return { ...run, recordsPerSecond: events / seconds };
}

function median(numbers: number[]): number {
  const sorted = numbers.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2;
}

function report(weirRuns: Run[], flinkRuns: Run[]): void {
  const rows: [label: string, value: (run: Run) => number, digits: number][] = [
    ['records/s', (run) => run.recordsPerSecond, 0],
    ['wall, s', (run) => run.wallSeconds, 1],
    ['CPU, s', (run) => run.cpuSeconds, 1],
    ['peak resident memory, MiB', (run) => run.peakBytes / 2 ** 20, 0],
  ];
  const table = rows.map(([label, value, digits]) => {
    const [ours, theirs] = [median(weirRuns.map(value)), median(flinkRuns.map(value))];
    const round = (number: number, places = digits): number => Number(number.toFixed(places));
    return [label, { Weir: round(ours), Flink: round(theirs), 'Weir / Flink': round(ours / theirs, 2) }];
  });
  console.table(Object.fromEntries(table));
}

async function compare(scenario: Scenario, events: number, runs: number): Promise<void> {
  console.log(`\n${scenario.name}: ${scenario.description}\n${events.toLocaleString('en')} events, median of ${runs}`);
  const weirRuns: Run[] = [];
  const flinkRuns: Run[] = [];
  for (let round = 0; round < runs; round++) {
    const ours = await runWithoutStartUp(weir, scenario, events);
    const theirs = await runWithoutStartUp(flink, scenario, events);
    if (ours.output !== theirs.output) throw new Error(`Weir wrote ${ours.output}, but Flink wrote ${theirs.output}`);
    weirRuns.push(ours);
    flinkRuns.push(theirs);
  }
  report(weirRuns, flinkRuns);
  console.log(`Both wrote the same ${weirRuns[0]!.output}`);
}

function count(text: string): number {
  const number = Number(text);
  if (!Number.isSafeInteger(number) || number < 1) throw new InvalidArgumentError('It must be a positive integer.');
  return number;
}

const options = new Command('npm run bench --')
  .option('--events <count>', "how many events to read, instead of the scenario's full size", count)
  .option('--runs <count>', 'how many runs to take the median of', count, 3)
  .addOption(
    new Option('--scenario <name>', 'run only this one').choices([...SCENARIOS, ...TRIALS].map(({ name }) => name)),
  )
  .parse()
  .opts<{ events?: number; runs: number; scenario?: string }>();

await mkdir(CACHE, { recursive: true });
console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}, Node.js ${process.versions.node}`);
const isChosen = ({ name }: { name: string }): boolean => name === (options.scenario ?? name);
if (SCENARIOS.some(isChosen)) await installFlink();
for (const scenario of SCENARIOS.filter(isChosen)) {
  await compare(scenario, options.events ?? scenario.defaultEvents, options.runs);
}
for (const trial of TRIALS.filter(isChosen)) await runTrial(trial, options.events ?? trial.size);
