import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { sinkSettings, sourceSettings } from './options.ts';

const base = { brokers: 'kafka:9092', topic: 'orders' };

test('options are normalised', () => {
  const settings = sourceSettings({
    brokers: 'a:1, [::1]:2',
    topic: 'orders',
    tls: true,
    retryFor: '1min',
    startFrom: { timestamp: '1970-01-01T01:00:01+01:00' },
  });
  assert.deepEqual(settings.brokers, [
    { host: 'a', port: 1 },
    { host: '::1', port: 2 },
  ]);
  assert.deepEqual([settings.tls, settings.retryFor, settings.startFrom], [{}, 60_000, { timestamp: 1000 }]);
  assert.deepEqual([settings.format.name, settings.discoverEvery], ['json', 30_000]);
  assert.equal(sinkSettings(base).transactionTimeout, undefined);
});

for (const [validate, options, message] of [
  [sourceSettings, { brokers: 'kafka' }, /kafka.source: brokers: expected host:port/],
  [sourceSettings, { brokers: undefined }, /brokers: /],
  [sourceSettings, { topic: 'a b' }, /topic: a topic name/],
  [sourceSettings, { startFrom: { timestamp: '2024-01-01T00:00:00' } }, /startFrom.*: /],
  [sourceSettings, { startFrom: 'first' }, /startFrom: expected 'earliest'/],
  [sourceSettings, { startfrom: 'latest' }, /"startfrom"/],
  [sourceSettings, { format: 'xml' }, /format: .*'xml'/],
  [sourceSettings, { keyFormat: 'json' }, /keyFormat: needs metadata/],
  [sourceSettings, { discoverEvery: 'often' }, /discoverEvery: "often" is not a duration/],
  [sinkSettings, { compression: 'brotli' }, /kafka.sink: compression: /],
  [sinkSettings, { key: 'id' }, /key: expected a function/],
  [sinkSettings, { tls: { cert: '-----BEGIN CERTIFICATE' } }, /tls: cert and key go together/],
  [sinkSettings, { tls: { cert: 'hunter2', key: 'hunter2' } }, /tls.key: expected PEM text/],
  [
    sinkSettings,
    { sasl: { mechanism: 'gssapi', username: 'u', password: 'hunter2' } },
    /sasl.mechanism: expected plain/,
  ],
] as const) {
  test(`${JSON.stringify(options)} is refused by name`, () => {
    assert.throws(
      () => validate({ ...base, ...options } as never),
      (error: Error) => message.test(error.message) && !error.message.includes('hunter2'),
    );
  });
}

test('describing a connector does not load the Kafka client', () => {
  const script = `
    import { registerHooks } from 'node:module';
    registerHooks({ resolve: (name, context, next) => (console.log(name), next(name, context)) });
    const { kafka } = await import(${JSON.stringify(import.meta.resolve('./index.ts'))});
    kafka.source(${JSON.stringify(base)});
    kafka.sink(${JSON.stringify(base)});`;
  const loaded = execFileSync(process.execPath, ['--input-type=module', '-e', script], { encoding: 'utf8' });
  assert.match(loaded, /options\.ts/);
  assert.doesNotMatch(loaded, /platformatic/);
});
