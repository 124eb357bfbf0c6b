import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Background } from '../background.ts';
import type { Options } from '../benchmark.ts';
import { installFlink } from '../flink.ts';
import { scratchFolder } from '../folders.ts';
import { committedFiles } from '../records.ts';
import { startBucket } from './bucket.ts';
import { type CheckpointSeen, type Deployment, FIRST_SETUP, type Setup, type Site } from './deployment.ts';
import { FlinkDeployment } from './flink-deployment.ts';
import type { Load, Result } from './load.ts';
import { checkExactlyOnce, firstTime, lastTime } from './results.ts';
import { WeirDeployment } from './weir-deployment.ts';

const POLL_MS = 250;

/** The steady job on one engine, watched through its committed output. */
export class SteadyRun {
  readonly deployment: Deployment;
  readonly site: Site;
  /** In the order of `n`. */
  readonly results: Result[] = [];
  readonly #read = new Set<string>();
  #load: Load;
  #setup: Setup;

  constructor(engine: 'weir' | 'flink', site: Site, load: Load, setup: Setup) {
    this.deployment = engine === 'weir' ? new WeirDeployment(site) : new FlinkDeployment(site);
    this.site = site;
    this.#load = load;
    this.#setup = setup;
  }

  /** Waits for a committed result that `matches`, and gives all that do. */
  until(matches: (result: Result) => boolean): Promise<Result[]> {
    return this.#poll('output', () => this.results.some(matches) && this.results.filter(matches));
  }

  async nextCheckpoint(): Promise<CheckpointSeen> {
    const before = await this.deployment.lastCheckpoint();
    return this.#poll('a checkpoint', (last) => last?.id !== before?.id && last);
  }

  /** Gives the milliseconds from the old version's last record to the new one's first. */
  async change(change: Partial<Load>, setupChange: Partial<Setup> = {}): Promise<number> {
    const asked = Date.now();
    const load = { ...this.#load, ...change };
    const setup = { ...this.#setup, ...setupChange };
    [this.#load, this.#setup] = [load, setup];
    const isNew = (result: Result): boolean =>
      result.at > asked && result.version === load.version && result.parallelism === setup.parallelism;
    await this.deployment.deploy(load, setup);
    await this.until(isNew);
    await this.#untilWhole();
    return firstTime(this.results.filter(isNew)) - lastTime(this.results.filter((result) => !isNew(result)));
  }

  /** Gives the milliseconds from the kill to the next record. What was processed after the checkpoint never shows. */
  async recover(disk: 'kept' | 'lost'): Promise<number> {
    const killedAt = await this.deployment.killWorker(disk);
    return firstTime(await this.until(({ at }) => at > killedAt)) - killedAt;
  }

  async check(): Promise<void> {
    await this.#untilWhole();
    checkExactlyOnce(this.results, this.#load);
  }

  /** Workers commit one after another, so for a moment one's results can be missing. */
  async #untilWhole(): Promise<void> {
    do await sleep(2 * POLL_MS);
    while (await this.#readOutput());
  }

  #poll<T>(what: string, find: (last: CheckpointSeen | undefined) => T | undefined | false): Promise<T> {
    const look = async (): Promise<T | undefined | false> => {
      await this.#readOutput();
      return find(await this.deployment.lastCheckpoint());
    };
    return this.site.processes.until(what, look, POLL_MS);
  }

  async #readOutput(): Promise<boolean> {
    const files = committedFiles(this.site.output).filter((file) => !this.#read.has(file));
    for (const file of files) {
      this.#read.add(file);
      for (const line of (await readFile(file, 'utf8')).match(/.+/g) ?? []) this.results.push(JSON.parse(line));
    }
    if (files.length > 0) this.results.sort((a, b) => a.n - b.n);
    return files.length > 0;
  }
}

/** Launches the job on each chosen engine in turn, measures it, and checks that its output was exactly once. */
export async function onEachEngine<T>(
  options: Options,
  {
    memoryMiB,
    inBucket,
    setup = FIRST_SETUP,
    ...load
  }: Load & { memoryMiB: number; inBucket?: boolean; setup?: Setup },
  measure: (run: SteadyRun, launchedAt: number) => Promise<T>,
): Promise<{ weir?: T; flink?: T }> {
  const outcomes: { weir?: T; flink?: T } = {};
  for (const engine of (['weir', 'flink'] as const).filter((name) => options.engine.includes(name))) {
    if (engine === 'flink') await installFlink();
    await using folder = await scratchFolder();
    await using bucket = inBucket ? await startBucket(folder.path) : undefined;
    await using processes = new Background();
    const site = { folder: folder.path, output: join(folder.path, 'output'), memoryMiB, processes, bucket };
    const run = new SteadyRun(engine, site, load, setup);
    const launchedAt = Date.now();
    await run.deployment.deploy(load, setup);
    outcomes[engine] = await measure(run, launchedAt);
    await run.check();
    console.error(
      `${engine}, in ${Math.round((Date.now() - launchedAt) / 1000)} s: ${JSON.stringify(outcomes[engine])}`,
    );
  }
  return outcomes;
}

/** Takes one figure from the outcome of each engine that ran. */
export function figures<T>(
  { weir, flink }: { weir?: T; flink?: T },
  pick: (outcome: T, engine: 'weir' | 'flink') => number,
): { weir?: number; flink?: number } {
  return { weir: weir && pick(weir, 'weir'), flink: flink && pick(flink, 'flink') };
}
