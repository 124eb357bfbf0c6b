import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import kafkajs from 'kafkajs';
import { Cluster } from '../../runtime/connectors/kafka/cluster.ts';
import { fetchFromLeader } from '../../runtime/connectors/kafka/fetch.ts';
import { sinkSettings } from '../../runtime/connectors/kafka/options.ts';
import { installKafka, type KafkaBroker, startKafka } from '../services/kafka.ts';

const host = '127.0.0.1';

export async function until(condition: () => unknown) {
  const deadline = Date.now() + 60_000;
  while (!(await condition())) {
    if (Date.now() > deadline) throw new Error(`Still not true: ${condition}`);
    await sleep(20);
  }
}

/** The broker under test, fed and checked through kafkajs, which shares no code with the connectors. */
class TestBroker {
  directory = '';
  security = { ca: '', cert: '', key: '', username: 'weir', password: 'correct-horse' };
  properties = {};
  running!: KafkaBroker;
  client!: kafkajs.Kafka;
  admin!: kafkajs.Admin;

  get brokers() {
    return this.running.brokers;
  }

  async start(properties = {}) {
    this.properties = properties;
    await installKafka();
    this.directory = mkdtempSync(join(tmpdir(), 'weir-kafka-test-'));
    const request = `req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=weir -addext subjectAltName=IP:${host}`;
    execFileSync('openssl', request.split(' '), { cwd: this.directory, stdio: 'pipe' });
    const [cert, key] = ['cert.pem', 'key.pem'].map((name) => readFileSync(join(this.directory, name), 'utf8'));
    Object.assign(this.security, { ca: cert, cert, key });
    await this.launch();
    this.client = new kafkajs.Kafka({
      brokers: [this.brokers],
      logLevel: kafkajs.logLevel.NOTHING,
      retry: { initialRetryTime: 50, retries: 10 },
    });
    this.admin = this.client.admin();
    await this.admin.connect();
  }

  async launch(port?: number) {
    const properties = {
      'auto.create.topics.enable': false,
      'transaction.abort.timed.out.transaction.cleanup.interval.ms': 100,
      // Below Kafka's default, so that the sink has to find a timeout that fits.
      'transaction.max.timeout.ms': 300_000,
      'log.cleaner.backoff.ms': 100,
      'log.initial.task.delay.ms': 0,
      'log.retention.check.interval.ms': 200,
      'connections.max.reauth.ms': 2000,
      ...this.properties,
    };
    this.running = await startKafka({ host, port, directory: this.directory, security: this.security, properties });
  }

  /** Kills the broker, and starts it again after `meanwhile`. */
  async restart(meanwhile: () => Promise<unknown>) {
    await this.running.stop();
    await meanwhile().finally(() => this.launch(Number(this.brokers.split(':')[1])));
  }

  async stop() {
    await this.admin.disconnect();
    await this.running.stop();
    rmSync(this.directory, { recursive: true });
  }

  async topic(numPartitions = 1, config: Record<string, string> = {}, topic = `t-${randomUUID()}`) {
    const configEntries = Object.entries(config).map(([name, value]) => ({ name, value }));
    await this.admin.createTopics({ topics: [{ topic, numPartitions, configEntries }], waitForLeaders: false });
    await this.ready(topic, numPartitions);
    return topic;
  }

  async recreate(topic: string, partitions: number) {
    await this.admin.deleteTopics({ topics: [topic] });
    await until(async () => !(await this.admin.listTopics()).includes(topic));
    await this.topic(partitions, {}, topic);
  }

  async ready(topic: string, partitions: number) {
    await until(async () => (await this.admin.fetchTopicOffsets(topic).catch(() => [])).length === partitions);
  }

  /** Of partition 0. It counts open transactions, which kafkajs would leave out. */
  async highWatermark(topic: string) {
    const cluster = new Cluster(sinkSettings({ brokers: this.brokers, topic }), { createTopics: false });
    await cluster.describe([topic]);
    const request = { partitions: [{ topic, partition: 0, offset: 0, maxBytes: 1 }], maxWaitMs: 0 };
    const [fetched] = await fetchFromLeader(cluster, { ...request, isolation: 'READ_UNCOMMITTED' });
    await cluster.close();
    return fetched!.highWatermark;
  }

  async producer(options: kafkajs.ProducerConfig = {}) {
    const producer = this.client.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner, ...options });
    await producer.connect();
    return Object.assign(producer, { [Symbol.asyncDispose]: () => producer.disconnect() });
  }

  async send(topic: string, messages: kafkajs.Message[]) {
    await using producer = await this.producer();
    await producer.send({ topic, messages });
  }

  /** Everything committed so far. It reads up to a mark in each partition, so an open transaction makes it fail. */
  async committed(topic: string) {
    const mark = randomUUID();
    const partitions = await this.admin.fetchTopicOffsets(topic);
    await this.send(
      topic,
      partitions.map(({ partition }) => ({ partition, key: 'mark', value: mark })),
    );
    const messages: (kafkajs.KafkaMessage & { partition: number })[] = [];
    let marks = 0;
    const consumer = this.client.consumer({ groupId: mark, readUncommitted: false, maxWaitTimeInMs: 20 });
    await consumer.subscribe({ topic, fromBeginning: true });
    await consumer.run({
      autoCommit: false,
      eachBatch: async ({ batch }) => {
        for (const message of batch.messages) {
          if (String(message.key) !== 'mark') messages.push({ ...message, partition: batch.partition });
          else if (String(message.value) === mark) marks++;
        }
      },
    });
    await until(() => marks === partitions.length).finally(() => consumer.disconnect());
    return messages;
  }

  async committedValues(topic: string) {
    return (await this.committed(topic)).map(({ value }) => JSON.parse(String(value)));
  }
}

export const broker = new TestBroker();
