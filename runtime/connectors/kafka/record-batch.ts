import {
  compressionsAlgorithmsByBitmask,
  crc32c,
  IS_COMPRESSED,
  IS_CONTROL,
  IS_TRANSACTIONAL,
  Reader,
} from '@platformatic/kafka';

/** Where the fields of a batch's header begin, in Kafka's record format 2. */
export const FIELD = {
  baseOffset: 0,
  length: 8,
  leaderEpoch: 12,
  magic: 16,
  crc: 17,
  attributes: 21,
  lastOffsetDelta: 23,
  baseTimestamp: 27,
  maxTimestamp: 35,
  producerId: 43,
  producerEpoch: 51,
  baseSequence: 53,
  count: 57,
} as const;
export const HEADER_BYTES = 61;
/** The bytes before those that a batch's length counts. */
export const PREFIX_BYTES = 12;
const LOG_APPEND_TIME = 1 << 3;

export interface Producer {
  readonly producerId: bigint;
  readonly producerEpoch: number;
}

/** The size of the batch that begins at `start`. */
export function batchSize(bytes: Buffer, start: number): number {
  return PREFIX_BYTES + Math.max(0, bytes.readInt32BE(start + FIELD.length));
}

/**
 * A view of one encoded batch. The client's codec is not used for records, since it checks no checksum, decodes a
 * whole response at once, and allocates many objects for each record.
 */
export class RecordBatch {
  readonly bytes: Buffer;

  constructor(bytes: Buffer) {
    this.bytes = bytes;
  }

  /** Says why the batch cannot be read, if so. Of such a batch only `baseOffset` means anything. */
  get fault(): string | undefined {
    const magic = this.bytes[FIELD.magic];
    if (magic === 0 || magic === 1) return 'is in a message format from before Kafka 0.11';
    const intact =
      magic === 2 && this.bytes.length >= HEADER_BYTES && this.#crc() === this.bytes.readUInt32BE(FIELD.crc);
    return intact ? undefined : 'fails its checksum';
  }

  get baseOffset(): number {
    return this.#int64(FIELD.baseOffset);
  }

  /** Compaction may have removed any of the records before it. */
  get nextOffset(): number {
    return this.baseOffset + this.bytes.readInt32BE(FIELD.lastOffsetDelta) + 1;
  }

  get leaderEpoch(): number {
    return this.bytes.readInt32BE(FIELD.leaderEpoch);
  }

  get count(): number {
    return this.bytes.readInt32BE(FIELD.count);
  }

  get baseTimestamp(): number {
    return this.#int64(FIELD.baseTimestamp);
  }

  /** The timestamp of all its records, on topics where the broker sets it. */
  get appendTime(): number | undefined {
    return this.#attributes & LOG_APPEND_TIME ? this.#int64(FIELD.maxTimestamp) : undefined;
  }

  get producerId(): bigint {
    return this.bytes.readBigInt64BE(FIELD.producerId);
  }

  get producerEpoch(): number {
    return this.bytes.readInt16BE(FIELD.producerEpoch);
  }

  get isTransactional(): boolean {
    return (this.#attributes & IS_TRANSACTIONAL) !== 0;
  }

  get isControl(): boolean {
    return (this.#attributes & IS_CONTROL) !== 0;
  }

  /** The encoded records, decompressed. */
  body(): Buffer {
    const codec = this.#attributes & IS_COMPRESSED;
    const algorithm = compressionsAlgorithmsByBitmask[codec];
    if (!algorithm) throw new Error(`unknown compression ${codec}`);
    return algorithm.decompressSync(this.bytes.subarray(HEADER_BYTES));
  }

  /** Makes the batch one of this producer's, and sets its checksum. */
  stamp({ producerId, producerEpoch }: Producer, sequence: number): void {
    this.bytes.writeBigInt64BE(producerId, FIELD.producerId);
    this.bytes.writeInt16BE(producerEpoch, FIELD.producerEpoch);
    this.bytes.writeInt32BE(sequence, FIELD.baseSequence);
    this.bytes.writeUInt32BE(this.#crc(), FIELD.crc);
  }

  get #attributes(): number {
    return this.bytes.readInt16BE(FIELD.attributes);
  }

  #crc(): number {
    // The client would copy a plain Buffer first.
    return crc32c(Reader.from(this.bytes.subarray(FIELD.attributes)).buffer);
  }

  #int64(at: number): number {
    return this.bytes.readInt32BE(at) * 2 ** 32 + this.bytes.readUInt32BE(at + 4);
  }
}

/** The whole batches in a fetch response, whose last may be cut short. Throws for a damaged one, naming `where`. */
export function* batchesIn(bytes: Buffer, where: string): Generator<RecordBatch> {
  for (let start = 0; start + PREFIX_BYTES <= bytes.length; ) {
    const end = start + batchSize(bytes, start);
    if (end > bytes.length) return;
    const batch = new RecordBatch(bytes.subarray(start, end));
    const { fault } = batch;
    if (fault) throw new Error(`The batch at ${where} offset ${batch.baseOffset} ${fault}`);
    yield batch;
    start = end;
  }
}
