/** State that does not fit in memory: its throughput, its checkpoints and its restore. */
import type { Benchmark, Options } from '../benchmark.ts';
import { median, megabytes, percentile, printComparison } from '../report.ts';
import { recordsPerSecond } from './results.ts';
import { figures, onEachEngine } from './steady-run.ts';

const VALUE_BYTES = 1000;
const MEMORY_MIB = 512;
const CHECKPOINTS_PER_RUN = 4;
const SETTLING_CHECKPOINTS = 3;
const INTERVAL_SECONDS = 10;

async function beyondMemory(options: Options): Promise<void> {
  const keys = Math.ceil((10 * MEMORY_MIB * 2 ** 20 * options.scale) / VALUE_BYTES);
  // The first records with Zipf keys only warm the caches.
  const [zipfFrom, warmFrom, end] = [1.25 * keys, 1.5 * keys, 2 * keys].map(Math.ceil) as [number, number, number];
  const load = { version: 1, keys, valueBytes: VALUE_BYTES, zipfFrom, every: 100, memoryMiB: MEMORY_MIB };
  const outcomes = await onEachEngine(options, load, async (run) => {
    await run.until(({ n }) => n >= end);
    const speed = (from: number, to: number): number =>
      recordsPerSecond(run.results.filter(({ n }) => n >= from && n < to));
    const { fullBytes } = (await run.deployment.lastCheckpoint())!;
    return { uniform: speed(keys, zipfFrom), zipf: speed(warmFrom, end), fullBytes };
  });
  const what = `${megabytes(keys * VALUE_BYTES)} in ${MEMORY_MIB} MiB`;
  const note = `checkpoints of ${megabytes(outcomes.weir?.fullBytes)} and ${megabytes(outcomes.flink?.fullBytes)}`;
  printComparison(
    `${what}, uniform keys, records/s`,
    figures(outcomes, ({ uniform }) => uniform),
    'higher',
    note,
  );
  printComparison(
    `${what}, Zipf keys, records/s`,
    figures(outcomes, ({ zipf }) => zipf),
    'higher',
  );
}

async function checkpointAndRestore(options: Options): Promise<void> {
  const keys = Math.ceil((10e9 * options.scale) / VALUE_BYTES);
  const rate = keys / 100 / INTERVAL_SECONDS;
  const load = { version: 1, keys, valueBytes: VALUE_BYTES, rate, every: 10, memoryMiB: 2048 };
  const outcomes = await onEachEngine(options, load, async (run) => {
    // The checkpoint that commits the first result is the last to hold any of the filling.
    await run.until(() => true);
    await run.nextCheckpoint();
    const checkpoints: number[] = [];
    const restores: number[] = [];
    while (checkpoints.length < CHECKPOINTS_PER_RUN * options.runs)
      checkpoints.push((await run.nextCheckpoint()).durationMs);
    while (restores.length < options.runs) restores.push(await run.recover('lost'));
    return { checkpoints, restores, downloadedBytes: await run.deployment.downloadedBytes?.() };
  });
  const size = megabytes(keys * VALUE_BYTES);
  for (const percent of [50, 99]) {
    const durations = figures(outcomes, ({ checkpoints }) => percentile(checkpoints, percent));
    const note = `of ${CHECKPOINTS_PER_RUN * options.runs}`;
    printComparison(`Checkpoint of ${size} with 1% changed, p${percent}, ms`, durations, 'lower', note);
  }
  printComparison(
    `Recovery of ${size} from storage, ms`,
    figures(outcomes, ({ restores }) => median(restores)),
    'lower',
    `Weir downloaded ${megabytes(outcomes.weir?.downloadedBytes)}`,
  );
}

async function restoreFromS3(options: Options): Promise<void> {
  const keys = Math.ceil((2e9 * options.scale) / VALUE_BYTES);
  const load = { version: 1, keys, valueBytes: VALUE_BYTES, rate: 200, every: 1, memoryMiB: 2048 };
  const setup = { parallelism: 1, restartDelay: '0s' };
  const outcomes = await onEachEngine(options, { ...load, inBucket: true, setup }, async (run) => {
    await run.until(() => true);
    // Meanwhile Flink's compactions end, and Weir makes its base.
    for (let round = 1; round < SETTLING_CHECKPOINTS; round++) await run.nextCheckpoint();
    const { fullBytes } = await run.nextCheckpoint();
    const recoveries: number[] = [];
    const restores: number[] = [];
    while (recoveries.length < options.runs) {
      const recovery = await run.recover('lost');
      recoveries.push(recovery);
      // Weir's own figure leaves out what it loads before its epoch begins, so the whole recovery stands for it.
      restores.push((await run.deployment.restoreMs?.()) ?? recovery);
    }
    return { recoveries, restores, fullBytes, downloadedBytes: await run.deployment.downloadedBytes?.() };
  });
  const what = `${megabytes(keys * VALUE_BYTES)} from MinIO`;
  printComparison(
    `Recovery of ${what}, ms`,
    figures(outcomes, ({ recoveries }) => median(recoveries)),
    'lower',
    `checkpoints of ${megabytes(outcomes.weir?.fullBytes)} and ${megabytes(outcomes.flink?.fullBytes)}`,
  );
  printComparison(
    `The same, without the start of Flink's process, ms`,
    figures(outcomes, ({ restores }) => median(restores)),
    'lower',
    `Weir downloaded ${megabytes(outcomes.weir?.downloadedBytes)}`,
  );
}

export const LARGE_STATE: Benchmark[] = [
  { name: 'beyond-memory', run: beyondMemory },
  { name: 'checkpoint-and-restore', run: checkpointAndRestore },
  { name: 'restore-from-s3', run: restoreFromS3 },
];
