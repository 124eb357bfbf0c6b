/** Feeds and reads the topics with kafkajs, which shares no code with Weir's own client. */
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Kafka, Message, Producer } from 'kafkajs';
import pRetry from 'p-retry';
import pWaitFor from 'p-wait-for';
import { makeOrders } from '../../test/totals.ts';
import { kafkajs } from '../services/kafkajs.ts';
import { CLOSING_TIME, PARTITIONS, TOPICS } from './orders.ts';

const FEED_INTERVAL_MS = 200;
const ORDERS_PER_FEED = 20;
const READ_DEADLINE_MS = 120_000;

function client(brokers: string, retries: number): Kafka {
  return new kafkajs.Kafka({ brokers: [brokers], logLevel: kafkajs.logLevel.NOTHING, retry: { retries } });
}

function producerOf(kafka: Kafka): Producer {
  return kafka.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
}

async function sendOnce(brokers: string, topic: string, messages: Message[]): Promise<void> {
  const producer = producerOf(client(brokers, 0));
  await producer.connect();
  await producer.send({ topic, messages }).finally(() => producer.disconnect());
}

export async function createTopics(brokers: string): Promise<void> {
  const admin = client(brokers, 10).admin();
  await admin.connect();
  // Results carry their event time, which is in 1970.
  const settings = { numPartitions: PARTITIONS, configEntries: [{ name: 'retention.ms', value: '-1' }] };
  await admin.createTopics({ topics: Object.values(TOPICS).map((topic) => ({ topic, ...settings })) });
  await admin.disconnect();
}

/**
 * Sends 100 orders a second until the result is called. An order is never sent twice, so one that met a dying broker
 * may or may not be in the topic: the check reads the topic to know.
 */
export function feed(brokers: string): () => Promise<void> {
  let nextId = 1;
  let isFeeding = true;
  const next = (count: number, time?: number): Message[] => {
    const orders = makeOrders(nextId, count).map((order) => ({ ...order, time: time ?? order.id * 10 }));
    nextId += count;
    return orders.map((order) => ({ partition: order.id % PARTITIONS, value: JSON.stringify(order) }));
  };
  const feedUntilFailure = async (): Promise<void> => {
    const producer = producerOf(client(brokers, 0));
    try {
      await producer.connect();
      // By the clock, so that a busy machine does not lower the rate, and with it the size of the state.
      for (let due = Date.now(); isFeeding; due += FEED_INTERVAL_MS) {
        await sleep(Math.max(due - Date.now(), 0));
        await producer.send({ topic: TOPICS.orders, messages: next(ORDERS_PER_FEED) });
      }
    } finally {
      await producer.disconnect();
    }
  };
  const feeding = (async () => {
    while (isFeeding) await feedUntilFailure().catch(() => sleep(FEED_INTERVAL_MS));
  })();
  return async () => {
    isFeeding = false;
    await feeding;
    await pRetry(() => sendOnce(brokers, TOPICS.orders, next(PARTITIONS, CLOSING_TIME)), { retries: 5 });
  };
}

/** All committed values. It reads up to a mark in each partition, so a transaction that stays open makes it fail. */
export async function readCommitted<T>(brokers: string, topic: string): Promise<T[]> {
  const mark = randomUUID();
  const marks = Array.from({ length: PARTITIONS }, (_, partition) => ({ partition, key: 'mark', value: mark }));
  await sendOnce(brokers, topic, marks);
  const values: T[] = [];
  let marksSeen = 0;
  // The long session keeps a stall on a busy machine from causing a rebalance, which would repeat records.
  const settings = { groupId: mark, readUncommitted: false, maxWaitTimeInMs: 100, sessionTimeout: 300_000 };
  const consumer = client(brokers, 10).consumer(settings);
  await consumer.subscribe({ topic, fromBeginning: true });
  await consumer.run({
    autoCommit: false,
    eachBatch: async ({ batch }) => {
      for (const { key, value } of batch.messages) {
        if (String(key) !== 'mark') values.push(JSON.parse(String(value)));
        else if (String(value) === mark) marksSeen++;
      }
    },
  });
  const timeout = { milliseconds: READ_DEADLINE_MS, message: `${topic} cannot be read to its end` };
  await pWaitFor(() => marksSeen === PARTITIONS, { timeout }).finally(() => consumer.disconnect());
  return values;
}
