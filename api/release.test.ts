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
