import assert from 'node:assert/strict';
import { test } from 'node:test';
import { manifest } from '../test/manifests.ts';
import { parseManifest } from './stream-job.ts';

const FAULTS = [
  [{ paralelism: 2 }, 'spec.paralelism: unknown field. Did you mean spec.parallelism?'],
  [
    { checkpoint: { intervall: '1s' } },
    'spec.checkpoint.intervall: unknown field. Did you mean spec.checkpoint.interval?',
  ],
  [{ 'max-parallelism': 8 }, 'spec["max-parallelism"]: unknown field. Did you mean spec.maxParallelism?'],
  [{ params: {} }, 'spec.params: unknown field. Did you mean spec.job.params?'],
  [{ job: undefined }, 'spec.job: is required'],
  [{ job: {} }, 'spec.job: needs exactly one of code, sql, configMap, url, path'],
  [{ job: { code: 'a', path: 'b' } }, 'spec.job: needs exactly one of'],
  [{ job: { url: 'https://example.com/job.js' } }, 'spec.job.url: must be s3://bucket/key'],
  [{ job: { code: 'a', params: { list: [1] } } }, 'spec.job.params.list: must be text or { secretKeyRef'],
  [{ job: { code: 'a', params: { id: 2 ** 60 } } }, 'spec.job.params.id: would lose digits'],
  [{ parallelism: 0 }, 'spec.parallelism: '],
  [{ parallelism: '2' }, 'spec.parallelism: expected number'],
  [{ parallelism: 8, maxParallelism: 4 }, 'spec: parallelism must not exceed maxParallelism'],
  [{ checkpoint: { interval: 'soon' } }, 'spec.checkpoint.interval: "soon" is not a duration'],
  [{ checkpoint: { interval: 0 } }, 'spec.checkpoint.interval: must be between 10ms and 24d'],
  [{ checkpoint: { timeout: '30d' } }, 'spec.checkpoint.timeout: must be between'],
  [{ restart: { delay: '1s' } }, 'spec.restart: delay needs the strategy fixed-delay or failure-rate'],
  [{ restart: { initialDelay: '2min' } }, 'spec.restart: initialDelay must not exceed maxDelay'],
  [{ state: { cache: 'lots' } }, 'spec.state.cache: "lots" is not a size'],
  [{ state: { volume: { size: '10gb' } } }, 'spec.state.volume.size: "10gb" is not a quantity'],
  [{ state: { volume: {} } }, 'spec.state.volume.size: is required'],
  [{ storage: { url: 'streams/prod' } }, 'spec.storage.url: must be s3://'],
  [{ storage: { url: 's3://a', endpoint: 'http://user:pass@minio' } }, 'spec.storage.endpoint: must be http'],
  [{ upgrade: { mode: 'blue-green' } }, 'spec.upgrade.mode: expected one of'],
];

for (const [spec, message] of FAULTS) {
  test(`refuses with "${message}"`, () => {
    assert.throws(() => parseManifest(manifest(spec)), {
      name: 'ManifestError',
      message: new RegExp(`^${RegExp.escape(message)}`),
    });
  });
}

test('a name cannot leave its folder in the storage', () => {
  assert.throws(() => parseManifest(manifest({}, '../other')), /metadata\.name: must be lower-case/);
});

test("restart strategies have Flink's defaults", () => {
  const restart = (given) => parseManifest(manifest({ restart: given })).spec.restart;
  assert.deepEqual(restart(undefined), {
    strategy: 'exponential-delay',
    attempts: undefined,
    initialDelayMs: 1000,
    maxDelayMs: 60_000,
    multiplier: 1.5,
    jitter: 0.1,
    resetAfterMs: 3_600_000,
  });
  assert.deepEqual(restart({ strategy: 'fixed-delay' }), { strategy: 'fixed-delay', attempts: 1, delayMs: 1000 });
  assert.deepEqual(restart({ strategy: 'failure-rate', delay: 0 }), {
    strategy: 'failure-rate',
    maxFailures: 1,
    intervalMs: 60_000,
    delayMs: 0,
  });
  assert.deepEqual(restart({ strategy: 'none' }), { strategy: 'none' });
});
