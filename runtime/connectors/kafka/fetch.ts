import { createAPI, FetchIsolationLevels, fetchV11, type Reader } from '@platformatic/kafka';
import { addressOf, byTopic, type Cluster, nameOf, type TopicPartition } from './cluster.ts';
import { type KafkaError, refusal } from './errors.ts';

export interface AbortedTransaction {
  readonly producerId: bigint;
  readonly firstOffset: number;
}

export interface Fetched extends TopicPartition {
  readonly error: KafkaError | undefined;
  readonly highWatermark: number;
  /** Where the first open transaction begins, and committed reading ends. */
  readonly stableEnd: number;
  readonly aborted: readonly AbortedTransaction[];
  /** Encoded batches. */
  readonly bytes: Buffer;
}

interface Wanted {
  readonly offset: number;
  /** The first partition that has data gets a whole batch, however large. The others get only those that fit. */
  readonly maxBytes: number;
}

export interface FetchRequest {
  /** All led by one broker. */
  readonly partitions: readonly (TopicPartition & Wanted)[];
  readonly isolation: 'READ_COMMITTED' | 'READ_UNCOMMITTED';
  readonly maxWaitMs: number;
}

const MAX_RESPONSE_BYTES = 8 << 20;

interface Response {
  readonly throttleTimeMs: number;
  readonly errorCode: number;
  readonly answers: (Omit<Fetched, 'error'> & { errorCode: number })[];
}

/** Unlike the client's parser, leaves the records encoded, and keeps one partition's error from failing the others. */
function parseResponse(_correlationId: number, _key: number, _version: number, reader: Reader): Response {
  const list = <Entry>(entry: () => Entry): Entry[] => reader.readArray(entry, false, false);
  const offset = (): number => Number(reader.readInt64());
  const throttleTimeMs = reader.readInt32();
  const errorCode = reader.readInt16();
  reader.skip(4); // The session.
  const answers = list(() => {
    const topic = reader.readString(false);
    return list(() => {
      const partition = reader.readInt32();
      const head = { errorCode: reader.readInt16(), highWatermark: offset(), stableEnd: offset() };
      reader.skip(8); // The start of the log.
      const aborted = list(() => ({ producerId: reader.readInt64(), firstOffset: offset() }));
      const size = reader.skip(4).peekInt32(); // After the preferred replica.
      const bytes = size > 0 ? reader.readBytes(false) : Buffer.alloc(0);
      if (size <= 0) reader.skip(4);
      return { topic, partition, ...head, aborted, bytes };
    });
  });
  return { throttleTimeMs, errorCode, answers: answers.flat() };
}

const api = createAPI<fetchV11.FetchRequest, Response>(1, 11, fetchV11.createRequest, parseResponse, false, false);

/** One attempt, without a fetch session. */
export async function fetchFromLeader(cluster: Cluster, request: FetchRequest): Promise<Fetched[]> {
  const broker = cluster.leaderBroker(request.partitions[0]!);
  const topics = byTopic(request.partitions, (wanted) => ({
    partition: wanted.partition,
    currentLeaderEpoch: cluster.leader(wanted).epoch,
    fetchOffset: BigInt(wanted.offset),
    lastFetchedEpoch: -1,
    partitionMaxBytes: wanted.maxBytes,
  })).map(({ name, partitions }) => ({ topicId: name, partitions }));
  const isolation = FetchIsolationLevels[request.isolation];
  const { errorCode, answers } = await cluster.transfer(broker, (connection) =>
    api.async(connection, request.maxWaitMs, 1, MAX_RESPONSE_BYTES, isolation, 0, -1, topics, [], ''),
  );
  if (errorCode !== 0) throw refusal(addressOf(broker), errorCode);
  return answers.map(({ errorCode, ...answer }) => ({
    ...answer,
    error: errorCode === 0 ? undefined : refusal(addressOf(broker), errorCode, nameOf(answer)),
  }));
}
