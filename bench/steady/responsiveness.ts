/** How soon a job starts, how long it pauses and how late its records are. */
import type { Benchmark, Options } from '../benchmark.ts';
import { usageOf } from '../measure.ts';
import { figure, median, percentile, printComparison } from '../report.ts';
import type { Result } from './load.ts';
import { firstTime, longestPause, recordsPerSecond } from './results.ts';
import { figures, onEachEngine, type SteadyRun } from './steady-run.ts';

const WARM_UP_MS = 5000;
const FULL_SPAN_MS = 60_000;
/** So that a checkpoint falls into it. */
const LEAST_SPAN_MS = 11_000;

async function resultsOver(run: SteadyRun, version: number, spanMs: number): Promise<Result[]> {
  const from = firstTime(await run.until((result) => result.version === version)) + WARM_UP_MS;
  await run.until(({ at }) => at >= from + spanMs);
  return run.results.filter(({ at }) => at >= from);
}

async function latency(options: Options): Promise<void> {
  const spanMs = Math.max(FULL_SPAN_MS * options.scale, LEAST_SPAN_MS);
  const load = { version: 1, keys: 1_000_000, valueBytes: 50, every: 100, memoryMiB: 2048 };
  const outcomes = await onEachEngine(options, load, async (run) => {
    const atFullLoad = await resultsOver(run, 1, spanMs);
    const rate = Math.round(recordsPerSecond(atFullLoad) / 2);
    await run.change({ version: 2, rate });
    const delays = (await resultsOver(run, 2, spanMs)).map(({ due, at }) => at - due);
    return { rate, pause: longestPause(atFullLoad), p50: percentile(delays, 50), p99: percentile(delays, 99) };
  });
  const rates = `at ${figure(outcomes.weir?.rate)} and ${figure(outcomes.flink?.rate)} records/s`;
  printComparison(
    'Longest pause at full load, ms',
    figures(outcomes, ({ pause }) => pause),
    'lower',
  );
  printComparison(
    'Latency at half load, p50, ms',
    figures(outcomes, ({ p50 }) => p50),
    undefined,
    rates,
  );
  printComparison(
    'Latency at half load, p99, ms',
    figures(outcomes, ({ p99 }) => p99),
    'lower',
  );
}

async function launch(options: Options): Promise<void> {
  const load = { version: 1, keys: 1, valueBytes: 50, rate: 2, every: 1, memoryMiB: 2048 };
  type Round = Record<'ms' | 'distinct' | 'resident', number>;
  const rounds: { weir?: Round; flink?: Round }[] = [];
  while (rounds.length < options.runs) {
    rounds.push(
      await onEachEngine(options, load, async (run, launchedAt) => {
        const first = firstTime(await run.until(() => true));
        await run.nextCheckpoint();
        const { distinctBytes, residentBytes } = usageOf(run.site.processes.pids);
        return { ms: first - launchedAt, distinct: distinctBytes / 2 ** 20, resident: residentBytes / 2 ** 20 };
      }),
    );
  }
  const medians = (unit: keyof Round): { weir?: number; flink?: number } =>
    figures(rounds[0]!, (_, engine) => median(rounds.map((round) => round[engine]![unit])));
  printComparison('Launch to first record, ms', medians('ms'), 'lower');
  printComparison('Idle memory, MiB', medians('distinct'), 'lower', 'all processes, `weir run` among them');
  printComparison(
    'The same, as the sum of resident sets',
    medians('resident'),
    'lower',
    'shared pages counted for each',
  );
}

export const RESPONSIVENESS: Benchmark[] = [
  { name: 'latency', run: latency },
  { name: 'launch', run: launch },
];
