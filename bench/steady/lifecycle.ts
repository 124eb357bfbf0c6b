/** How long a job under steady load stands still for a recovery, an upgrade and a rescale. */
import type { Benchmark, Options } from '../benchmark.ts';
import { median, megabytes, printComparison } from '../report.ts';
import { figures, onEachEngine, type SteadyRun } from './steady-run.ts';

const VALUE_BYTES = 1000;
const RATE = 2000;

interface Gaps {
  stateBytes: number;
  downloadedBytes: number;
  recovery: number[];
  upgrade: number[];
  rescale: number[];
}

async function measureGaps(run: SteadyRun, runs: number): Promise<Gaps> {
  await run.until(() => true);
  const { fullBytes } = await run.nextCheckpoint();
  const gaps: Gaps = { stateBytes: fullBytes, downloadedBytes: 0, recovery: [], upgrade: [], rescale: [] };
  for (let round = 0; round < runs; round++) {
    gaps.recovery.push(await run.recover('kept'));
    gaps.downloadedBytes += (await run.deployment.downloadedBytes?.()) ?? 0;
  }
  for (let round = 0; round < runs; round++) gaps.upgrade.push(await run.change({ version: 2 + round }));
  for (let round = 0; round < runs; round++) {
    if (round > 0) await run.change({}, 1);
    gaps.rescale.push(await run.change({}, 2));
  }
  return gaps;
}

async function compareGaps(bytes: number, options: Options): Promise<void> {
  const keys = Math.ceil(bytes / VALUE_BYTES);
  const load = { version: 1, keys, valueBytes: VALUE_BYTES, rate: RATE, every: 1, memoryMiB: 2048 };
  const { weir, flink } = await onEachEngine(options, load, (run) => measureGaps(run, options.runs));
  const print = (what: string, gap: 'upgrade' | 'rescale' | 'recovery', note?: string): void => {
    const medians = figures({ weir, flink }, (gaps) => median(gaps[gap]));
    printComparison(`${what} at ${megabytes(bytes)}, ms`, medians, 'lower', note);
  };
  print('Upgrade gap', 'upgrade', `checkpoints of ${megabytes(weir?.stateBytes)} and ${megabytes(flink?.stateBytes)}`);
  print('Rescale gap, 1 to 2,', 'rescale');
  print('Recovery from SIGKILL', 'recovery', `Weir downloaded ${megabytes(weir?.downloadedBytes)}`);
}

export const LIFECYCLE: Benchmark[] = [
  { name: 'lifecycle-small', run: (options) => compareGaps(10e6, options) },
  { name: 'lifecycle-large', run: (options) => compareGaps(2e9 * options.scale, options) },
];
