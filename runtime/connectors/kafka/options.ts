import { z } from 'zod';
import { messageOf } from '../../../api/errors.ts';
import { type Duration, parseDuration } from '../../../api/units.ts';
import { type Format, type FormatOption, resolveFormat } from '../../formats/format.ts';
import { validated } from '../../sdk/validated.ts';

/** Each as PEM text. */
export interface KafkaTls {
  /** The authorities to trust, in place of Node's own. */
  ca?: string;
  /** The client's certificate, for brokers that ask for one. */
  cert?: string;
  key?: string;
}

export interface KafkaSasl {
  mechanism: 'plain' | 'scram-sha-256' | 'scram-sha-512';
  username: string;
  password: string;
}

/** A timestamp is epoch milliseconds, a Date or ISO 8601 text with a zone. */
export type KafkaEnd =
  | 'latest'
  | { timestamp: number | string | Date }
  | { group: string }
  /** By partition, of a single topic. */
  | { offsets: Record<number, number> };

/** With `otherwise`, the group need not have offsets. */
export type KafkaStart = 'earliest' | KafkaEnd | { group: string; otherwise: 'earliest' | 'latest' };

interface ConnectionOptions {
  /** `host:port`, several in an array or separated by commas. */
  brokers: string | readonly string[];
  /** `true` trusts Node's own certificate authorities. */
  tls?: boolean | KafkaTls;
  sasl?: KafkaSasl;
  /** How long a failing request is repeated before the job fails. Default 2 minutes. */
  retryFor?: Duration;
}

export interface KafkaSourceOptions<T, Key = string> extends ConnectionOptions {
  /** An expression takes in every topic that it matches, now or later. */
  topic: string | readonly string[] | RegExp;
  /** Default `'json'`. */
  format?: FormatOption<T>;
  /** Applies only when the job has no checkpoint. Default `'earliest'`. */
  startFrom?: KafkaStart;
  /** Ends the input just before this point, which is fixed when the job first starts. */
  stopAt?: KafkaEnd;
  /** Gets the checkpointed offsets, for lag monitors. Default `weir.<namespace>.<name>.<uid>`; `false` for none. */
  groupId?: string | false;
  /** The tag of a side output that gets each message that cannot be read, which otherwise stops the job. */
  deadLetter?: string;
  /** How often to look for new partitions. Default 30 seconds. */
  discoverEvery?: Duration;
  /** Gives whole Kafka records, tombstones included, in place of their values. */
  metadata?: boolean;
  /** Like `metadata`, and as a changelog: a tombstone is a `-D`, and any other record a `+U`. */
  upsert?: boolean;
  /** With `metadata` or `upsert`. Default UTF-8 text. */
  keyFormat?: FormatOption<Key>;
}

export interface KafkaRecord<T, Key = string> {
  topic: string;
  partition: number;
  offset: number;
  /** Epoch milliseconds. */
  timestamp: number;
  key: Key | null;
  /** Null in a tombstone. */
  value: T | null;
  /** Of headers with the same name, the last. */
  headers: Record<string, Buffer | null>;
}

export interface KafkaSinkOptions<T, Value = T> extends ConnectionOptions {
  topic: string;
  /** Default `'json'`. */
  format?: FormatOption<Value>;
  /** Without `keyFormat`: bytes, or text, a number or a boolean, which are written as UTF-8 text. */
  key?: (record: T) => unknown;
  keyFormat?: FormatOption<unknown>;
  /** Leaves out `-U` rows, so that an update is one record and not a tombstone first. No update may change the key. */
  upsert?: boolean;
  /** `'fixed'` gives each worker one partition, which keeps its records in order. By default the key decides. */
  partitioner?: 'default' | 'fixed';
  /** What `format` encodes, by default the record. Null writes a tombstone. */
  value?: (record: T) => Value | null;
  headers?: (record: T) => Record<string, string | Uint8Array | null> | undefined;
  /** Epoch milliseconds. By default the record's event time, or else the time of writing. */
  timestamp?: (record: T) => number;
  /** Default `'none'`. */
  compression?: 'none' | 'gzip' | 'snappy' | 'lz4' | 'zstd';
  /** Default 15 minutes or four checkpoint intervals, whichever is longer, lowered to what the brokers allow. */
  transactionTimeout?: Duration;
}

/** Turns what a parser throws into an issue of the option. */
function parsedBy<Input, Output>(parse: (input: Input) => Output): z.ZodType<Output> {
  return z
    .unknown()
    .optional()
    .transform((input, context) => {
      try {
        return parse(input as Input);
      } catch (error) {
        context.addIssue(messageOf(error));
        return z.NEVER;
      }
    });
}

function messageFormat(given?: FormatOption<unknown>): Format<unknown> {
  const resolved = resolveFormat(given);
  if (resolved.header) throw new TypeError('a message has no header row: write csv({ header: false, columns: [...] })');
  return resolved;
}

const text = z.string().min(1);
const duration = parsedBy(parseDuration).pipe(z.int().positive().max(0x7fffffff));
const format = parsedBy(messageFormat);
const keyFormat = parsedBy((given?: FormatOption<unknown>) => (given === undefined ? undefined : messageFormat(given)));
const topic = z.string().regex(/^[\w.-]{1,249}$/, 'a topic name is 1 to 249 letters, digits, ".", "_" and "-"');
const pem = z.string().includes('-----BEGIN ', 'expected PEM text, not the name of a file').optional();

function callback<Callback>(): z.ZodOptional<z.ZodType<Callback>> {
  return z.custom<Callback>((value) => typeof value === 'function', 'expected a function').optional();
}

const broker = z
  .string()
  .trim()
  .transform((address) => {
    const [, name, ipv6, port] = /^(?:([\w.-]+)|\[([\da-f:.]+)\]):(\d+)$/i.exec(address) ?? [];
    return { host: name ?? ipv6 ?? '', port: Number(port) };
  })
  .refine(({ port }) => port > 0 && port < 65536, 'expected host:port');

const connection = z.strictObject({
  brokers: z.preprocess((value) => (typeof value === 'string' ? value.split(',') : value), z.array(broker).min(1)),
  tls: z.preprocess(
    (value) => (value === true ? {} : value === false ? undefined : value),
    z
      .strictObject({ ca: pem, cert: pem, key: pem })
      .refine(({ cert, key }) => !cert === !key, 'cert and key go together')
      .optional(),
  ),
  sasl: z
    .strictObject({
      mechanism: z
        .string()
        .toUpperCase()
        .pipe(z.enum(['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512'], 'expected plain, scram-sha-256 or scram-sha-512')),
      username: text,
      password: text,
    })
    .optional(),
  retryFor: duration.default(120_000),
});

const instant = z
  .union([z.int().nonnegative(), z.date(), z.iso.datetime({ offset: true })])
  .transform((time) => new Date(time).getTime());

const atTime = z.strictObject({ timestamp: instant });
const atOffsets = z.strictObject({ offsets: z.record(z.string().regex(/^\d+$/), z.int().nonnegative()) });
const ends = z.enum(['earliest', 'latest']);
const POINTS = "'latest', { group }, { offsets } or { timestamp } as epoch milliseconds or ISO 8601 with a zone";

const source = connection
  .extend({
    topic: z.preprocess(
      (value) => (typeof value === 'string' ? [value] : value),
      z.union([z.array(topic).min(1), z.instanceof(RegExp)], 'expected a name, several names or a regular expression'),
    ),
    format,
    startFrom: z
      .union(
        [ends, atTime, atOffsets, z.strictObject({ group: text, otherwise: ends.optional() })],
        `expected 'earliest', ${POINTS}`,
      )
      .default('earliest'),
    stopAt: z
      .union([z.literal('latest'), atTime, atOffsets, z.strictObject({ group: text })], `expected ${POINTS}`)
      .optional(),
    groupId: z.union([text, z.literal(false)], 'expected a name or false').optional(),
    deadLetter: text.optional(),
    discoverEvery: duration.default(30_000),
    metadata: z.boolean().default(false),
    upsert: z.boolean().default(false),
    keyFormat,
  })
  .refine((given) => given.metadata || given.upsert || !given.keyFormat, {
    path: ['keyFormat'],
    error: 'needs metadata: true',
  })
  .refine((given) => !(given.upsert && given.format.changelog), {
    path: ['upsert'],
    error: 'cannot go with a changelog format',
  })
  .refine(
    (given) =>
      (Array.isArray(given.topic) && given.topic.length === 1) ||
      ![given.startFrom, given.stopAt].some((point) => 'offsets' in Object(point)),
    { path: ['topic'], error: 'must be a single one where offsets are given' },
  );

const sink = connection
  .extend({
    topic,
    format,
    key: callback<KafkaSinkOptions<unknown>['key']>(),
    keyFormat,
    upsert: z.boolean().default(false),
    partitioner: z.enum(['default', 'fixed']).default('default'),
    value: callback<KafkaSinkOptions<unknown>['value']>(),
    headers: callback<KafkaSinkOptions<unknown>['headers']>(),
    timestamp: callback<KafkaSinkOptions<unknown>['timestamp']>(),
    compression: z.enum(['none', 'gzip', 'snappy', 'lz4', 'zstd']).default('none'),
    transactionTimeout: z.optional(duration),
  })
  .refine((given) => given.key || !(given.upsert || given.keyFormat), {
    path: ['key'],
    error: 'is needed by upsert and by keyFormat',
  })
  .refine((given) => !(given.upsert && given.format.changelog), {
    path: ['upsert'],
    error: 'cannot go with a changelog format',
  });

export type ConnectionSettings = z.output<typeof connection> & {
  /** Takes the place of `tls` where that comes from files, which only the running job can read. */
  tlsFiles?(): KafkaTls;
};
export type SourceSettings = z.output<typeof source>;
export type SinkSettings = z.output<typeof sink>;

export function sourceSettings(options: KafkaSourceOptions<unknown, unknown>): SourceSettings {
  return validated('kafka.source', source, options);
}

export function sinkSettings(options: KafkaSinkOptions<unknown>): SinkSettings {
  return validated('kafka.sink', sink, options);
}
