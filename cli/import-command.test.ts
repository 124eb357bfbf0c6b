import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { parse } from 'yaml';
import { folderWith } from '../test/folder-with.ts';
import { weir } from '../test/weir-process.ts';
import { readFlinkFile } from './flink-file.ts';

const DEPLOYMENT = `apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata: { name: orders, namespace: shop, uid: u1 }
spec:
  image: flink:2.2
  serviceAccount: flink
  flinkConfiguration:
    taskmanager.numberOfTaskSlots: "2"
    parallelism.default: 9
    execution.checkpointing: { interval: 1 min, dir: s3a://streams/flink }
    s3.secret-key: hunter2
  podTemplate:
    spec:
      containers: [{ name: flink-main-container, image: flink, env: [{ name: DB_PASSWORD, value: hunter2 }] }]
  taskManager:
    resource: { memory: 2048m, cpu: 1 }
    podTemplate: { spec: { nodeSelector: { disk: ssd } } }
  job:
    jarURI: https://me:hunter2@repo.example/orders.jar?token=hunter2
    args: [--topic, orders, --verbose=on, --db, "postgres://me:hunter2@db", hunter2]
    parallelism: 4
    upgradeMode: last-state
    state: suspended
    initialSavepointPath: s3://streams/savepoint-1
`;

const importText = (t, name, text) => readFlinkFile(join(folderWith(t, { [name]: text }), name));

test('a FlinkDeployment becomes a valid StreamJob and a list, with none of its secrets', async (t) => {
  const cwd = folderWith(t, { 'flink.yaml': DEPLOYMENT });
  const { exitCode, stdout, stderr } = await weir(t, cwd, ['import', 'flink.yaml']);
  assert.equal(exitCode, 0, stderr);
  const secret = (key) => ({ secretKeyRef: { name: 'orders-secrets', key } });
  const { metadata, spec } = parse(stdout, { version: '1.1' });
  assert.deepEqual(metadata, { name: 'orders', namespace: 'shop' });
  assert.deepEqual(spec, {
    job: { configMap: { name: 'orders-code' }, params: { topic: 'orders', verbose: 'on', db: secret('db') } },
    parallelism: 4,
    workersPerPod: 2,
    suspend: true,
    upgrade: { mode: 'last-state' },
    checkpoint: { interval: '1 min' },
    storage: { url: 's3://streams/flink' },
    resources: { requests: { cpu: '1', memory: '2048Mi' }, limits: { memory: '2048Mi' } },
    podTemplate: {
      spec: {
        serviceAccountName: 'flink',
        nodeSelector: { disk: 'ssd' },
        containers: [{ name: 'job', env: [{ name: 'DB_PASSWORD', valueFrom: secret('DB_PASSWORD') }] }],
      },
    },
  });
  assert.doesNotMatch(stdout + stderr, /hunter2/);
  for (const remark of [
    /Port orders.jar/,
    /initialSavepointPath/,
    /Secret orders-secrets/,
    /s3.secret-key/,
    /spec.image/,
  ]) {
    for (const text of [stdout, stderr]) assert.match(text, remark);
  }
  writeFileSync(join(cwd, 'job.yaml'), stdout);
  assert.equal((await weir(t, cwd, ['validate', 'job.yaml'])).exitCode, 0);
});

test('flink-conf.yaml may hold what YAML refuses, and the last of two equal keys counts', async (t) => {
  const text = '\uFEFFenv.java.opts: -Da: b\r\nparallelism.default: 1\r\n# more\r\nparallelism.default: 3 # all\r\n';
  const { resources } = await importText(t, 'flink-conf.yaml', text);
  assert.equal(resources[0].document.spec.parallelism, 3);
  await assert.rejects(importText(t, 'config.yaml', text), { name: 'ManifestError', message: /config.yaml:1:/ });
});

test('a file system that Weir lacks is left for a person', async (t) => {
  const [{ document, toDo }] = (await importText(t, 'config.yaml', 'state:\n  checkpoints.dir: hdfs://nn/a')).resources;
  assert.equal(document.spec.storage, undefined);
  assert.match(toDo.join('\n'), /Not carried over: state.checkpoints.dir: must be s3:/);
});

for (const [text, message] of [
  ['', /holds neither a FlinkDeployment nor/],
  ['- a', /holds neither/],
  ['a: &x { b.c: *x }', /contains itself/],
  ['execution.checkpointing.interval: soon', /execution.checkpointing.interval .*not a duration/],
  ['kind: FlinkDeployment\nmetadata: { name: a }\nspec: { job: { parallelism: many } }', /a: spec.job.parallelism/],
]) {
  test(`${JSON.stringify(text)} is refused with its cause`, (t) =>
    assert.rejects(importText(t, 'config.yaml', text), { name: 'ManifestError', message }));
}
