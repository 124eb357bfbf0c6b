import avro from 'avsc';

/** The library's position in a buffer. */
interface Tap {
  pos: number;
  readLong(): number;
  writeLong(value: number): void;
}

interface Long {
  _read(tap: Tap): number | bigint;
  _write(tap: Tap, value: unknown): void;
}

/** The library's own refuses what a number cannot hold exactly. */
const EXACT_LONG = avro.types.LongType.__with({
  fromBuffer(bytes: Buffer): number | bigint {
    const value = bytes.readInt32LE(4) * 2 ** 32 + bytes.readUInt32LE(0);
    return Number.isSafeInteger(value) ? value : bytes.readBigInt64LE();
  },
  toBuffer(value: number | bigint): Buffer {
    const bytes = Buffer.allocUnsafe(8);
    bytes.writeBigInt64LE(BigInt(value));
    return bytes;
  },
  fromJSON: Number,
  toJSON: Number,
  isValid: (value: unknown) =>
    typeof value === 'bigint' ? BigInt.asIntN(64, value) === value : Number.isSafeInteger(value),
  compare: (a: number | bigint, b: number | bigint) => Number(a > b) - Number(a < b),
}) as unknown as Long;

/** Below this, the library's arithmetic on twice the value is exact. */
const QUICK_LIMIT = 2 ** 52;

/** Spares most values the buffer and the bigint that an exact long goes through. */
const QUICK_LONG: Long = {
  _read(tap) {
    const start = tap.pos;
    const value = tap.readLong();
    if (Math.abs(value) < QUICK_LIMIT) return value;
    tap.pos = start;
    return EXACT_LONG._read(tap);
  },
  _write(tap, value) {
    if (Number.isInteger(value) && Math.abs(value as number) < QUICK_LIMIT) tap.writeLong(value as number);
    else EXACT_LONG._write(tap, value);
  },
};
const LONG: avro.Type = Object.setPrototypeOf(QUICK_LONG, EXACT_LONG);

type Constructor = { prototype: object } | null;

/** What the library's types have, each kind some of it. */
interface Composite {
  recordConstructor?: Constructor;
  _branchConstructor?: Constructor;
  fields?: { type: Composite }[];
  types?: Composite[];
  itemsType?: Composite;
  valuesType?: Composite;
}

/** Records and the branches of unions would be instances of classes, and state holds only plain data. */
function makePlain(root: Composite): void {
  const reached = new Set([root]);
  for (const { recordConstructor, _branchConstructor, fields = [], types = [], itemsType, valuesType } of reached) {
    for (const maker of [recordConstructor, _branchConstructor]) if (maker) maker.prototype = Object.prototype;
    for (const part of [...fields.map(({ type }) => type), ...types, itemsType, valuesType])
      if (part) reached.add(part);
  }
}

/** The type of the last schema, which may name those before it. It reads plain data. */
export function avroType(schemas: readonly unknown[]): avro.Type {
  const options = {
    registry: {},
    // The hook also catches a long that has a logical type.
    typeHook: (schema: unknown) =>
      schema === 'long' || (schema as { type?: unknown }).type === 'long' ? LONG : undefined,
  };
  const type = schemas.map((schema) => avro.Type.forSchema(schema as avro.Schema, options)).at(-1)!;
  makePlain(type as Composite);
  return type;
}
