import { execFile, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { appendFile, mkdir, mkdtemp, rename, rm, writeFile } from 'node:fs/promises';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';

const run = promisify(execFile);

const POM = join(import.meta.dirname, 'kafka.pom.xml');
const JARS = join(tmpdir(), `weir-kafka-${createHash('sha256').update(readFileSync(POM)).digest('hex').slice(0, 12)}`);
const JAVA = ['-Xmx512m', '-XX:+UseSerialGC', '-cp', join(JARS, '*')];
const QUICK_START = '-XX:TieredStopAtLevel=1';
const START_DEADLINE_MS = 120_000;

export interface KafkaOptions {
  /** The address to listen on and to advertise. */
  host: string;
  /** By default any free one. */
  port?: number;
  /** Holds the data and `kafka.log`, and is kept: start again with it and the same port to restart the broker. */
  directory?: string;
  /** Adds two TLS listeners: one that asks for a client certificate, and one for this user with PLAIN or SCRAM. */
  security?: { ca: string; cert: string; key: string; username: string; password: string };
  /** Starts a further broker in this one's cluster, by default with the id 2. */
  joins?: KafkaBroker;
  nodeId?: number;
  /** Lets Java optimise, which starts slower and then serves faster. */
  optimised?: boolean;
  /** Further broker settings. */
  properties?: Record<string, string | number | boolean>;
}

export interface KafkaBroker {
  brokers: string;
  controller: string;
  /** The addresses of the listeners that `security` adds. */
  secure?: { mutualTls: string; saslTls: string };
  stop(): Promise<void>;
}

/** Fetches Apache Kafka from Maven Central, once. Needs `mvn`, and Java 17 or later. */
export async function installKafka(): Promise<void> {
  if (existsSync(JARS)) return;
  const partial = await mkdtemp(`${JARS}-`);
  try {
    const goal = 'org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies';
    await run('mvn', ['-B', '-q', '-f', POM, goal, `-DoutputDirectory=${partial}`]);
    await rename(partial, JARS);
  } catch (error) {
    // Another process may have installed it meanwhile. Maven reports its errors on standard output.
    if (!existsSync(JARS))
      throw new Error(`Cannot install Kafka: ${error}${(error as { stdout?: string }).stdout ?? ''}`);
  } finally {
    await rm(partial, { recursive: true, force: true });
  }
}

/** Starts a single-node KRaft cluster, and resolves once it serves requests. */
export async function startKafka(options: KafkaOptions): Promise<KafkaBroker> {
  const { host, security, joins } = options;
  const directory = options.directory ?? (await mkdtemp(join(tmpdir(), 'weir-kafka-data-')));
  await mkdir(directory, { recursive: true });
  const [plain, controller, mutualTls, saslTls] = await freeAddresses(host, [options.port ?? 0, 0, 0, 0]);
  const listeners = [`PLAINTEXT://${plain}`, ...(security ? [`SSL://${mutualTls}`, `SASL_SSL://${saslTls}`] : [])];
  const properties = {
    'process.roles': joins ? 'broker' : 'broker,controller',
    'node.id': joins ? (options.nodeId ?? 2) : 1,
    'controller.quorum.voters': `1@${joins?.controller ?? controller}`,
    'controller.listener.names': 'CONTROLLER',
    listeners: [...listeners, ...(joins ? [] : [`CONTROLLER://${controller}`])].join(),
    'advertised.listeners': listeners.join(),
    'listener.security.protocol.map': 'CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL',
    'log.dirs': join(directory, 'data'),
    'offsets.topic.num.partitions': 1,
    'offsets.topic.replication.factor': 1,
    'transaction.state.log.num.partitions': 1,
    'transaction.state.log.replication.factor': 1,
    'transaction.state.log.min.isr': 1,
    'group.initial.rebalance.delay.ms': 0,
    'log.cleaner.dedupe.buffer.size': 8 << 20,
    // A restarted broker cannot register until its last session has run out.
    'broker.session.timeout.ms': 3000,
    'broker.heartbeat.interval.ms': 500,
    ...(security && securityProperties(security)),
    ...options.properties,
  };
  const config = join(directory, 'server.properties');
  const lines = Object.entries(properties).map(([name, value]) => `${name}=${String(value).replaceAll('\n', '\\n')}\n`);
  await writeFile(config, lines.join(''));
  if (!existsSync(join(directory, 'data', 'meta.properties'))) await format(config, security);

  const log = join(directory, 'kafka.log');
  const flags = options.optimised ? JAVA : [QUICK_START, ...JAVA];
  const broker = spawn('java', [...flags, 'kafka.Kafka', config], { stdio: ['ignore', 'ignore', 'pipe'] });
  const kill = (): boolean => broker.kill('SIGKILL');
  process.once('exit', kill);
  const exited = once(broker, 'close');
  const stop = async (): Promise<void> => {
    kill();
    await exited;
    process.off('exit', kill);
    await logged;
    if (!options.directory) await rm(directory, { recursive: true, force: true });
  };

  let logged = Promise.resolve();
  let tail = '';
  const started = new Promise<true>((resolve) => {
    broker.stderr.setEncoding('utf8').on('data', (text: string) => {
      logged = logged.then(() => appendFile(log, text));
      if ((tail + text).includes('Kafka Server started')) resolve(true);
      tail = (tail + text).slice(-4000);
    });
  });
  if ((await Promise.race([started, exited, sleep(START_DEADLINE_MS, false, { ref: false })])) !== true) {
    await stop();
    throw new Error(`Kafka did not start:\n${tail}`);
  }
  return {
    brokers: plain!,
    controller: controller!,
    secure: security && { mutualTls: mutualTls!, saslTls: saslTls! },
    stop,
  };
}

async function format(config: string, security: KafkaOptions['security']): Promise<void> {
  const users = (security ? ['SCRAM-SHA-256', 'SCRAM-SHA-512'] : []).map(
    (mechanism) => `--add-scram=${mechanism}=[name=${security?.username},password=${security?.password}]`,
  );
  const clusterId = `--cluster-id=${Buffer.from('weir-e2e-cluster').toString('base64url')}`;
  await run('java', [
    QUICK_START,
    ...JAVA,
    'kafka.tools.StorageTool',
    'format',
    clusterId,
    '--config',
    config,
    ...users,
  ]);
}

function securityProperties(security: NonNullable<KafkaOptions['security']>): Record<string, string> {
  const modules = 'org.apache.kafka.common.security';
  const scram = `${modules}.scram.ScramLoginModule required;`;
  return {
    'ssl.keystore.type': 'PEM',
    'ssl.keystore.key': security.key,
    'ssl.keystore.certificate.chain': security.cert,
    'ssl.truststore.type': 'PEM',
    'ssl.truststore.certificates': security.ca,
    'listener.name.ssl.ssl.client.auth': 'required',
    'sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256,SCRAM-SHA-512',
    'listener.name.sasl_ssl.plain.sasl.jaas.config': `${modules}.plain.PlainLoginModule required user_${security.username}="${security.password}";`,
    'listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config': scram,
    'listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config': scram,
  };
}

/** Holds all the ports at once, so that those given as 0 come out different. */
async function freeAddresses(host: string, ports: number[]): Promise<string[]> {
  const servers = ports.map((port) => createServer().listen(port, host));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const addresses = servers.map((server) => `${host}:${(server.address() as AddressInfo).port}`);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return addresses;
}
