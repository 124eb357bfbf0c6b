/** The `properties.*` of a Kafka table, which in Flink go to the Java client. */
import { readFileSync } from 'node:fs';
import type { KafkaSasl, KafkaTls } from '../../connectors/kafka/options.ts';
import type { TableOptions } from './options.ts';

const HONOURED = `bootstrap.servers group.id auto.offset.reset isolation.level compression.type transaction.timeout.ms
  security.protocol sasl.mechanism sasl.jaas.config ssl.endpoint.identification.algorithm
  ssl.truststore.type ssl.truststore.location ssl.truststore.certificates
  ssl.keystore.type ssl.keystore.location ssl.keystore.certificate.chain ssl.keystore.key`;

/** These tune the Java client, and change no result. */
const TUNING = `acks allow.auto.create.topics auto.commit.interval.ms batch.size buffer.memory check.crcs client.dns.lookup
  client.id client.id.prefix client.rack commit.offsets.on.checkpoint connections.max.idle.ms default.api.timeout.ms
  delivery.timeout.ms enable.auto.commit enable.idempotence fetch.max.bytes fetch.max.wait.ms fetch.min.bytes
  heartbeat.interval.ms linger.ms max.block.ms max.in.flight.requests.per.connection max.partition.fetch.bytes
  max.poll.interval.ms max.poll.records max.request.size metadata.max.age.ms receive.buffer.bytes reconnect.backoff.max.ms
  reconnect.backoff.ms register.consumer.metrics request.timeout.ms retries retry.backoff.ms send.buffer.bytes session.timeout.ms`;

const NEEDS_PEM = 'Java key stores cannot be read. Export the certificates and the key as PEM, and set the type to PEM';

export const CLIENT_OPTIONS = `${HONOURED} ${TUNING}`.split(/\s+/).map((name) => `properties.${name}`);
export const REFUSED_CLIENT_OPTIONS = {
  'properties.ssl.truststore.password': NEEDS_PEM,
  'properties.ssl.keystore.password': NEEDS_PEM,
  'properties.ssl.key.password': 'give the key as PEM without a passphrase, from a Secret',
};

function saslOf(properties: TableOptions): KafkaSasl {
  properties.required('sasl.mechanism');
  const mechanism = properties.choice('sasl.mechanism', ['plain', 'scram-sha-256', 'scram-sha-512'])!;
  const jaas = properties.required('sasl.jaas.config');
  const entries = jaas.matchAll(/(\w+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|([^\s;]+))/g);
  const { username, password } = Object.fromEntries(
    entries.map(([, name, double, single, bare]) => [name, bare ?? (double ?? single)!.replace(/\\(.)/g, '$1')]),
  );
  if (/(?:Plain|Scram)LoginModule\b/.test(jaas) && username && password) return { mechanism, username, password };
  const example = 'org.apache.kafka.common.security.scram.ScramLoginModule required username="..." password="...";';
  throw properties.invalid('sasl.jaas.config', `must name a user and a password: ${example}`);
}

/** Java's client also takes PEM whose line breaks have become spaces. */
function withLineBreaks(pem: string | undefined): string | undefined {
  return pem?.replace(/\s*(-----BEGIN [^-]+-----)([^-]+)(-----END [^-]+-----)\s*/g, (_, begin, body, end) =>
    [begin, ...body.trim().split(/\s+/), end, ''].join('\n'),
  );
}

function storeFile(properties: TableOptions, store: string): (() => string) | undefined {
  const path = properties.text(`ssl.${store}.location`);
  if (path === undefined) return undefined;
  if (properties.text(`ssl.${store}.type`) === 'PEM') return () => readFileSync(path, 'utf8');
  throw properties.invalid(`ssl.${store}.location`, `is not supported: ${NEEDS_PEM}`);
}

/** Files are read when a connection is made, since they exist where the job runs and not where it is planned. */
function tlsOf(properties: TableOptions): { tls: KafkaTls; tlsFiles(): KafkaTls } {
  if (properties.text('ssl.endpoint.identification.algorithm') === '') {
    throw properties.invalid(
      'ssl.endpoint.identification.algorithm',
      "cannot be empty: brokers' names are always checked",
    );
  }
  const trusted = storeFile(properties, 'truststore');
  const own = storeFile(properties, 'keystore');
  const [ca, cert, key] = ['truststore.certificates', 'keystore.certificate.chain', 'keystore.key'].map((name) =>
    withLineBreaks(properties.text(`ssl.${name}`)),
  );
  return {
    tls: { ca, cert, key },
    tlsFiles: () => ({ ca: trusted?.() ?? ca, cert: own?.() ?? cert, key: own?.() ?? key }),
  };
}

export function connectionOf(options: TableOptions): {
  connection: { brokers: string; tls?: KafkaTls; sasl?: KafkaSasl };
  tlsFiles?(): KafkaTls;
} {
  const properties = options.below('properties.');
  const protocol = properties.choice('security.protocol', ['PLAINTEXT', 'SSL', 'SASL_PLAINTEXT', 'SASL_SSL']);
  properties.choice('isolation.level', ['read_committed']);
  const brokers = properties.required('bootstrap.servers').replace(/\w+:\/\//g, '');
  const { tls, tlsFiles } = protocol?.endsWith('SSL') ? tlsOf(properties) : {};
  return {
    connection: { brokers, tls, sasl: protocol?.startsWith('SASL') ? saslOf(properties) : undefined },
    tlsFiles,
  };
}
