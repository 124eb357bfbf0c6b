/// <reference types="node" preserve="true" />
export type { Duration } from '../../api/units.ts';
export type { Key, KeyPart } from '../codec/key-codec.ts';
export { blackhole } from '../connectors/blackhole.ts';
export { type DatagenOptions, datagen } from '../connectors/datagen.ts';
export * from '../connectors/files/index.ts';
export * from '../connectors/kafka/index.ts';
export * from '../connectors/postgres/index.ts';
export { print } from '../connectors/print.ts';
export { type AvroOptions, avroConfluent } from '../formats/avro/confluent.ts';
export { type CsvOptions, csv } from '../formats/csv.ts';
export type { Format, FormatOption } from '../formats/format.ts';
export { type DeadLetter, Unreadable } from '../formats/unreadable.ts';
export type * from './connector.ts';
export type { EventTimeOptions } from './event-time.ts';
export { defineJob, type Job, type JobDefinition } from './job.ts';
export type * from './join-options.ts';
export type { LookupOptions } from './lookup.ts';
export type * from './process.ts';
export type * from './state.ts';
export type {
  BroadcastStream,
  ConnectedStreams,
  KeyedStream,
  KeyedWithBroadcast,
  Stream,
  WithBroadcast,
} from './stream.ts';
export type { WindowAlignment, WindowedStream, WindowOptions, WindowResult, Windows } from './windows.ts';
export { session, sliding, tumbling } from './windows.ts';
