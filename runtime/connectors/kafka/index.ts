import type { Sink, Source } from '../../sdk/connector.ts';
import { kafkaSink, kafkaSource } from './connector.ts';
import { decoderFor } from './decoder.ts';
import {
  type KafkaRecord,
  type KafkaSinkOptions,
  type KafkaSourceOptions,
  sinkSettings,
  sourceSettings,
} from './options.ts';
import type { KafkaPosition } from './position.ts';
import type { PreparedTransaction } from './transaction.ts';

export type {
  KafkaEnd,
  KafkaRecord,
  KafkaSasl,
  KafkaSinkOptions,
  KafkaSourceOptions,
  KafkaStart,
  KafkaTls,
} from './options.ts';

/** Reads the committed records of a topic. With `metadata` or `upsert` each comes as a {@link KafkaRecord}. */
function source<T, Key = string>(
  options: KafkaSourceOptions<T, Key> & ({ metadata: true } | { upsert: true }),
): Source<KafkaRecord<T, Key>, KafkaPosition>;
function source<T>(options: KafkaSourceOptions<T> & { metadata?: false; upsert?: false }): Source<T, KafkaPosition>;
function source(options: KafkaSourceOptions<unknown, unknown>): Source<unknown, KafkaPosition> {
  const settings = sourceSettings(options);
  return kafkaSource(settings, decoderFor(settings));
}

/** Writes to a topic in transactions that commit with the job's checkpoints. */
function sink<T, Value = T>(options: KafkaSinkOptions<T, Value>): Sink<T, PreparedTransaction> {
  return kafkaSink(sinkSettings(options as KafkaSinkOptions<unknown, unknown>));
}

export const kafka = { source, sink };
