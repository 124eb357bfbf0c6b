/** What the Kafka scenarios find in their topic. */
import { createHash } from 'node:crypto';
import avro from 'avsc';
import { Registry } from '../runtime/formats/avro/registry.ts';
import { schemaRegistry } from '../test/schema-registry.ts';
import type { Input } from './scenario.ts';
import { changes } from './scenarios/inputs.ts';

/** How events are written, and the params that tell a job so. */
export interface Encoding extends Disposable {
  encode(event: object): Buffer;
  params: Record<string, string>;
}

const FIELDS = {
  key: 'string',
  version: 'long',
  time: 'long',
  op: 'string',
  table: 'string',
  amount: 'int',
  payload: 'string',
};
const SCHEMA = {
  type: 'record',
  name: 'Change',
  fields: Object.entries(FIELDS).map(([name, type]) => ({ name, type })),
};

export async function asJson(): Promise<Encoding> {
  return { encode: (event) => Buffer.from(JSON.stringify(event)), params: {}, [Symbol.dispose]() {} };
}

export async function asAvro(): Promise<Encoding> {
  let close!: () => void;
  const { login } = await schemaRegistry({ after: (closer) => (close = closer) });
  const id = await new Registry(login).register('changes-value', SCHEMA);
  const header = Buffer.alloc(5);
  header.writeInt32BE(id, 1);
  const type = avro.Type.forSchema(SCHEMA as avro.Schema);
  const registry = Object.assign(new URL(login.url), { username: login.username, password: login.password }).href;
  return {
    encode: (event) => Buffer.concat([header, type.toBuffer(event)]),
    params: { registry, schema: JSON.stringify(SCHEMA), schemaId: String(id) },
    [Symbol.dispose]: close,
  };
}

/** With 10,000 random characters each. */
export const largeChanges: Input = {
  name: 'large-changes',
  *events(count) {
    for (const event of changes.events(count)) {
      const payload = createHash('shake128', { outputLength: 7500 }).update(JSON.stringify(event)).digest('base64url');
      yield { ...event, payload };
    }
  },
};
