/** The field names of plain objects, cached so that encoding copies them and decoding builds objects in one step. */
import { type ByteReader, type ByteSource, type ByteWriter, equalBytes, hashBytes, viewOf } from './bytes.ts';

type Construct = (read: (input: ByteReader, depth: number) => unknown, input: ByteReader, depth: number) => object;
type WriteMembers = (
  write: (out: ByteWriter, value: unknown, depth: number) => void,
  out: ByteWriter,
  object: object,
  depth: number,
) => void;

/** Objects used as dictionaries have endless shapes, so the caches start again when they are full. */
const MOST_SHAPES = 2048;
const MOST_CACHED_FIELDS = 128;
const MOST_SHAPES_PER_FIRST_FIELD = 8;
/** Compiling costs as much as several hundred generic reads. */
const USES_BEFORE_COMPILING = 200;

export class Shape implements ByteSource {
  readonly fields: readonly string[];
  /** The names as a JSON array. */
  readonly bytes: Buffer;
  readonly view: DataView;
  construct: Construct;
  writeMembers: WriteMembers;

  constructor(fields: readonly string[]) {
    this.fields = fields;
    this.bytes = Buffer.from(JSON.stringify(fields));
    this.view = viewOf(this.bytes);
    let uses = 0;
    this.construct = (read, input, depth) => {
      if (++uses === USES_BEFORE_COMPILING) this.construct = compileConstruct(fields);
      return Object.fromEntries(fields.map((field) => [field, read(input, depth)]));
    };
    let writes = 0;
    this.writeMembers = (write, out, object, depth) => {
      if (++writes === USES_BEFORE_COMPILING) this.writeMembers = compileWrite(fields);
      for (const field of fields) write(out, (object as Record<string, unknown>)[field], depth);
    };
  }
}

function compileWrite(fields: readonly string[]): WriteMembers {
  const members = fields.map((field) => `write(out, object[${JSON.stringify(field)}], depth);`);
  return new Function('write', 'out', 'object', 'depth', members.join('')) as WriteMembers;
}

function compileConstruct(fields: readonly string[]): Construct {
  // Names enter the code only as string literals. In a literal, only a computed "__proto__" makes an own field.
  const name = (field: string): string => (field === '__proto__' ? '["__proto__"]' : JSON.stringify(field));
  const members = fields.map((field) => `${name(field)}: read(input, depth)`);
  return new Function('read', 'input', 'depth', `return { ${members.join(', ')} };`) as Construct;
}

const byFirstField = new Map<string | undefined, Shape[]>();
const byHash = new Map<number, Shape>();

let lastWritten = new Shape([]);

export function shapeOf(object: object): Shape {
  if (!hasShape(object, lastWritten)) lastWritten = findShape(object);
  return lastWritten;
}

/** Unlike `Object.keys`, it allocates nothing. */
function hasShape(object: object, { fields }: Shape): boolean {
  let count = 0;
  for (const field in object) if (field !== fields[count++]) return false;
  return count === fields.length;
}

function findShape(object: object): Shape {
  const fields = Object.keys(object);
  let candidates = byFirstField.get(fields[0]);
  if (candidates === undefined) {
    if (byFirstField.size >= MOST_SHAPES) byFirstField.clear();
    candidates = [];
    byFirstField.set(fields[0], candidates);
  }
  for (const candidate of candidates) if (sameFields(candidate.fields, fields)) return candidate;
  const shape = new Shape(fields);
  if (fields.length <= MOST_CACHED_FIELDS && candidates.push(shape) > MOST_SHAPES_PER_FIRST_FIELD) candidates.shift();
  return shape;
}

function sameFields(a: readonly string[], b: readonly string[]): boolean {
  if (a.length !== b.length) return false;
  for (let i = 1; i < a.length; i++) if (a[i] !== b[i]) return false;
  return true;
}

let lastRead = new Shape([]);

export function readShape(input: ByteReader): Shape {
  const length = input.varint();
  const start = input.skip(length);
  if (isEncodedAt(lastRead, input, start, length)) return lastRead;
  const hash = hashBytes(input.view, start, length);
  let shape = byHash.get(hash);
  if (shape === undefined || !isEncodedAt(shape, input, start, length)) {
    shape = new Shape(parseFields(input.bytes.toString('utf8', start, start + length)));
    if (byHash.size >= MOST_SHAPES) byHash.clear();
    if (shape.fields.length <= MOST_CACHED_FIELDS) byHash.set(hash, shape);
  }
  lastRead = shape;
  return shape;
}

function parseFields(text: string): string[] {
  try {
    return (JSON.parse(text) as unknown[]).map(String);
  } catch {
    // The parser's own message would quote the data.
    throw new RangeError('the encoded object has unreadable field names');
  }
}

function isEncodedAt(shape: Shape, input: ByteReader, start: number, length: number): boolean {
  return shape.bytes.length === length && equalBytes(shape.view, 0, input.view, start, length);
}
