import type { Type } from 'avsc';
import { z } from 'zod';
import { messageOf } from '../../../api/errors.ts';
import { validated } from '../../sdk/validated.ts';
import type { Format } from '../format.ts';
import { NotReady } from '../not-ready.ts';
import { Registry, type RegistryOptions, UnusableSchema } from './registry.ts';

export interface AvroOptions extends RegistryOptions {
  /** An Avro schema. Writing needs one. In reading, records are resolved to it, whichever schema wrote them. */
  schema?: object;
  /** Where a sink registers its schema. The default is `<topic>-value`, or `<topic>-key` for a key. */
  subject?: string;
}

/** Between the values that the Avro library takes and gives, and a job's records. */
export interface AvroMapping<T> {
  /** For values of the last schema, which may name those before it. */
  reader(schemas: readonly unknown[]): (value: unknown) => T;
  /** The schema to write, and how to make a value of it. */
  writer(): { schema: unknown; convert(record: T): unknown };
}

const optionsSchema = z.strictObject({
  url: z.url({ protocol: /^https?$/, error: 'expected one http:// or https:// address' }),
  username: z.string().optional(),
  password: z.string().optional(),
  token: z
    .string()
    .regex(/^[!-~]+$/, 'expected text without spaces or line breaks')
    .optional(),
  schema: z.custom<object>((value) => typeof value === 'object' && value !== null, 'expected an object').optional(),
  subject: z.string().min(1).optional(),
});

/** A zero, and the schema's id in four bytes. */
const HEADER_BYTES = 5;
/** A registry may yet learn of a schema that it lacked. */
const REFUSED_FOR_MS = 1000;
const SLAB_BYTES = 128 << 10;

async function typeOf(schemas: readonly unknown[]): Promise<Type> {
  return (await import('./avro-type.ts')).avroType(schemas);
}

function resolverOf(type: Type, written: Type): ReturnType<Type['createResolver']> {
  try {
    return type.createResolver(written);
  } catch (cause) {
    throw new UnusableSchema(`its schema does not resolve to the job's: ${messageOf(cause)}`, { cause });
  }
}

/** Gives the end of the value, or minus the number of bytes that `target` lacks. */
function encodeAt(type: Type, value: unknown, target: Buffer, start: number): number {
  try {
    return type.encode(value, target, start);
  } catch (error) {
    // Checking again is slower, but names the field.
    type.isValid(value, {
      errorHook(path, _value, expected) {
        throw new TypeError(
          `${path.length > 0 ? `the field ${path.join('.')}` : 'the record'} does not fit the Avro type ${expected}`,
        );
      },
    });
    throw error;
  }
}

/** Writes messages one after another into slabs, which spares each an allocation and a copy. */
function encoderOf(type: Type, id: number): (value: unknown) => Buffer {
  let slab = Buffer.allocUnsafeSlow(SLAB_BYTES);
  let used = 0;
  return (value) => {
    let end = encodeAt(type, value, slab, used + HEADER_BYTES);
    if (end < 0) {
      slab = Buffer.allocUnsafeSlow(Math.max(SLAB_BYTES, slab.length - used - end));
      used = 0;
      end = encodeAt(type, value, slab, HEADER_BYTES);
    }
    slab[used] = 0;
    slab.writeInt32BE(id, used + 1);
    const message = slab.subarray(used, end);
    used = end;
    return message;
  };
}

export function confluentFormat<T>(options: AvroOptions, mapping: AvroMapping<T>): Format<T> {
  validated('avro-confluent', optionsSchema, options);
  const registry = new Registry(options);
  const readers = new Map<number, ((message: Buffer) => T) | Promise<unknown>>();
  let encode: Format<T>['encode'] | undefined;

  async function loadReader(id: number): Promise<void> {
    const written = await registry.schemas(id);
    const schemas = options.schema ? [options.schema] : written;
    const type = await typeOf(schemas);
    const resolver = options.schema && resolverOf(type, await typeOf(written));
    const convert = mapping.reader(schemas);
    readers.set(id, (message) => {
      const { value, offset } = type.decode(message, HEADER_BYTES, resolver);
      if (offset === message.length) return convert(value);
      throw new SyntaxError(`it is ${offset < 0 ? 'shorter' : 'longer'} than schema ${id} calls for`);
    });
  }

  /** Makes its messages unreadable records, which can be skipped or go to the dead letters. */
  function refuse(id: number, error: unknown): void {
    if (!(error instanceof UnusableSchema)) throw error;
    let askAgainAt: number | undefined;
    readers.set(id, () => {
      askAgainAt ??= performance.now() + REFUSED_FOR_MS;
      if (performance.now() >= askAgainAt) readers.delete(id);
      throw error;
    });
  }

  function beginLoading(id: number): Promise<void> {
    const loading = loadReader(id).catch((error: unknown) => refuse(id, error));
    readers.set(id, loading);
    return loading;
  }

  return {
    name: 'avro-confluent',
    binary: true,
    decode(bytes) {
      if (bytes.length < HEADER_BYTES || bytes[0] !== 0) {
        throw new SyntaxError("it does not begin with a schema's id, as Avro from a Confluent serializer does");
      }
      const id = bytes.readInt32BE(1);
      const reader = readers.get(id) ?? beginLoading(id);
      if (reader instanceof Promise)
        throw new NotReady(reader.finally(() => readers.get(id) === reader && readers.delete(id)));
      return reader(bytes);
    },
    async prepareToEncode(subject) {
      const { schema, convert } = mapping.writer();
      const type = await typeOf([schema]);
      const encoder = encoderOf(type, await registry.register(options.subject ?? subject, schema));
      encode = (record) => encoder(convert(record));
    },
    encode: (record, kind) => encode!(record, kind),
  };
}

/** Avro in Kafka messages, with the schemas in a Confluent schema registry. */
export function avroConfluent<T = unknown>(options: AvroOptions): Format<T> {
  return confluentFormat(options, {
    reader: () => (value) => value as T,
    writer() {
      if (!options.schema) throw new TypeError('avroConfluent needs a schema to write');
      return { schema: options.schema, convert: (record) => record };
    },
  });
}
