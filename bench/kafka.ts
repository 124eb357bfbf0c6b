/** Deduplication from one topic to another, exactly once, through a broker that shares the machine. */
import { join } from 'node:path';
import { type Admin, Kafka, logLevel, Partitioners } from 'kafkajs';
import { installKafka, startKafka } from '../e2e/services/kafka.ts';
import { Background } from './background.ts';
import type { Benchmark, Options } from './benchmark.ts';
import { contest, eventsOf, type Run } from './contest.ts';
import { commandFor, type Launch } from './engines.ts';
import { scratchFolder } from './folders.ts';
import { usageOf } from './measure.ts';
import { Digest } from './records.ts';
import type { Scenario } from './scenario.ts';
import type { Change } from './scenarios/deduplicate.ts';
import { changes } from './scenarios/inputs.ts';

const INPUT = 'changes';
const PARTITIONS = 4;
const MESSAGES_PER_SEND = 10_000;
/** The last records can wait in half-full batches for a checkpoint, so the rate is that of this share of the output. */
const TIMED_SHARE = 0.9;

const scenario: Scenario = {
  name: 'kafka-json',
  input: changes,
  events: 4_000_000,
  weirJob: 'kafka.job.ts',
  flinkClass: 'KafkaDedup',
};

interface Broker {
  brokers: string;
  client: Kafka;
  admin: Admin;
}

/** Gives the digest of the output that the input calls for. */
async function fillInput({ client, admin }: Broker, count: number): Promise<Digest> {
  await admin.createTopics({ topics: [{ topic: INPUT, numPartitions: PARTITIONS }] });
  const producer = client.producer({ createPartitioner: Partitioners.DefaultPartitioner });
  await producer.connect();
  const expected = new Digest();
  const latest = new Map<string, number>();
  const messages: { key: string; value: string }[] = [];
  for (const event of changes.events(count)) {
    const { key, version } = event as Change;
    const value = JSON.stringify(event);
    if (version !== latest.get(key)) expected.add(value);
    latest.set(key, version);
    if (messages.push({ key, value }) === MESSAGES_PER_SEND)
      await producer.send({ topic: INPUT, messages: messages.splice(0) });
  }
  await producer.send({ topic: INPUT, messages });
  await producer.disconnect();
  return expected;
}

/** Committed or not. */
async function appended(admin: Admin, topic: string): Promise<number> {
  const offsets = await admin.fetchTopicOffsets(topic);
  return offsets.reduce((sum, { high }) => sum + Number(high), 0);
}

/** Reads the committed records, until there are `count`. The times are those at which the broker appended them. */
async function readOutput(
  { client }: Broker,
  topic: string,
  count: number,
  processes: Background,
): Promise<Omit<Run, 'cpuSeconds'>> {
  const consumer = client.consumer({ groupId: topic, maxWaitTimeInMs: 100 });
  const digest = new Digest();
  const times: number[] = [];
  try {
    await consumer.subscribe({ topic, fromBeginning: true });
    await consumer.run({
      async eachBatch({ batch }) {
        for (const { value, timestamp } of batch.messages) {
          digest.add(value!);
          times.push(Number(timestamp));
        }
      },
    });
    await processes.until('the commit', async () => digest.lines >= count);
  } finally {
    await consumer.disconnect();
  }
  const sorted = Float64Array.from(times).sort();
  const timedMs = sorted[Math.floor(count * TIMED_SHARE)]! - sorted[0]!;
  return { seconds: timedMs / TIMED_SHARE / 1000, output: String(digest) };
}

async function runOnKafka(launch: Launch, broker: Broker, expected: Digest): Promise<Run> {
  const { brokers, admin } = broker;
  const topic = `out-${Date.now()}`;
  const configEntries = [{ name: 'message.timestamp.type', value: 'LogAppendTime' }];
  await admin.createTopics({ topics: [{ topic, numPartitions: PARTITIONS, configEntries }] });
  await using folder = await scratchFolder();
  await using processes = new Background();
  processes.start(await commandFor(launch, join(folder.path, 'state'), { brokers, in: INPUT, out: topic }));
  const cpuWhenWritten = async (records: number): Promise<number> => {
    await processes.until('output', async () => (await appended(admin, topic)) >= records, 200);
    return usageOf(processes.pids).cpuSeconds;
  };
  const cpuAtFirst = await cpuWhenWritten(1);
  const cpuSeconds = ((await cpuWhenWritten(expected.lines * TIMED_SHARE)) - cpuAtFirst) / TIMED_SHARE;
  const { seconds, output } = await readOutput(broker, topic, expected.lines, processes);
  if (output !== String(expected)) throw new Error(`${launch.engine} wrote ${output}, and not ${expected}`);
  return { seconds, cpuSeconds, output };
}

async function run(options: Options): Promise<void> {
  await installKafka();
  const { brokers, stop } = await startKafka({ host: '127.0.0.1' });
  const client = new Kafka({ brokers: [brokers], logLevel: logLevel.NOTHING });
  const broker = { brokers, client, admin: client.admin() };
  try {
    const expected = await fillInput(broker, eventsOf(scenario, options));
    await contest(scenario, options, (launch) => runOnKafka(launch, broker, expected));
  } finally {
    await broker.admin.disconnect();
    await stop();
  }
}

export const KAFKA: Benchmark = { name: scenario.name, run };
