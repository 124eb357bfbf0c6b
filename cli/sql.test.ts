import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { parse } from 'yaml';
import { folderWith } from '../test/folder-with.ts';
import { committedLines } from '../test/sql-rows.ts';
import { jsonLines, weir } from '../test/weir-process.ts';

const TABLES = `CREATE TABLE words (word STRING) WITH ('connector' = 'filesystem', 'path' = '\${IN}', 'format' = 'json');
CREATE TABLE counts (word STRING, n BIGINT) WITH ('connector' = 'filesystem', 'path' = 'out', 'format' = 'debezium-json');
`;
const COUNTS = `${TABLES}INSERT INTO counts SELECT word, COUNT(*) FROM words GROUP BY word;\n`;

test('a packaged script runs with its functions, and says that its state is unbounded', async (t) => {
  const cwd = folderWith(t, {
    'words.jsonl': jsonLines([{ word: 'abc' }]),
    'text.ts': 'export const backwards = (text: string): string => [...text].reverse().join("");',
    'job.sql': `CREATE FUNCTION backwards(text STRING) RETURNS STRING LANGUAGE TYPESCRIPT FROM './text.ts';
      CREATE FUNCTION shout(text STRING) RETURNS STRING LANGUAGE TYPESCRIPT AS $$ return (text as string) + '!' // loud $$;
      ${COUNTS.replace(/word(?=, C|;)/g, 'shout(BACKWARDS(word))')}`,
  });
  const packaged = await weir(t, cwd, ['package', 'job.sql', '--param', 'IN=words.jsonl']);
  writeFileSync(join(cwd, 'job.yaml'), packaged.stdout);
  const { exitCode, stderr } = await weir(t, cwd, ['run', 'job.yaml', '--state-dir', 'state', '--port', '0']);
  assert.equal(exitCode, 0, stderr);
  assert.deepEqual(JSON.parse(committedLines(join(cwd, 'out'))[0]).after, { word: 'cba!', n: 1 });
  assert.match(stderr, /The state of "aggregate-words-\w+" is unbounded.*Instead: group by window_start/);
  const { conditions } = JSON.parse(readFileSync(join(cwd, 'state/streamjob.json'), 'utf8')).status;
  const { status, reason } = conditions.find(({ type }) => type === 'StateBounded');
  assert.deepEqual([status, reason], ['False', 'UnboundedState']);
});

test('spec.job.sql runs with the parallelism that it sets, and names the settings that are ignored', async (t) => {
  const settings = "SET 'parallelism.default' = '2'; SET table.exec.mini-batch.enabled = true;\n";
  const cwd = folderWith(t, { 'job.sql': settings + COUNTS, 'words.jsonl': jsonLines([{ word: 'a' }]) });
  const packaged = await weir(t, cwd, ['package', 'job.sql', '--param', 'IN=words.jsonl']);
  assert.equal(parse(packaged.stdout).spec.job.sql, settings + COUNTS);
  writeFileSync(join(cwd, 'job.yaml'), packaged.stdout);
  const { exitCode, stderr } = await weir(t, cwd, ['run', 'job.yaml', '--state-dir', 'state', '--port', '0']);
  assert.equal(exitCode, 0, stderr);
  assert.match(stderr, /ignored: table.exec.mini-batch.enabled/);
  assert.equal(JSON.parse(readFileSync(join(cwd, 'state/streamjob.json'), 'utf8')).spec.parallelism, 2);
});

test('wrong SQL is refused before anything starts', async (t) => {
  const body = 'CREATE FUNCTION f() RETURNS INT LANGUAGE TYPESCRIPT AS $$\n  return 1 +* 2;\n$$;';
  const cwd = folderWith(t, {
    'job.sql': COUNTS.replace('BY word', 'BY wort'),
    'good.sql': COUNTS,
    'body.sql': COUNTS + body,
  });
  for (const [args, message] of [
    [['run', 'job.sql', '--param', 'IN=in'], /job.sql:3:62: there is no column wort. Did you mean word\?/],
    [['validate', 'job.sql'], /job.sql:3:62: /],
    [['run', 'good.sql'], /good.sql:1:\d+: the job needs the param "IN"/],
    [['explain', 'body.sql'], /body.sql:5:13: /],
  ]) {
    const { exitCode, stderr } = await weir(t, cwd, args);
    assert.equal(exitCode, 2, stderr);
    assert.match(stderr, message);
  }
  assert.equal(existsSync(join(cwd, '.weir')), false);
});

test('explain shows the steps of a script or a TypeScript job, and what bounds their state', async (t) => {
  const cwd = folderWith(t, {
    'job.sql': COUNTS,
    'job.ts': `import { defineJob, files, print } from 'weir';
      export default defineJob((job) => {
        const rows = job.source('rows', files.source({ path: job.param('in') })).keyBy((row) => row.id);
        rows.join('pairs', rows, { right: { ttl: '1d' } }).sink('a', print());
        rows.process('seen', (state) => (state.value('mark', { ttl: '2h' }), { onRecord() {} })).sink('b', print());
      });`,
  });
  const sql = await weir(t, cwd, ['explain', 'job.sql']);
  assert.match(sql.stdout, /COUNT\(\*\) by word\n +state, UNBOUNDED: it keeps an entry for each word.*\n +instead: /);
  const [{ steps }] = JSON.parse((await weir(t, cwd, ['explain', 'job.ts', '--json'])).stdout);
  const states = Object.fromEntries(steps.map(({ uid, state }) => [uid, state]));
  assert.equal(states.pairs.bounded, false);
  assert.deepEqual(states.seen, { bounded: true, why: '"mark" has a TTL of 2h' });
});
