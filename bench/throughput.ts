/** Jobs from recorded files to exactly-once files. */
import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { Benchmark, EngineName, Options } from './benchmark.ts';
import { contest, eventsOf, leadsOf, type Outcome, type Run, race } from './contest.ts';
import { commandFor, type Launch } from './engines.ts';
import { scratchFolder } from './folders.ts';
import { measure } from './measure.ts';
import { committedFiles, digestOutput, record } from './records.ts';
import { geometricMean, printComparison, printRow } from './report.ts';
import { dedup, SCENARIOS } from './scenarios/index.ts';

/** Times the job from the opening of its input to its last commit. */
async function runOnFiles(launch: Launch, options: Options): Promise<Run> {
  const input = await record(launch.scenario.input, eventsOf(launch.scenario, options), launch.parallelism);
  await using folder = await scratchFolder();
  const out = join(folder.path, 'output');
  const command = await commandFor(launch, join(folder.path, 'state'), { in: input, out });
  const { startedAt, cpuSeconds, peakBytes } = await measure(command, input);
  // A commit renames the file, which sets its ctime.
  const committedAt = Math.max(...committedFiles(out).map((file) => statSync(file).ctimeMs));
  return { seconds: (committedAt - startedAt) / 1000, cpuSeconds, peakBytes, output: await digestOutput(out) };
}

async function checkpointCost(options: Options): Promise<void> {
  const percentLost = async (engine: EngineName): Promise<number | undefined> => {
    if (!options.engine.includes(engine)) return undefined;
    const launch = { engine, scenario: dedup, parallelism: 1 };
    const launches = [launch, { ...launch, checkpointInterval: '24h' }];
    const [often, atEnd] = await race(launches, options.runs, (each) => runOnFiles(each, options));
    return 100 * (1 - atEnd!.seconds / often!.seconds);
  };
  const losses = { weir: await percentLost('weir'), flink: await percentLost('flink') };
  printComparison('Throughput lost to a checkpoint every 10 s, %', losses, undefined, 'against one at the end only');
}

const outcomes: Outcome[] = [];

function printMean(): void {
  const meanOf = (name: keyof Outcome): [string, number | undefined] => [
    name,
    outcomes[0]![name] && geometricMean(outcomes.map((outcome) => outcome[name]!)),
  ];
  const mean = Object.fromEntries((Object.keys(outcomes[0]!) as (keyof Outcome)[]).map(meanOf)) as Outcome;
  printRow({ 'Geometric mean of': `${outcomes.length} scenarios`, ...leadsOf(mean) });
}

export const THROUGHPUT: Benchmark[] = SCENARIOS.map((scenario) => ({
  name: scenario.name,
  async run(options) {
    outcomes.push(await contest(scenario, options, (launch) => runOnFiles(launch, options)));
    if (outcomes.length === SCENARIOS.length) printMean();
  },
}));

export const CHECKPOINT_COST: Benchmark = { name: 'checkpoint-cost', run: checkpointCost };
