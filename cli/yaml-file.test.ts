import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { folderWith } from '../test/folder-with.ts';
import { readJobFile } from './job-file.ts';

const JOB = 'kind: StreamJob\nmetadata:\n  name: totals\nspec:\n  job:\n    code: |\n      Köln\n      東京\n';
const PARSED = { kind: 'StreamJob', metadata: { name: 'totals' }, spec: { job: { code: 'Köln\n東京\n' } } };

const read = async (t, content) =>
  (await readJobFile(join(folderWith(t, { 'my jobs/job.yaml': content }), 'my jobs/job.yaml'))).jobs;

test('reads a manifest however it was saved', async (t) => {
  for (const text of [
    `\uFEFF${JOB}`,
    JOB.replaceAll('\n', '\r\n'),
    JOB.replaceAll('\n', '\r'),
    `\n\n# A comment\n---\n---\n${JOB}---\nkind: Secret`,
    `${JOB}    params:\n  checkpoint:\n    # interval: 1s\n`,
    JSON.stringify({ kind: 'List', items: [{ kind: 'Secret' }, PARSED] }),
  ]) {
    assert.deepEqual(await read(t, text), [PARSED], text);
  }
});

test('names the cause of what it cannot read', async (t) => {
  for (const [content, message] of [
    [Buffer.from(JOB.replace('東京', ''), 'latin1'), /job\.yaml: it is not valid UTF-8/],
    [Buffer.from(`\uFEFF${JOB}`, 'utf16le'), /job\.yaml: it is not valid UTF-8/],
    [JOB.replace('kind: ', 'kind:\u00A0'), /job\.yaml:1:1: a no-break space/],
    [JOB.replace('  name', '\u00A0\u00A0name'), /job\.yaml:3:1: a no-break space/],
    [JOB.replace('StreamJob', 'Deployment'), /holds no document of kind StreamJob but Deployment/],
    ['kind: FlinkDeployment', /weir import/],
    [
      `${JOB}---\napiVersion: weir.dev/v1alpha1\nkind: streamjob`,
      /the kind "streamjob" must be StreamJob or Savepoint/,
    ],
  ]) {
    await assert.rejects(read(t, content), message);
  }
});

test('a file mode is octal, as for kubectl, and a param stays as it was typed', async (t) => {
  const stderr = t.mock.method(process.stderr, 'write', () => true);
  const [{ spec }] = await read(
    t,
    `${JOB}    params: { zip: 01234, version: 1.10, port: 80 }\n  podTemplate: { mode: 0400 }`,
  );
  assert.deepEqual([spec.job.params, spec.podTemplate], [{ zip: '01234', version: '1.10', port: 80 }, { mode: 0o400 }]);
  const warnings = stderr.mock.calls.map((call) => call.arguments[0].replace(/.*yaml:/, ''));
  assert.deepEqual(warnings, [
    '9:20: kubectl would read 01234 as 668: put it in quotes\n',
    '9:36: kubectl would read 1.10 as 1.1: put it in quotes\n',
  ]);
});

test('a param that is text only here, and not to kubectl, gets a warning', async (t) => {
  const stderr = t.mock.method(process.stderr, 'write', () => true);
  const [{ spec }] = await read(t, `${JOB}    params: { country: NO, quoted: 'on', count: 1_000, word: north }`);
  assert.deepEqual(spec.job.params, { country: 'NO', quoted: 'on', count: '1_000', word: 'north' });
  assert.deepEqual(
    stderr.mock.calls.map((call) => /read (\S+) as text/.exec(call.arguments[0])[1]),
    ['NO', '1_000'],
  );
});

const LIMITS = [
  [8 * 2 ** 20, (bytes) => 'kind: StreamJob\n#'.padEnd(bytes), /larger than the limit of 8 MiB/],
  [100, (depth) => `${JOB}x: ${'['.repeat(depth - 1)}${']'.repeat(depth - 1)}`, /nested over 100 levels/],
  [1000, (count) => `${JOB}x: &x [1]\ny: [${'*x,'.repeat(count)}]`, /repeat an anchor over 1000 times/],
];

for (const [limit, textWith, message] of LIMITS) {
  test(`takes a file at the limit of ${limit}, and refuses one past it`, async (t) => {
    assert.equal((await read(t, textWith(limit))).length, 1);
    await assert.rejects(read(t, textWith(limit + 1)), message);
  });
}

test('refuses aliases that multiply or contain themselves, and endless nesting', async (t) => {
  const levels = (use) => Array.from({ length: 30 }, (_, n) => `x${n + 1}: &x${n + 1} ${use(`*x${n}`)}\n`).join('');
  for (const use of [(alias) => `[${alias}, ${alias}]`, (alias) => `{ <<: [${alias}, ${alias}] }`]) {
    await assert.rejects(read(t, `${JOB}x0: &x0 { a: 1 }\n${levels(use)}`), /repeat an anchor/);
  }
  await assert.rejects(read(t, `${JOB}x: &x [*x]`), /contains itself/);
  await assert.rejects(read(t, `${JOB}x: ${'['.repeat(50_000)}${']'.repeat(50_000)}`), /nested over 100 levels/);
});
