import assert from 'node:assert/strict';
import { test } from 'node:test';
import { release } from '../test/manifests.ts';
import { codeInConfigMap } from './release.ts';

const idOf = (spec, defaults) => release(spec, defaults).revision.id;

test('an edit that changes nothing keeps the revision', () => {
  const plain = idOf({ job: { code: 'v1', params: { a: '1', b: '2' } } });
  const spelledOut = idOf({
    suspend: true,
    fromSavepoint: 's3://savepoints/monday',
    upgrade: { mode: 'last-state', dropState: ['old'] },
    parallelism: 1,
    checkpoint: { tolerableFailures: 3, interval: 10_000, timeout: '600 s' },
    restart: { strategy: 'exponential-delay', maxDelay: '1min' },
    state: { backend: 'rocksdb' },
    resources: {},
    job: { params: { b: 2, a: '1' }, code: 'v1' },
  });
  assert.equal(spelledOut, plain);
});

test("a change to the chart's defaults keeps the revision", () => {
  const defaults = { image: 'weir:2', storage: { url: 's3://streams/prod' }, resources: { limits: { memory: '2Gi' } } };
  assert.equal(idOf({}, defaults), idOf({}));
  assert.equal(release({}, defaults).pods.image, 'weir:2');
});

// Another id would restart every job when the operator is upgraded, and empty those whose upgrade mode is stateless.
test('a spec keeps the revision that version 0.1.0 gave it', () => {
  assert.equal(idOf({}), '774a9765c2256e2c');
  assert.equal(idOf({ state: { rocksdb: { writeBufferCount: 2 } } }), 'b1416ad845676630');
  assert.equal(idOf({ state: { rocksdb: { writeBufferSize: '32mb' } } }), '393ac6228252dc58');
  assert.equal(idOf({ flinkConfiguration: { 'taskmanager.memory.managed.size': '600m' } }), '16dc8b27338ba3bc');
});

test('there are two memtables, or three of a given size, unless the spec has a count', () => {
  const countOf = (rocksdb) => release({ state: { rocksdb } }).revision.state.rocksdb.writeBufferCount;
  assert.deepEqual([{}, { writeBufferSize: '32mb' }, { writeBufferCount: 5 }].map(countOf), [2, 3, 5]);
});

test('each edit that calls for new pods gives another revision', () => {
  const edits = [
    {},
    { job: { code: 'v2' } },
    { job: { code: 'v1', params: { a: '1' } } },
    { job: { code: 'v1', params: { a: { secretKeyRef: { name: 's', key: 'one' } } } } },
    { job: { code: 'v1', params: { a: { secretKeyRef: { name: 's', key: 'two' } } } } },
    { parallelism: 2 },
    { checkpoint: { interval: '1s' } },
    { state: { volume: { size: '1Gi' } } },
    { image: 'mine:1' },
    { resources: { limits: { memory: '2Gi' } } },
    { podTemplate: { spec: { serviceAccountName: 'job' } } },
  ];
  assert.equal(new Set(edits.map((spec) => idOf(spec))).size, edits.length);
});

test('a job needs storage from somewhere', () => {
  assert.throws(() => release({}, {}), /spec\.storage: is required/);
});

test('code comes from the only entry of a ConfigMap, or from the one named', () => {
  const binaryData = { 'job.mjs': Buffer.from('é').toString('base64') };
  assert.deepEqual(codeInConfigMap({ name: 'c' }, { binaryData }), { fileName: 'job.mjs', text: 'é' });
  const both = { data: { main: 'x' }, binaryData };
  assert.deepEqual(codeInConfigMap({ name: 'c', key: 'main' }, both), { fileName: 'main.ts', text: 'x' });
  assert.throws(() => codeInConfigMap({ name: 'c' }, both), /spec\.job\.configMap\.key: .* main, job\.mjs/);
});
