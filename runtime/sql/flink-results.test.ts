/** Whole scripts against the rows that Flink 2.2 gave for them. Each is crashed midway, and restored on more workers. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { folderWith } from '../../test/folder-with.ts';
import { hasHaltedMidway, withHaltingSources } from '../../test/halting-source.ts';
import { release } from '../../test/manifests.ts';
import { EXPECTED, QUERIES, queryScripts, sectionsOf } from '../../test/sql-queries.ts';
import { assertSameRows, committedLines, linesOf } from '../../test/sql-rows.ts';
import { openStore } from '../storage/open-store.ts';
import { InProcessDeployment } from '../testing/in-process-deployment.ts';
import { sqlJob } from './sql-job.ts';

const CASES = join(QUERIES, '../cases');

async function deploy(t, folder, graphs, isOver) {
  const { revision } = release({
    parallelism: graphs.length,
    state: { backend: 'hashmap' },
    checkpoint: { interval: '10ms' },
    restart: { strategy: 'none' },
  });
  const storage = { url: join(folder, 'storage') };
  const deployment = new InProcessDeployment({
    ...{ revision: { ...revision, storage, code: { path: '' } }, dropState: [], budget: {}, graphs },
    ...{ store: await openStore(storage), volume: join(folder, 'volume'), clock: { now: Date.now } },
  });
  const { status } = deployment.coordinator;
  deployment.coordinator.activate();
  try {
    while (!isOver(status)) {
      if (status.phase === 'Failed' || status.phase === 'Refused') throw new Error(status.problem.message);
      t.signal.throwIfAborted();
      await new Promise((resolve) => setTimeout(resolve, 2));
    }
  } finally {
    deployment.kill();
    await deployment.over;
  }
}

function check(name, text, input, expected) {
  test(name, { timeout: 60_000 }, async (t) => {
    const folder = folderWith(t);
    const build = () => sqlJob({ name, text, versions: {} }).build({ IN: input, OUT: join(folder, 'out') });
    const halts = [];
    const halting = withHaltingSources(await build(), (halt) => halts.push(halt));
    await deploy(t, folder, [halting], () => hasHaltedMidway(halts));
    await deploy(t, folder, [await build(), await build()], ({ phase }) => phase === 'Finished');
    assertSameRows(committedLines(join(folder, 'out')), linesOf(expected));
  });
}

for (const name of readdirSync(CASES)) {
  const [script, expected] = ['job.sql', 'expected.jsonl'].map((file) => readFileSync(join(CASES, name, file), 'utf8'));
  check(name, script, join(CASES, name), expected);
}

const recorded = sectionsOf(EXPECTED);
for (const [name, script] of queryScripts()) check(name, script, QUERIES, recorded.get(name));
