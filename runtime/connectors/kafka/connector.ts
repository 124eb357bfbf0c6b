import type { Sink, Source } from '../../sdk/connector.ts';
import type { SinkSettings, SourceSettings } from './options.ts';
import type { Decode } from './partition-buffer.ts';
import type { KafkaPosition } from './position.ts';
import type { PreparedTransaction } from './transaction.ts';

// The modules that talk to Kafka are imported on first use, since the client is slow to load and large.

export function kafkaSource<T>(settings: SourceSettings, decode: Decode): Source<T, KafkaPosition> {
  const topics = settings.topic instanceof RegExp ? [] : settings.topic;
  const source: Source<unknown, KafkaPosition> = {
    kind: 'kafka',
    deadLetter: settings.deadLetter,
    bounded: settings.stopAt !== undefined,
    check: async () => (await import('./check.ts')).checkTopics(settings, topics, { createTopics: false }),
    open: async (context) => (await import('./source-reader.ts')).openReader(settings, decode, context),
  };
  return source as Source<T, KafkaPosition>;
}

export function kafkaSink(settings: SinkSettings): Sink<unknown, PreparedTransaction> {
  const { topic, format, keyFormat } = settings;
  const prepareFormats = (): Promise<unknown> =>
    Promise.all([format.prepareToEncode?.(`${topic}-value`), keyFormat?.prepareToEncode?.(`${topic}-key`)]);
  return {
    kind: 'kafka',
    async check() {
      await (await import('./check.ts')).checkTopics(settings, [topic], { createTopics: true });
      await prepareFormats();
    },
    recover: async (recovery) => (await import('./recovery.ts')).recover(settings, recovery),
    async open(context) {
      await prepareFormats();
      return (await import('./sink-writer.ts')).openWriter(settings, context);
    },
  };
}
