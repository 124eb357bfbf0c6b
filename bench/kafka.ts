/** Deduplication from one topic to another, exactly once, through a broker that shares the machine. */
import { join } from 'node:path';
import { type Admin, Kafka, logLevel, Partitioners } from 'kafkajs';
import { installKafka, startKafka } from '../e2e/services/kafka.ts';
import { Cluster } from '../runtime/connectors/kafka/cluster.ts';
import { LATEST, offsetsAt, partitionsOf } from '../runtime/connectors/kafka/offsets.ts';
import { sinkSettings } from '../runtime/connectors/kafka/options.ts';
import { Background } from './background.ts';
import type { Benchmark, Options } from './benchmark.ts';
import { contest, eventsOf, type Run } from './contest.ts';
import { commandFor, type Launch } from './engines.ts';
import { scratchFolder } from './folders.ts';
import { asAvro, asJson, type Encoding, largeChanges } from './kafka-inputs.ts';
import { usageOf } from './measure.ts';
import { Digest } from './records.ts';
import type { Scenario } from './scenario.ts';
import type { Change } from './scenarios/deduplicate.ts';
import { changes } from './scenarios/inputs.ts';

const INPUT = 'changes';
/** For each partition, which makes the input's batches about this large. */
const BYTES_PER_SEND = 128 << 10;

interface KafkaScenario extends Scenario {
  /** Of the input and of the output. */
  partitions: number;
  encoding(): Promise<Encoding>;
}

const USUAL = {
  input: changes,
  events: 4_000_000,
  partitions: 4,
  encoding: asJson,
  weirJob: 'kafka.job.ts',
  flinkClass: 'KafkaDedup',
};

const SCENARIOS: KafkaScenario[] = [
  { ...USUAL, name: 'kafka-json' },
  { ...USUAL, name: 'kafka-avro', encoding: asAvro },
  { ...USUAL, name: 'kafka-partitions', partitions: 200 },
  { ...USUAL, name: 'kafka-large-values', input: largeChanges, events: 200_000 },
];

interface Stage {
  brokers: string;
  client: Kafka;
  admin: Admin;
  scenario: KafkaScenario;
  encoding: Encoding;
}

interface Topic extends AsyncDisposable {
  /** Committed or not, which kafkajs cannot tell. */
  appended(): Promise<number>;
}

/** Resolves once every partition answers. */
async function createTopic({ brokers, admin, scenario }: Stage, topic: string): Promise<Topic> {
  const configEntries = [{ name: 'message.timestamp.type', value: 'LogAppendTime' }];
  const topics = [{ topic, numPartitions: scenario.partitions, configEntries }];
  await admin.createTopics({ topics, waitForLeaders: false });
  const cluster = new Cluster(sinkSettings({ brokers, topic }), { createTopics: false });
  const appended = async (): Promise<number> => {
    const ends = await offsetsAt(cluster, partitionsOf(cluster, [topic]), LATEST, 'READ_UNCOMMITTED');
    return ends.values().reduce((sum, end) => sum + end, 0);
  };
  await cluster.describe([topic]);
  await appended();
  return { appended, [Symbol.asyncDispose]: () => cluster.close() };
}

/** Gives the digest of the output that the input calls for. */
async function fillInput(stage: Stage, count: number): Promise<Digest> {
  const { client, scenario, encoding } = stage;
  await using _ = await createTopic(stage, INPUT);
  const producer = client.producer({ createPartitioner: Partitioners.DefaultPartitioner });
  await producer.connect();
  const expected = new Digest();
  const latest = new Map<string, number>();
  const messages: { key: string; value: Buffer }[] = [];
  for (const event of scenario.input.events(count)) {
    const { key, version } = event as Change;
    const value = encoding.encode(event);
    if (version !== latest.get(key)) expected.add(Buffer.concat([Buffer.from(key), value]));
    latest.set(key, version);
    if (messages.push({ key, value }) * value.length >= BYTES_PER_SEND * scenario.partitions)
      await producer.send({ topic: INPUT, messages: messages.splice(0) });
  }
  await producer.send({ topic: INPUT, messages });
  await producer.disconnect();
  return expected;
}

/** Reads the committed records, until there are `count`. The time is from the broker's first append to its last. */
async function readOutput(
  { client }: Stage,
  topic: string,
  count: number,
  processes: Background,
): Promise<Omit<Run, 'cpuSeconds'>> {
  const consumer = client.consumer({ groupId: topic, maxWaitTimeInMs: 100 });
  const digest = new Digest();
  let [first, last] = [Number.POSITIVE_INFINITY, 0];
  try {
    await consumer.subscribe({ topic, fromBeginning: true });
    await consumer.run({
      autoCommit: false,
      async eachBatch({ batch }) {
        for (const { key, value, timestamp } of batch.messages) {
          digest.add(Buffer.concat([key!, value!]));
          first = Math.min(first, Number(timestamp));
          last = Math.max(last, Number(timestamp));
        }
      },
    });
    await processes.until('the commit', async () => digest.lines >= count);
  } finally {
    await consumer.disconnect();
  }
  return { seconds: (last - first) / 1000, output: String(digest) };
}

async function runOnKafka(launch: Launch, stage: Stage, expected: Digest): Promise<Run> {
  const { brokers, admin, scenario, encoding } = stage;
  const topic = `out-${Date.now()}`;
  await using output = await createTopic(stage, topic);
  await using folder = await scratchFolder();
  await using processes = new Background();
  const params = { brokers, in: INPUT, out: topic, partitions: String(scenario.partitions), ...encoding.params };
  processes.start(await commandFor(launch, join(folder.path, 'state'), params));
  const cpuWhenWritten = async (records: number): Promise<number> => {
    await processes.until('output', async () => (await output.appended()) >= records);
    return usageOf(processes.pids).cpuSeconds;
  };
  const cpuAtFirst = await cpuWhenWritten(1);
  const cpuSeconds = (await cpuWhenWritten(expected.lines)) - cpuAtFirst;
  const { seconds, output: digest } = await readOutput(stage, topic, expected.lines, processes);
  if (digest !== String(expected)) throw new Error(`${launch.engine} wrote ${digest}, and not ${expected}`);
  await admin.deleteTopics({ topics: [topic] });
  return { seconds, cpuSeconds, output: digest };
}

async function run(scenario: KafkaScenario, options: Options): Promise<void> {
  await installKafka();
  using encoding = await scenario.encoding();
  const properties = { 'auto.create.topics.enable': false, 'log.segment.delete.delay.ms': 0 };
  const { brokers, stop } = await startKafka({ host: '127.0.0.1', optimised: true, properties });
  const client = new Kafka({ brokers: [brokers], logLevel: logLevel.NOTHING });
  const stage = { brokers, client, admin: client.admin(), scenario, encoding };
  try {
    const expected = await fillInput(stage, eventsOf(scenario, options));
    await contest(scenario, options, (launch) => runOnKafka(launch, stage, expected));
  } finally {
    await stage.admin.disconnect();
    await stop();
  }
}

export const KAFKA: Benchmark[] = SCENARIOS.map((scenario) => ({
  name: scenario.name,
  run: (options) => run(scenario, options),
}));
