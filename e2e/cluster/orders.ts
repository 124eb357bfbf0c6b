/** Feeds and reads the topics of examples/totals.yaml with kafkajs, which shares no code with Weir's own client. */
import type { Consumer, Kafka, Producer } from 'kafkajs';
import { makeOrders, type Total } from '../../test/totals.ts';
import { kafkajs } from '../services/kafkajs.ts';

export interface Topics {
  orders: string;
  totals: string;
}

export const EXAMPLE_TOPICS: Topics = { orders: 'orders', totals: 'totals' };

function client(brokers: string): Kafka {
  return new kafkajs.Kafka({ brokers: [brokers], logLevel: kafkajs.logLevel.NOTHING, retry: { retries: 10 } });
}

export async function createTopics(brokers: string, { orders, totals }: Topics): Promise<void> {
  const admin = client(brokers).admin();
  await admin.connect();
  await admin.createTopics({ topics: [orders, totals].map((topic) => ({ topic, numPartitions: 4 })) });
  await admin.disconnect();
}

export async function connectProducer(brokers: string): Promise<Producer> {
  const producer = client(brokers).producer({ idempotent: true, maxInFlightRequests: 1 });
  await producer.connect();
  return producer;
}

/** Keyed by order, so that each customer's orders reach both workers' sources and must be exchanged. */
export async function sendOrders(producer: Producer, topic: string, firstId: number, count: number): Promise<void> {
  const messages = makeOrders(firstId, count).map((order) => ({ key: String(order.id), value: JSON.stringify(order) }));
  await producer.send({ topic, messages });
}

/** Reads committed results only, from the start of the topic. */
export async function watchTotals(brokers: string, topic: string, onTotal: (total: Total) => void): Promise<Consumer> {
  // The long session keeps a stall on a busy machine from causing a rebalance, which would repeat records.
  const settings = {
    groupId: `${topic}-checker`,
    readUncommitted: false,
    maxWaitTimeInMs: 200,
    sessionTimeout: 300_000,
  };
  const consumer = client(brokers).consumer(settings);
  await consumer.connect();
  await consumer.subscribe({ topic, fromBeginning: true });
  await consumer.run({ eachMessage: async ({ message }) => onTotal(JSON.parse(String(message.value))) });
  return consumer;
}
