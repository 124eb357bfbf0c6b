/** `npm run soak`: a job under steady load must use no more of anything as time goes by. */
import { appendFileSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Command } from 'commander';
import pWaitFor from 'p-wait-for';
import { conclude } from '../chaos/conclusion.ts';
import { Site } from '../chaos/site.ts';
import { feed } from '../chaos/topics.ts';
import { WeirRun } from '../chaos/weir-run.ts';
import { installKafka } from '../services/kafka.ts';
import { installMinio } from '../services/minio.ts';
import { trendOf } from './flatness.ts';
import { processesOf, sample } from './sample.ts';

const SAMPLE_INTERVAL_MS = 3000;
/** Small budgets, which this load fills during the warm-up. */
const SPEC = {
  parallelism: 2,
  checkpoint: { interval: '1s' },
  restart: { strategy: 'none' },
  resources: { limits: { memory: '256Mi' } },
  state: { cache: '2Mi', rocksdb: { blockCache: '1Mi' } },
};

async function soak(site: Site, run: WeirRun, minutes: number): Promise<boolean> {
  const endFeed = feed(site.brokers);
  run.apply(SPEC, { version: '1', ballastEvery: 'Infinity' });
  run.start();
  await pWaitFor(() => run.status?.lastCheckpoint !== undefined, { interval: 250, timeout: 120_000 });
  const processes = processesOf(run);
  const samples: Record<string, number>[] = [];
  for (const end = Date.now() + minutes * 60_000; Date.now() < end; await sleep(SAMPLE_INTERVAL_MS)) {
    samples.push(await sample(site, run, processes));
    appendFileSync(join(site.folder, 'samples.jsonl'), `${JSON.stringify(samples.at(-1))}\n`);
  }
  const trends = Object.keys(samples[0]!).map((series) =>
    trendOf(
      series,
      samples.map((values) => values[series]!),
    ),
  );
  console.log(`${minutes} minutes, ${run.status!.lastCheckpoint!.id} checkpoints. The mean of each third:`);
  console.table(trends.map((trend) => ({ ...trend, thirds: trend.thirds.map((mean) => mean.toFixed(1)).join(', ') })));
  await endFeed();
  return (await conclude(site, () => run.stop())) && trends.every(({ isFlat }) => isFlat);
}

const { minutes } = new Command('soak').option('--minutes <n>', 'how long to run', Number, 30).parse().opts();
await installMinio();
await installKafka();
const site = await Site.start(await mkdtemp(join(tmpdir(), 'weir-soak-')), '127.0.0.1');
const run = new WeirRun(site, { name: 'job', endpoint: site.minio.endpoint });
console.error(`The log and the samples are in ${site.folder}, which is kept after a failure`);
const passed = await soak(site, run, minutes).catch((error: unknown) => console.error(error));
await Promise.all([run.kill(), site.stop()]);
if (passed) await rm(site.folder, { recursive: true });
process.exit(passed ? 0 : 1);
