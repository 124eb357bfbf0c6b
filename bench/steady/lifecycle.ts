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
  delayedRecovery: number[];
  upgrade: number[];
  rescale: number[];
}

async function measureGaps(run: SteadyRun, runs: number): Promise<Gaps> {
  const repeat = async (measure: (round: number) => Promise<number>): Promise<number[]> => {
    const gaps: number[] = [];
    while (gaps.length < runs) gaps.push(await measure(gaps.length));
    return gaps;
  };
  let downloadedBytes = 0;
  const recover = async (): Promise<number> => {
    const gap = await run.recover('kept');
    downloadedBytes += (await run.deployment.downloadedBytes?.()) ?? 0;
    return gap;
  };
  await run.until(() => true);
  const { fullBytes: stateBytes } = await run.nextCheckpoint();
  const delayedRecovery = await repeat(recover);
  const upgrade = await repeat((round) => run.change({ version: 2 + round }, { restartDelay: '0s' }));
  const recovery = await repeat(recover);
  const rescale = await repeat(async (round) => {
    if (round > 0) await run.change({}, { parallelism: 1 });
    return run.change({}, { parallelism: 2 });
  });
  return { stateBytes, downloadedBytes, upgrade, rescale, recovery, delayedRecovery };
}

async function compareGaps(bytes: number, options: Options): Promise<void> {
  const keys = Math.ceil(bytes / VALUE_BYTES);
  const load = { version: 1, keys, valueBytes: VALUE_BYTES, rate: RATE, every: 1, memoryMiB: 2048 };
  const { weir, flink } = await onEachEngine(options, load, (run) => measureGaps(run, options.runs));
  const print = (what: string, gap: Exclude<keyof Gaps, `${string}Bytes`>, note?: string): void => {
    const medians = figures({ weir, flink }, (gaps) => median(gaps[gap]));
    printComparison(`${what} at ${megabytes(bytes)}, ms`, medians, 'lower', note);
  };
  print('Upgrade gap', 'upgrade', `checkpoints of ${megabytes(weir?.stateBytes)} and ${megabytes(flink?.stateBytes)}`);
  print('Rescale gap, 1 to 2,', 'rescale');
  print('Recovery from SIGKILL with a restart delay of 1 s', 'delayedRecovery');
  print(
    'Recovery from SIGKILL with no restart delay',
    'recovery',
    `Weir downloaded ${megabytes(weir?.downloadedBytes)}`,
  );
}

export const LIFECYCLE: Benchmark[] = [
  { name: 'lifecycle-small', run: (options) => compareGaps(10e6, options) },
  { name: 'lifecycle-large', run: (options) => compareGaps(2e9 * options.scale, options) },
];
