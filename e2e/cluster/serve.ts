/** Runs Kafka, with sample orders, and MinIO until it is killed. It tells its parent where they are. */
import { join } from 'node:path';
import { startKafka } from '../services/kafka.ts';
import { startMinio } from '../services/minio.ts';
import { connectProducer, createTopics, EXAMPLE_TOPICS, sendOrders } from './orders.ts';
import { BUCKET, SAMPLE_ORDERS, type Services } from './services.ts';

const [host, folder] = process.argv.slice(2) as [string, string];
const [{ brokers }, minio] = await Promise.all([
  startKafka({ host, directory: join(folder, 'kafka') }),
  startMinio({ host, directory: join(folder, 'minio') }),
]);
await minio.createBucket(BUCKET);
await createTopics(brokers, EXAMPLE_TOPICS);
const producer = await connectProducer(brokers);
await sendOrders(producer, EXAMPLE_TOPICS.orders, 0, SAMPLE_ORDERS);
await producer.disconnect();
process.send!({ brokers, minio } satisfies Services);
