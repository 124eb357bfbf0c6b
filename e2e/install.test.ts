/** Weir as a user gets it: the last commit, installed outside the checkout by the machine's npm. */
import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { folderWith } from '../test/folder-with.ts';
import { committed, jsonLines } from '../test/weir-process.ts';

const CHECKOUT = dirname(import.meta.dirname);
const GIT_URL = `git+${pathToFileURL(CHECKOUT)}`;
const TSC = [process.execPath, join(CHECKOUT, 'node_modules/typescript/bin/tsc')];

const JOB = `import { defineJob, files } from 'weir';
import type { testJob } from 'weir/testing';
export type Tested = Awaited<ReturnType<typeof testJob>>;

export default defineJob((job) => {
  job
    .source('in', files.source<{ amount: number }>({ path: 'in.jsonl' }))
    .keyBy(() => 'all')
    .process('sum', (state) => {
      const sum = state.value<number>('sum');
      return {
        onRecord(order, ctx) {
          // @ts-expect-error Were the types missing, this would be no error.
          order.missing;
          sum.update((sum.value() ?? 0) + order.amount);
          ctx.emit({ sum: sum.value() });
        },
      };
    })
    .sink('out', files.sink({ path: 'out' }));
});
`;

/** A user's shell has neither the checkout's programs nor what npm and the test runner have set. */
const inherited = Object.entries(process.env).filter(
  ([name]) => !/^(npm_(?!config_registry)|NODE_TEST|NODE$)/.test(name),
);
const machinePath = process.env.PATH.split(delimiter).filter((folder) => !folder.includes('node_modules'));

function shell(cwd, firstOnPath = []) {
  const env = { ...Object.fromEntries(inherited), PATH: [...firstOnPath, ...machinePath].join(delimiter) };
  return execa({ cwd, env, extendEnv: false, timeout: 600_000 });
}

function project(t) {
  const input = jsonLines([{ amount: 2 }, { amount: 3 }]);
  return folderWith(t, { 'package.json': '{ "type": "module" }', 'job.ts': JOB, 'in.jsonl': input });
}

async function assertRuns(cwd, run, weir) {
  await run`${weir} run job.ts --port 0`;
  assert.deepEqual(
    committed(join(cwd, 'out'))
      .map(({ sum }) => sum)
      .sort(),
    [2, 5],
  );
}

async function assertUsable(cwd, run) {
  await assertRuns(cwd, run, ['npx', '--no', 'weir']);
  await run`${TSC} --noEmit --strict --skipLibCheck --module nodenext --target es2024 job.ts`;
}

test('an installed package runs a job, and has types', async (t) => {
  const tools = folderWith(t, { 'package.json': '{ "allowScripts": { "node": true } }' });
  await shell(tools)`npm install node@20.19.0`;
  const node20 = [join(tools, 'node_modules/.bin')];
  assert.match((await shell(tools, node20)`node --version`).stdout, /^v20\./);
  await shell(tools, node20)`npm pack ${GIT_URL}`;
  const tarball = join(
    tools,
    readdirSync(tools).find((name) => name.endsWith('.tgz')),
  );

  for (const [name, source, path] of [
    ['from git, on Node.js 20', GIT_URL, node20],
    ['from npm pack, on Node.js 20', tarball, node20],
    ['from npm pack, on Node.js 24', tarball, [dirname(process.execPath)]],
  ]) {
    await t.test(name, async (t) => {
      const cwd = project(t);
      await shell(cwd, path)`npm install ${source}`;
      await assertUsable(cwd, shell(cwd, path));
    });
  }

  await t.test('globally, on Node.js 20, where its starter project works', async (t) => {
    const [cwd, prefix] = [project(t), folderWith(t)];
    const path = [join(prefix, 'bin'), ...node20];
    await shell(cwd, path)`npm install --global --prefix ${prefix} ${tarball}`;
    await assertRuns(cwd, shell(cwd, path), 'weir');
    await shell(cwd, path)`weir init starter`;
    await shell(join(cwd, 'starter'), path)`npm install`;
    await shell(join(cwd, 'starter'), path)`npm test`;
  });
});
