/** Runs one scenario on each engine at each parallelism, and reports each engine at its best. */
import type { EngineName, Options } from './benchmark.ts';
import type { Launch } from './engines.ts';
import { figure, median, printRow, times } from './report.ts';
import type { Scenario } from './scenario.ts';

export interface Run {
  seconds: number;
  cpuSeconds: number;
  /** Resident, over all of the engine's processes. Not every kind of run measures it. */
  peakBytes?: number;
  /** The digest of what was committed. */
  output: string;
}

export interface Standing {
  launch: Launch;
  seconds: number;
  cpuSeconds: number;
  peakBytes: number;
}

/** Takes the launches in turn, `runs` times over, and gives medians. Throws unless all write the same. */
export async function race(
  launches: Launch[],
  runs: number,
  run: (launch: Launch) => Promise<Run>,
): Promise<Standing[]> {
  const timings = launches.map((): Run[] => []);
  for (let round = 0; round < runs; round++) {
    for (const [index, launch] of launches.entries()) {
      const timing = await run(launch);
      const name = `${launch.scenario.name} on ${launch.engine} x${launch.parallelism}`;
      console.error(`${name}: ${figure(timing.seconds)} s, ${figure(timing.cpuSeconds)} s of CPU, ${timing.output}`);
      timings[index]!.push(timing);
      const expected = timings[0]![0]!.output;
      if (timing.output !== expected) throw new Error(`${name} wrote ${timing.output}, and not ${expected}`);
    }
  }
  return launches.map((launch, index) => ({
    launch,
    seconds: median(timings[index]!.map(({ seconds }) => seconds)),
    cpuSeconds: median(timings[index]!.map(({ cpuSeconds }) => cpuSeconds)),
    peakBytes: Math.max(...timings[index]!.map(({ peakBytes }) => peakBytes ?? 0)),
  }));
}

export function eventsOf(scenario: Scenario, { scale }: Options): number {
  return Math.ceil(scenario.events * scale);
}

/** The seconds of each engine at its best, and of Weir with one worker and with two. */
export type Outcome = Record<EngineName | 'one' | 'two', number | undefined>;

export function leadsOf(outcome: Outcome): Record<string, string> {
  return {
    'Lead over RocksDB': times(outcome.flink, outcome.weir),
    'Lead over hashmap': times(outcome['flink-hashmap'], outcome.weir),
    'Two workers over one': times(outcome.one, outcome.two),
  };
}

export async function contest(
  scenario: Scenario,
  options: Options,
  run: (launch: Launch) => Promise<Run>,
): Promise<Outcome> {
  const events = eventsOf(scenario, options);
  const launches = options.engine.flatMap((engine) =>
    options.parallelism.map((parallelism) => ({ engine, scenario, parallelism })),
  );
  const standings = (await race(launches, options.runs, run)).sort((a, b) => a.seconds - b.seconds);
  const best = (engine: EngineName, parallelism?: number): Standing | undefined =>
    standings.find(
      ({ launch }) => launch.engine === engine && launch.parallelism === (parallelism ?? launch.parallelism),
    );
  const cell = (standing: Standing | undefined): string => {
    if (!standing) return '-';
    const { launch, seconds, cpuSeconds, peakBytes } = standing;
    const memory = peakBytes > 0 ? `, ${figure(peakBytes / 2 ** 20)} MiB` : '';
    return `${figure(events / seconds / 1000)} (x${launch.parallelism}, ${figure(seconds)} s, CPU ${figure(cpuSeconds)} s${memory})`;
  };
  const outcome = {
    weir: best('weir')?.seconds,
    flink: best('flink')?.seconds,
    'flink-hashmap': best('flink-hashmap')?.seconds,
    one: best('weir', 1)?.seconds,
    two: best('weir', 2)?.seconds,
  };
  printRow({
    Scenario: scenario.name,
    'Million events': figure(events / 1e6),
    'Weir, thousands/s': cell(best('weir')),
    'Flink, RocksDB': cell(best('flink')),
    'Flink, hashmap': cell(best('flink-hashmap')),
    ...leadsOf(outcome),
  });
  return outcome;
}
