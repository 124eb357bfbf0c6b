import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { type TestContext, test } from 'node:test';
import { parse, parseAllDocuments } from 'yaml';
import { parseManifest } from '../api/stream-job.ts';
import { loadJobModule } from '../runtime/code/load.ts';
import { prepareCode } from '../runtime/code/prepare.ts';
import { folderWith } from '../test/folder-with.ts';
import { packageFile } from './package-command.ts';

const MANIFEST = `\uFEFFapiVersion: v1
kind: Secret
metadata: { name: kafka }
---
apiVersion: weir.dev/v1alpha1
kind: StreamJob
metadata: { name: totals }
spec:
  job:
    path: src/job.ts
    params: { password: { secretKeyRef: { name: kafka, key: password } } }
  checkpoint: { interval: 5s }
`;

async function packageCode(t: TestContext, code: string) {
  const notices: string[] = [];
  const yaml = await packageFile(join(folderWith(t, { 'job.ts': code }), 'job.ts'), {}, (text) => notices.push(text));
  return { yaml, notices: notices.join() };
}

test('a job of several files and packages runs from its manifest alone', async (t) => {
  const project = folderWith(t, {
    'My Job.ts': `import { text } from './text.ts'; import shout from 'shout'; export default shout(text);`,
    'text.ts': 'export const text: string = `é  \n\t---\n`;',
    'node_modules/shout/index.js': 'module.exports = (text) => text.toUpperCase();',
  });
  const args = ['package', join(project, 'My Job.ts'), '-p', '3', '--param', 'dedupe=on'];
  const yaml = execFileSync(process.execPath, [join(import.meta.dirname, 'main.ts'), ...args], { encoding: 'utf8' });
  const { metadata, spec } = parseManifest(parse(yaml, { version: '1.1' }));
  assert.deepEqual([metadata.name, spec.parallelism, spec.job.params], ['my-job', 3, { dedupe: 'on' }]);
  assert.ok(!spec.job.code.includes(project));

  const pod = folderWith(t, { 'job.ts': spec.job.code });
  const file = await prepareCode({ path: join(pod, 'job.ts') }, { url: pod }, pod);
  assert.equal(await loadJobModule(file), 'É  \n\t---\n');
});

test('a manifest keeps its settings and its other documents', async (t) => {
  const path = join(folderWith(t, { 'job.yaml': MANIFEST, 'src/job.ts': 'export default 1' }), 'job.yaml');
  const [secret, job] = parseAllDocuments(await packageFile(path, { name: 'b' }, assert.fail)).map((one) => one.toJS());
  assert.equal(secret.kind, 'Secret');
  assert.equal(job.metadata.name, 'b');
  assert.deepEqual(job.spec.checkpoint, { interval: '5s' });
  assert.deepEqual(Object.keys(job.spec.job), ['params', 'code']);
  await assert.rejects(packageFile(path, { param: [['password', 'x']] }, assert.fail), /comes from a Secret/);
  await assert.rejects(packageFile(path, { name: 'Not Valid' }, assert.fail), /metadata\.name/);
  await assert.rejects(packageFile(path, { upload: './here' }, assert.fail), /--upload takes s3/);
});

test('says what to do about a job too large for kubectl apply, or for any manifest', async (t) => {
  assert.equal((await packageCode(t, `export default '${'x'.repeat(200_000)}'`)).notices, '');
  assert.match((await packageCode(t, `export default '${'<'.repeat(50_000)}'`)).notices, /--server-side/);
  await assert.rejects(packageCode(t, `export default '${'x'.repeat(2 ** 20)}'`), /1000 KiB: add --upload/);
});

test('warns a job that looks for files beside its code', async (t) => {
  const { notices } = await packageCode(t, `export default new URL('./rates.csv', import.meta.url)`);
  assert.match(notices, /Only imported files are packaged/);
});
