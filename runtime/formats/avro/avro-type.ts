import avro from 'avsc';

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
});

/** The type of the last schema, which may name those before it. */
export function avroType(schemas: readonly unknown[]): avro.Type {
  const options = {
    registry: {},
    // The hook also catches a long that has a logical type.
    typeHook: (schema: unknown) =>
      schema === 'long' || (schema as { type?: unknown }).type === 'long' ? EXACT_LONG : undefined,
  };
  return schemas.map((schema) => avro.Type.forSchema(schema as avro.Schema, options)).at(-1)!;
}
