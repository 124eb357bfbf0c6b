import assert from 'node:assert/strict';
import { existsSync, globSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { test } from 'node:test';
import { parse } from 'yaml';
import { parseManifest } from '../api/stream-job.ts';
import { folderWith } from './folder-with.ts';
import { manifest } from './manifests.ts';
import { committed, weir } from './weir-process.ts';

const ROOT = dirname(import.meta.dirname);
const PAGES = globSync(['*.md', 'docs/*.md'], { cwd: ROOT }).map((page) => join(ROOT, page));
const README = join(ROOT, 'README.md');
const SAMPLE = /^```(\w*)\n(.*?)^```/gms;

const found = (pattern, text) => [...text.matchAll(pattern)].map((match) => match.slice(1));
const proseOf = (page) => readFileSync(page, 'utf8').replace(SAMPLE, '');
const samplesIn = (page, language) =>
  found(SAMPLE, readFileSync(page, 'utf8')).flatMap(([name, code]) => (name === language ? [code] : []));
const linksIn = (page) =>
  found(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g, proseOf(page).replace(/`[^`\n]*`/g, '')).map(([path, anchor]) => ({
    target: path ? resolve(dirname(page), path) : page,
    anchor,
  }));
const anchorsIn = (page) =>
  found(/^#+ (.*)/gm, proseOf(page)).map(([title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test('each link leads to a file and a heading, and the README to each page', () => {
  const broken = PAGES.flatMap((page) =>
    linksIn(page)
      .filter(({ target, anchor }) => !existsSync(target) || (anchor && !anchorsIn(target).includes(anchor)))
      .map(({ target, anchor }) => `${page}: ${target}#${anchor}`),
  );
  assert.deepEqual(broken, []);
  const listed = [README, ...linksIn(README).map(({ target }) => target)];
  assert.deepEqual(
    PAGES.filter((page) => !listed.includes(page)),
    [],
  );
});

test('each sample of a spec is valid', () => {
  const samples = PAGES.flatMap((page) => samplesIn(page, 'yaml')).map((code) => parse(code));
  const specs = samples.filter(({ kind = 'StreamJob', spec }) => kind === 'StreamJob' && spec);
  assert.ok(specs.length > 5);
  for (const { spec } of specs) assert.deepEqual(parseManifest(manifest(spec)).notices, []);
});

test("the README's job runs as it is shown", async (t) => {
  const commands = samplesIn(README, 'sh').join('');
  const [, order, file] = /^echo '(.*)' > (\S+)/m.exec(commands);
  const [, call] = /^npx weir (run \S+(?: --param \S+)*)/m.exec(commands);
  const folder = folderWith(t, { 'totals.ts': samplesIn(README, 'ts')[0], [file]: order });
  const { exitCode, stderr } = await weir(t, folder, [...call.split(' '), '--port', '0']);
  assert.equal(exitCode, 0, stderr);
  assert.deepEqual(committed(join(folder, 'totals')), [{ customer: 'ann', total: 5 }]);
});
