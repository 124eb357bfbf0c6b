import { kafka } from '../../runtime/connectors/kafka/index.ts';
import { broker } from './broker.ts';
import { sinkContext, writing } from './job.ts';

export function writer<T>(topic: string, options = {}, overrides = {}) {
  return writing(
    kafka.sink<T>({ brokers: broker.brokers, topic, ...options }),
    sinkContext(broker.directory, topic, overrides),
  );
}
