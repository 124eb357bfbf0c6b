import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type TestContext, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { folderWith } from '../../test/folder-with.ts';
import { files } from '../sdk/index.ts';
import { bundleJob } from './bundle.ts';
import { loadJobModule } from './load.ts';
import { prepareCode } from './prepare.ts';

const STORAGE = { url: 'file:///unused' };
const PACKAGES = {
  'node_modules/old/package.json': '{}',
  'node_modules/old/index.js': `Object.assign(exports, { separator: require('path').sep, files: require('weir').files });`,
  'node_modules/new/package.json': '{ "type": "module", "exports": { "import": "./main.js" } }',
  'node_modules/new/main.js': 'export const answer = await Promise.resolve(42);',
  'node_modules/weir/index.js': 'exports.files = "another copy";',
};

async function run(t: TestContext, entry, dependencies: 'external' | 'bundled' = 'external') {
  const { code } = await bundleJob(entry, { dependencies });
  return loadJobModule(join(folderWith(t, { 'job.mjs': code }), 'job.mjs'));
}

for (const dependencies of ['external', 'bundled'] as const) {
  test(`with ${dependencies} packages, a job runs from another folder on the runtime's own weir`, async (t) => {
    const folder = folderWith(t, {
      ...PACKAGES,
      'lib/kind.ts': 'export enum Kind { Order = 7 }',
      'lib/local.cjs': 'module.exports = require("old").separator;',
      'job.ts': `
        import { files } from 'weir';
        import { files as theirs, separator } from 'old';
        import { answer } from 'new';
        import { createRequire } from 'node:module';
        import { Kind } from './lib/kind.js';
        import local from './lib/local.cjs';
        const require = createRequire(import.meta.url);
        export default [files, theirs, separator, local, answer, Kind.Order, require('node:path').sep];`,
    });
    assert.deepEqual(await run(t, join(folder, 'job.ts'), dependencies), [files, files, '/', '/', 42, 7, '/']);
  });

  test(`with ${dependencies} packages, a stack trace names the user's file and line`, async (t) => {
    const folder = folderWith(t, {
      'job.ts': `export { fail as default } from './lib/fail.ts';`,
      'lib/fail.ts': `interface A {}\n\nexport function fail(): A {\n  throw new Error(import.meta.url);\n}`,
    });
    const fail = await run(t, join(folder, 'job.ts'), dependencies);
    const place = `${dependencies === 'external' ? folder : ''}/lib/fail.ts:4:9`;
    assert.throws(fail, (error: Error) => error.stack.split('\n')[1].includes(place));
  });
}

test('each file keeps its own import.meta', async (t) => {
  const folder = folderWith(t, {
    'lib/rates.txt': '1.5',
    'lib/rates.ts': `import { readFileSync } from 'node:fs';
      export const rates = readFileSync(new URL('./rates.txt', import.meta.url), 'utf8');`,
  });
  const code = `import { rates } from './lib/rates.ts';
    const { dirname } = import.meta;
    export default [rates, dirname, __dirname, import.meta.resolve('./x')];`;
  const entry = { code, directory: folder, name: 'job.ts' };
  assert.deepEqual(await run(t, entry), ['1.5', folder, folder, pathToFileURL(join(folder, 'x')).href]);
  assert.deepEqual((await bundleJob(entry, { dependencies: 'external' })).inputs, [join(folder, 'lib/rates.ts')]);
});

test('the bundle does not depend on the working folder, nor a packaged one on its own', async (t) => {
  const project = { ...PACKAGES, 'job.ts': `export { answer as default } from 'new';` };
  const [here, there] = [folderWith(t, project), folderWith(t, project)];
  const before = await bundleJob(join(here, 'job.ts'), { dependencies: 'external' });
  const cwd = process.cwd();
  process.chdir(here);
  const after = await bundleJob('job.ts', { dependencies: 'external' }).finally(() => process.chdir(cwd));
  assert.deepEqual(after, before);
  assert.deepEqual(before.inputs, [join(here, 'job.ts')]);
  const packaged = (folder: string) => bundleJob(join(folder, 'job.ts'), { dependencies: 'bundled' });
  assert.equal((await packaged(here)).code, (await packaged(there)).code);
});

test("a package's lines are left out of the source map", async (t) => {
  const library = Array.from({ length: 2000 }, (_, n) => `exports.f${n} = (a, b) => a + b;`).join('\n');
  const directory = folderWith(t, { 'node_modules/big/index.js': library });
  const { code } = await bundleJob({ code: `import 'big'`, directory, name: 'job.ts' }, { dependencies: 'bundled' });
  assert.ok(code.split('sourceMappingURL=')[1].length < 1000);
});

test('errors give file, line and column', async (t) => {
  const folder = folderWith(t, { 'a.ts': `import './lib/b.ts';`, 'lib/b.ts': `\nconst é = ;` });
  await assert.rejects(run(t, join(folder, 'a.ts')), { name: 'CodeError', message: /^lib\/b\.ts:2:11: Unexpected/ });
  const inline = { code: `\n\nimport 'absent';`, directory: folder, name: 'job.ts' };
  await assert.rejects(run(t, inline), { name: 'CodeError', message: 'job.ts:3:8: Could not resolve "absent"' });
  await assert.rejects(run(t, join(folder, 'typo.ts')), { name: 'CodeError', message: /typo\.ts/ });
  await assert.rejects(run(t, { ...inline, code: 'export const job = 1' }), /no default export/);
  await assert.rejects(run(t, { ...inline, code: `import 'weir/absent'` }), /no module weir\/absent/);
});

test('a native addon cannot be bundled, however it is loaded', async (t) => {
  const directory = folderWith(t, {
    'node_modules/@fast/direct/index.js': `require('./addon.node')`,
    'node_modules/@fast/direct/addon.node': '',
    'node_modules/searching/index.js': `require(findAddon())`,
    'node_modules/searching/prebuilds/linux/addon.node': '',
  });
  for (const name of ['@fast/direct', 'searching']) {
    const entry = { code: `import '${name}'`, directory, name: 'job.ts' };
    await assert.rejects(run(t, entry, 'bundled'), new RegExp(`job.ts:1:8: ${name} is a native addon`));
  }
});

test('prepares a path or a URL, and leaves a bundle as it is', async (t) => {
  const folder = folderWith(t, { 'job.ts': 'export default 1 as number;' });
  const pod = join(folderWith(t), 'code');
  const path = join(folder, 'job.ts');
  assert.equal(await loadJobModule(await prepareCode({ path }, STORAGE, pod)), 1);
  assert.equal(await loadJobModule(await prepareCode({ url: pathToFileURL(path).href }, STORAGE, pod)), 1);
  await assert.rejects(prepareCode({ url: `${pathToFileURL(path)}x` }, STORAGE, pod), { name: 'CodeError' });

  const { code } = await bundleJob(path, { dependencies: 'bundled' });
  writeFileSync(path, code);
  assert.equal((await prepareCode({ path }, STORAGE, pod)).source, code);
});
