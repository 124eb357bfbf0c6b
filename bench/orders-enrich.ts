/** The state of examples/orders-enrich over time, with each of its two joins. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import getPort from 'get-port';
import { progressAt } from '../examples/orders-enrich/metrics.ts';
import { type JoinKind, sizedScript } from '../examples/orders-enrich/sized.ts';
import { Background } from './background.ts';
import type { Benchmark } from './benchmark.ts';
import { scratchFolder } from './folders.ts';
import { figure, megabytes, printRow } from './report.ts';
import { weirRun, weirStatus } from './weir.ts';

const CUSTOMERS = 2_000_000;
const ORDERS_PER_SECOND = 25_000;
const SAMPLES = 6;
const SAMPLE_MS = 15_000;

async function recordCurve(kind: JoinKind, scale: number): Promise<void> {
  await using folder = await scratchFolder();
  await using processes = new Background();
  const [job, state] = [join(folder.path, `${kind}.sql`), join(folder.path, 'state')];
  const customers = Math.ceil(CUSTOMERS * scale);
  const port = await getPort();
  writeFileSync(job, sizedScript(kind, { customers, ordersPerSecond: ORDERS_PER_SECOND }));
  const settings = ['spec.checkpoint.interval=10s', 'spec.resources.limits.memory=2Gi'];
  processes.start([...weirRun(job, state, {}, settings), '--port', String(port)]);
  await processes.until('the job to start', async () => weirStatus(state)?.workers?.length === 1);
  const startedAt = Date.now();
  await processes.until('the customers to load', async () => {
    const progress = await progressAt(port);
    return progress.customers === customers && !progress.isLoading && progress.enriched > 0;
  });
  let before: { seconds: number; enriched: number } | undefined;
  for (let sample = 0; sample <= SAMPLES; sample++) {
    if (before) await sleep(SAMPLE_MS * scale);
    const { enriched, stateEntries, stateBytes, checkpointBytes, checkpointSeconds } = await progressAt(port);
    const seconds = (Date.now() - startedAt) / 1000;
    printRow({
      [`The ${kind} join, ${figure(customers)} customers: s`]: figure(seconds),
      'Orders enriched': figure(enriched),
      'A second': figure(before && (enriched - before.enriched) / (seconds - before.seconds)),
      Entries: figure(stateEntries),
      State: megabytes(stateBytes),
      'Last checkpoint': `${megabytes(checkpointBytes)} in ${figure(checkpointSeconds)} s`,
    });
    before = { seconds, enriched };
  }
}

export const ORDERS_ENRICH: Benchmark = {
  name: 'orders-enrich',
  async run({ scale }) {
    await recordCurve('temporal', scale);
    await recordCurve('regular', scale);
  },
};
