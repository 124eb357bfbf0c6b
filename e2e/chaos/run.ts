/** The fault run itself. main.ts starts it in namespaces of its own, with its options as JSON. */
import assert from 'node:assert/strict';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import pWaitFor from 'p-wait-for';
import { conclude } from './conclusion.ts';
import { DISK_FAULTS } from './faults/disk.ts';
import { EDITS } from './faults/edits.ts';
import type { FaultKind } from './faults/fault.ts';
import { PROCESS_FAULTS } from './faults/processes.ts';
import { STORAGE_FAULTS } from './faults/storage.ts';
import { makeNetwork, SERVICES_HOST } from './nodes.ts';
import { Random } from './random.ts';
import { type Hits, Rounds } from './rounds.ts';
import { Site } from './site.ts';
import { feed } from './topics.ts';
import { World } from './world.ts';

export interface ChaosOptions {
  folder: string;
  seed: string;
  short: boolean;
  withoutCommitRecovery: boolean;
}

const KINDS = [...PROCESS_FAULTS, ...STORAGE_FAULTS, ...DISK_FAULTS, ...EDITS];
const START_DEADLINE_MS = 120_000;

/** `inEachMoment` is how many must land in a commit, in a restore and in an upgrade. */
function planOf({ short, withoutCommitRecovery }: ChaosOptions): { faults: FaultKind[]; inEachMoment: number } {
  const deal = (count: (kind: FaultKind) => number): FaultKind[] =>
    KINDS.flatMap((kind) => Array(count(kind)).fill(kind));
  // Each then opens a round, and most of those are aimed at a commit.
  if (withoutCommitRecovery)
    return { faults: deal(({ name }) => (name === 'kill coordinator' ? 10 : 0)), inEachMoment: 0 };
  if (short) return { faults: deal(({ isSlow }) => (isSlow ? 1 : 2)), inEachMoment: 0 };
  return { faults: deal(({ isSlow }) => (isSlow ? 20 : 32)), inEachMoment: 20 };
}

/** Has the run's own copy of the build forget the transactions that a restored checkpoint has yet to commit. */
async function removeCommitRecovery(site: Site): Promise<void> {
  const file = join(site.build, 'runtime/worker/sink-transactions.js');
  const source = await readFile(file, 'utf8');
  assert.ok(source.includes('transactions.entries()'), `the patch no longer fits ${file}`);
  await writeFile(file, source.replace('transactions.entries()', '[]'));
}

/** Gives the sums. */
function printHits({ hits, recoveriesMs }: Rounds, world: World): Hits {
  const sum = (count: keyof Hits): number => Object.values(hits).reduce((total, kind) => total + kind[count], 0);
  const all = { hits: sum('hits'), commit: sum('commit'), restore: sum('restore'), upgrade: sum('upgrade') };
  const sorted = recoveriesMs.toSorted((a, b) => a - b);
  console.table({ ...hits, all });
  console.log(world.ledger.counts);
  console.log(`${sorted.length} recoveries: median ${sorted[sorted.length >> 1]} ms, longest ${sorted.at(-1)} ms`);
  return all;
}

async function play(site: Site, options: ChaosOptions): Promise<boolean> {
  const { faults, inEachMoment } = planOf(options);
  if (options.withoutCommitRecovery) await removeCommitRecovery(site);
  const world = await World.make(site);
  const endFeed = feed(site.brokers);
  world.apply();
  world.node.start();
  await world.ledger.progress(AbortSignal.timeout(START_DEADLINE_MS));

  const rounds = new Rounds(world, new Random(options.seed), faults);
  await rounds.play();
  const { commit, restore, upgrade } = printHits(rounds, world);

  await endFeed();
  await pWaitFor(() => world.node.status?.phase === 'Running', { timeout: START_DEADLINE_MS });
  const isRight = await conclude(site, () => world.node.stop());
  assert.ok(Math.min(commit, restore, upgrade) >= inEachMoment, 'too few faults landed where they were aimed');
  return isRight;
}

const options: ChaosOptions = JSON.parse(process.argv[2]!);
assert.equal(process.ppid, 1, 'this changes mounts and links, so it runs only below main.ts');
await makeNetwork();
const passed = await play(await Site.start(options.folder, SERVICES_HOST), options);
process.exit(passed ? 0 : 1);
