// Commits one transaction, prepares two, leaves a fourth open, and is killed.
import { kafka } from '../../runtime/connectors/kafka/index.ts';
import { prepare, publish, range, sinkContext } from './job.ts';

const [brokers, topic, directory] = process.argv.slice(2) as [string, string, string];
const sink = kafka.sink<number>({ brokers, topic, key: (n) => n });
const writer = await sink.open(sinkContext(directory, topic));
await publish(writer, range(0, 100));
const checkpoint = [await prepare(writer, range(100, 200)), await prepare(writer, range(200, 300))];
await prepare(writer, range(300, 400));
process.send!(checkpoint);
