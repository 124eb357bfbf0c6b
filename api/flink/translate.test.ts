import assert from 'node:assert/strict';
import { test } from 'node:test';
import { manifest, release } from '../../test/manifests.ts';
import { parseManifest } from '../stream-job.ts';
import { MAPPINGS } from './keys.ts';
import { noticeLines } from './notices.ts';
import { schemaOf } from './spec-fields.ts';

const MIB = 2 ** 20;
const parse = (flinkConfiguration, typed = {}) => parseManifest(manifest({ ...typed, flinkConfiguration }));
const said = (...args) =>
  noticeLines(parse(...args).notices)
    .map(({ message }) => message)
    .join('\n');
const idOf = (spec) => release(spec).revision.id;

test('every key sets a field that the spec has', () => {
  assert.deepEqual(
    MAPPINGS.filter(({ field }) => !schemaOf(field)),
    [],
  );
});

test('flat, nested, old and new keys give the revision that the typed fields give', () => {
  const typed = idOf({
    checkpoint: { interval: '5min', minPause: '10s', retained: 3, strategy: 'incremental' },
    restart: { strategy: 'fixed-delay', attempts: 3, delay: 180 },
    state: { rocksdb: { blockCache: '1Gi' } },
  });
  const flat = {
    'execution.checkpointing.interval': '5min',
    'execution.checkpointing.min-pause': '10 s',
    'execution.checkpointing.mode': 'exactly-once',
    'state.checkpoints.num-retained': '3',
    'state.backend': 'rocksdb',
    'state.backend.incremental': 'TRUE',
    'state.backend.rocksdb.block.cache-size': '1gb',
    'restart-strategy': 'fixeddelay',
    'restart-strategy.fixed-delay.attempts': '3',
    'restart-strategy.fixed-delay.delay': '180',
  };
  const nested = {
    execution: { checkpointing: { interval: 300_000, 'min-pause': 'PT10S', 'num-retained': 3, incremental: true } },
    'state.backend': { type: 'rocksdb', 'rocksdb.block': { 'cache-size': '1Gi' } },
    'restart-strategy': { type: 'fixed-delay', 'fixed-delay': { attempts: 3, delay: '180 ms' } },
  };
  assert.equal(idOf({ flinkConfiguration: flat }), typed);
  assert.equal(idOf({ flinkConfiguration: nested }), typed);
  assert.equal(said(flat), '');
});

test('ignored keys are listed, and change no revision', () => {
  const flinkConfiguration = {
    'jobmanager.rpc.address': 'a',
    'heartbeat.timeout': 5,
    'my.own': 1,
    'restart-strategy.fixed-delay.attempts': 3,
    'execution.savepoint.ignore-unclaimed-state': true,
  };
  assert.equal(idOf({ flinkConfiguration }), idOf({}));
  assert.match(said(flinkConfiguration), /^jobmanager.rpc.address, heartbeat.timeout are ignored: there is no Flink/m);
  assert.match(said(flinkConfiguration), /^my.own is ignored/m);
  assert.match(said(flinkConfiguration), /attempts is ignored: the restart strategy is exponential-delay/);
  assert.match(said(flinkConfiguration), /ignore-unclaimed-state is ignored: .*dropState/);
});

test('a misspelt key gets a suggestion, and a real one that is like another gets none', () => {
  assert.match(said({ 'execution.checkpointing.intervall': '1s' }), /Did you mean execution.checkpointing.interval\?/);
  assert.match(said({ 'state.checkpoint.dir': '/a' }), /Did you mean state.checkpoints.dir\?/);
  assert.match(said({ 'taskmanager.numberoftaskslots': 1 }), /Did you mean taskmanager.numberOfTaskSlots\?/);
  assert.doesNotMatch(
    said({ 'taskmanager.memory.network.min': '1mb', 'jobmanager.memory.process.size': '1g' }),
    /Did you/,
  );
});

test('the current name wins over an older one', () => {
  const both = { 'state.backend': 'hashmap', 'state.backend.type': 'rocksdb' };
  assert.equal(parse(both).spec.state.backend, 'rocksdb');
  assert.equal(said(both), 'state.backend is ignored: state.backend.type is given too, and wins');
});

test('a key that differs from a typed field is an error, and one that agrees is not', () => {
  const key = { 'execution.checkpointing.interval': '1 min' };
  assert.throws(() => parse(key, { checkpoint: { interval: '10s' } }), {
    name: 'ManifestError',
    message: /execution.checkpointing.interval: conflicts with spec.checkpoint.interval/,
  });
  assert.equal(parse(key, { checkpoint: { interval: '60s' } }).spec.checkpoint.intervalMs, 60_000);
});

test("the API server's defaults are no conflict", () => {
  const stored = (interval) => ({
    ...manifest({
      parallelism: 1,
      checkpoint: { interval, timeout: '10min', retained: 2 },
      flinkConfiguration: { 'execution.checkpointing.interval': '1min', 'parallelism.default': 4 },
    }),
    metadata: { name: 'totals', uid: 'u' },
  });
  const { parallelism, checkpoint } = parseManifest(stored('10s')).spec;
  assert.deepEqual([parallelism, checkpoint.intervalMs, checkpoint.retained], [4, 60_000, 2]);
  assert.throws(() => parseManifest(stored('20s')), /conflicts with spec.checkpoint.interval/);
});

for (const [key, value, message] of [
  ['execution.checkpointing.interval', 'soon', /execution.checkpointing.interval.*"soon" is not a duration/],
  ['state.checkpoints.num-retained', 0, /state.checkpoints.num-retained \(spec.checkpoint.retained\): /],
  ['execution.checkpointing.mode', 'twice', /"twice" is not one of EXACTLY_ONCE, AT_LEAST_ONCE/],
  ['execution.checkpointing.incremental', 'yes', /"yes" is not one of true, false/],
  ['parallelism.default', '', /parallelism.default: "" is not a number/],
  ['state.checkpoints.dir', 'hdfs://nn/flink', /state.checkpoints.dir: must be s3:/],
  ['taskmanager.memory.process.size', 4096, /give a unit/],
]) {
  test(`${key}: ${value} is refused by name`, () => {
    assert.throws(() => parse({ [key]: value }), { name: 'ManifestError', message });
  });
}

test('a key given twice, and a configuration that is no map, are refused', () => {
  assert.throws(() => parse({ 'a.b': 1, a: { b: 2 } }), /a.b: is given twice/);
  assert.throws(() => parse('a: b'), /spec.flinkConfiguration: must be a map/);
});

test('what makes a job less safe, or moves its state, is said', () => {
  for (const [key, value] of Object.entries({
    'execution.checkpointing.mode': 'AT_LEAST_ONCE',
    'restart-strategy': false,
    'state.backend': 'filesystem',
    'state.checkpoints.dir': 's3a://bucket/flink/',
    'state.backend.rocksdb.localdir': '/a',
    'execution.savepoint.path': '/savepoints/1',
    'kubernetes.operator.deployment.rollback.enabled': false,
  })) {
    assert.deepEqual(
      parse({ [key]: value }).notices.map((notice) => [notice.kind, notice.key]),
      [['caution', key]],
    );
  }
  const { storage } = parse({ 'state.checkpoints.dir': 's3a://bucket/flink/', 's3.endpoint': 'minio:9000' }).spec;
  assert.deepEqual(storage, { url: 's3://bucket/flink', endpoint: 'https://minio:9000' });
});

test('secrets reach no notice, error or release', () => {
  const flinkConfiguration = { 's3.secret-key': 'hunter2', 'env.java.opts': '-Dp=hunter2', 's3.secret-kye': 'hunter2' };
  assert.doesNotMatch(JSON.stringify([parse(flinkConfiguration), release({ flinkConfiguration })]), /hunter2/);
  assert.match(said(flinkConfiguration), /s3.secret-key.* ignored: credentials belong in a Secret/);
  for (const bad of [
    { 'state.checkpoints.dir': 's3://me:hunter2@bucket' },
    { 'state.checkpoints.dir': 's3://me:hun/ter2@bucket' },
    { 'state.checkpoints.dir': 's3://bucket', 's3.endpoint': 'http://me:hunter2@minio' },
  ]) {
    assert.throws(
      () => parse(bad),
      ({ name, message }) => name === 'ManifestError' && !message.includes('ter2'),
    );
  }
});

test("RocksDB's keys are applied, or reported as not applied", () => {
  const tuned = {
    'state.backend.rocksdb': {
      localdir: '/ssd1/db;/ssd2/db',
      'thread.num': 4,
      'use-bloom-filter': false,
      'block.blocksize': '32kb',
      'compression.per.level': ['NO_COMPRESSION', 'LZ4_COMPRESSION'],
    },
  };
  const { dataFolders, rocksdb } = parse(tuned).spec.state;
  assert.deepEqual(dataFolders, ['/ssd1/db', '/ssd2/db']);
  assert.deepEqual([rocksdb.threads, rocksdb.bloomFilterBits, rocksdb.blockSize], [4, 0, '32kb']);
  assert.match(said(tuned), /per.level is not applied.*\n.*blocksize is not applied: blocks are 4 KiB/);
  const oneCodec = { 'state.backend.rocksdb.compression.per.level': 'ZSTD_COMPRESSION' };
  assert.deepEqual([parse(oneCodec).spec.state.rocksdb.compression, said(oneCodec)], ['zstd', '']);
});

test("a TaskManager's memory is shared among its slots, and a typed size wins over a share", () => {
  const memory = {
    'taskmanager.numberOfTaskSlots': 2,
    'taskmanager.memory': {
      'process.size': '12g',
      'flink.size': '9600m',
      'managed.fraction': 0.5,
      'task.heap.size': '2g',
    },
  };
  const { resources, state } = parse(memory).spec;
  assert.equal(resources.limits.memory, '12288Mi');
  assert.equal(said(memory), '');
  const sizes = [state.heapBytes, state.cacheBytes, state.rocksdb.blockCache, state.rocksdb.writeBufferSize];
  assert.deepEqual(
    sizes.map((bytes) => bytes / MIB),
    [1024, 1200, 600, 200],
  );
  const typed = { state: { cache: '64Mi' }, resources: { limits: { memory: '12Gi' } } };
  assert.equal(parse(memory, typed).spec.state.cacheBytes, 64 * MIB);
  assert.throws(() => parse(memory, { resources: { limits: { memory: '12G' } } }), /conflicts with spec.resources/);
  assert.match(said({ 'taskmanager.memory.managed.fraction': 0.4 }), /is ignored: a share needs a total/);
});

test('table keys change the revision only of a SQL job, and only if they bear on its results', () => {
  const [ttl, tuning] = [{ 'table.exec.state.ttl': '1 h' }, { 'table.exec.mini-batch.enabled': true }];
  const job = { sql: 'script' };
  assert.deepEqual(parse({ ...ttl, ...tuning }, { job }).spec.job.params, ttl);
  assert.equal(idOf({ flinkConfiguration: { ...ttl, ...tuning } }), idOf({}));
  assert.deepEqual(parse(ttl, { job: { code: "import { sqlJob } from 'weir/sql';" } }).spec.job.params, ttl);
  assert.equal(said(ttl), 'table.exec.state.ttl is ignored: the job is not SQL');
});
