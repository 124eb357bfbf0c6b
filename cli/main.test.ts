import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { ApiServer } from '../test/api-server.ts';
import { folderWith } from '../test/folder-with.ts';
import { manifest } from '../test/manifests.ts';
import { weir } from '../test/weir-process.ts';

const FILES = {
  'job.ts': 'export default 1;\n',
  'empty.ts': `import { datagen, defineJob } from 'weir';
export default defineJob((job) => void job.source('none', datagen({ count: 0, generate: String })));`,
  'kafka.ts': `import { defineJob, kafka } from 'weir';
export default defineJob((job) => void job.source('in', kafka.source({ brokers: job.param('brokers'), topic: 'a' })));`,
  'latin1.ts': Buffer.from("export default 'Köln';", 'latin1'),
  'broken.ts': '\nconst = 1;\n',
  'typo.yaml': JSON.stringify(manifest({ paralelism: 2 })),
  'named.yaml': JSON.stringify(manifest({ job: { code: 'job.ts' } })),
  'torn.yaml': 'kind: StreamJob\nspec: [\n',
  'secret.yaml': JSON.stringify(
    manifest({ job: { path: 'job.ts', params: { key: { secretKeyRef: { name: 's', key: 'k' } } } } }),
  ),
};

const INVALID_CALLS = [
  ['run broken.ts', /broken\.ts:2:7: /],
  ['run typo.yaml', /spec\.paralelism: unknown field/],
  ['run secret.yaml', /spec\.job\.params\.key: .* --param key=VALUE/],
  ['run job.ts -p 0', /--parallelism/],
  ['run job.ts -D spec.checkpoint.interval=soon', /spec\.checkpoint\.interval: "soon" is not a duration/],
  ['run job.ts -D spec.checkpiont.interval=1s', /spec\.checkpiont: unknown field\. Did you mean spec\.checkpoint\?/],
  ['run job.ts -D checkpoint.intervall=1s', /Did you mean spec\.checkpoint\.interval\?/],
  ['run empty.ts --port 0 --from-savepoint nowhere', /no complete savepoint at .*nowhere/],
  ['run latin1.ts', /latin1\.ts is not valid UTF-8/],
  ['validate named.yaml', /spec\.job\.code: .*Name a file with spec\.job\.path/],
  ['explain kafka.ts', /^weir: kafka\.source: brokers: .*\n.*give --param brokers=VALUE$/],
  ['run missing.yaml', /cannot read missing\.yaml/],
  ['validate broken.ts', /broken\.ts:2:7: /],
  ['validate torn.yaml', /torn\.yaml:3:1: /],
  ['status --state-dir nowhere', /No job has run in nowhere/],
];

for (const [call, message] of INVALID_CALLS) {
  test(`weir ${call} exits 2 and names the cause`, async (t) => {
    const { exitCode, stdout, stderr } = await weir(t, folderWith(t, FILES), call.split(' '));
    assert.match(stderr, message);
    assert.deepEqual([exitCode, stdout], [2, '']);
  });
}

test('validate reads several documents with a byte order mark and CRLF', async (t) => {
  const configMap =
    'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: code }\ndata:\n  job.ts: |\n    export default 1;\n';
  const job = JSON.stringify(manifest({ job: { configMap: { name: 'code' } } }));
  const folder = folderWith(t, { 'job.yaml': `\uFEFF${configMap}---\n${job}\n---\n`.replaceAll('\n', '\r\n') });
  const { exitCode, stdout } = await weir(t, folder, ['validate', 'job.yaml']);
  assert.deepEqual([exitCode, stdout], [0, 'totals is valid']);
});

test('weir --version is that of the package and the chart', async (t) => {
  const { stdout } = await weir(t, folderWith(t), ['--version']);
  const chart = readFileSync(new URL('../charts/weir/Chart.yaml', import.meta.url), 'utf8');
  assert.equal(stdout, /^appVersion: (.+)/m.exec(chart)[1]);
});

test('status reads a job from the cluster', async (t) => {
  const server = new ApiServer();
  const folder = folderWith(t, { kubeconfig: await server.start(t) });
  const job = server.put('streamjobs', manifest());
  const { stdout } = await weir(t, folder, ['status', 'totals', '--json'], { KUBECONFIG: join(folder, 'kubeconfig') });
  assert.deepEqual(JSON.parse(stdout), job);
});
