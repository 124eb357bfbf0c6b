import type { Sink, Source } from '../../sdk/connector.ts';
import {
  type KafkaRecord,
  type KafkaSinkOptions,
  type KafkaSourceOptions,
  sinkSettings,
  sourceSettings,
} from './options.ts';
import type { PreparedTransaction } from './transaction.ts';

export type { KafkaRecord, KafkaSasl, KafkaSinkOptions, KafkaSourceOptions, KafkaStart, KafkaTls } from './options.ts';

// The modules that talk to Kafka are imported on first use, since the client is slow to load and large.

/** Reads the committed records of a topic. With `metadata: true` each comes as a {@link KafkaRecord}. */
function source<T, Key = string>(
  options: KafkaSourceOptions<T, Key> & { metadata: true },
): Source<KafkaRecord<T, Key>, number>;
function source<T>(options: KafkaSourceOptions<T> & { metadata?: false }): Source<T, number>;
function source(options: KafkaSourceOptions<unknown, unknown>): Source<unknown, number> {
  const settings = sourceSettings(options);
  return {
    kind: 'kafka',
    check: async () => (await import('./check.ts')).checkTopics(settings, settings.topic, { createTopics: false }),
    open: async (context) => (await import('./source-reader.ts')).openReader(settings, context),
  };
}

/** Writes to a topic in transactions that commit with the job's checkpoints. */
function sink<T, Value = T>(options: KafkaSinkOptions<T, Value>): Sink<T, PreparedTransaction> {
  const settings = sinkSettings(options as KafkaSinkOptions<unknown, unknown>);
  return {
    kind: 'kafka',
    check: async () => (await import('./check.ts')).checkTopics(settings, [settings.topic], { createTopics: true }),
    recover: async (recovery) => (await import('./recovery.ts')).recover(settings, recovery),
    open: async (context) => (await import('./sink-writer.ts')).openWriter(settings, context),
  };
}

export const kafka = { source, sink };
