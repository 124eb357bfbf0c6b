import {
  type Connection,
  FetchIsolationLevels,
  listOffsetsV5,
  offsetCommitV7,
  offsetFetchV7,
} from '@platformatic/kafka';
import { type Answer, byTopic, type Cluster, type TopicPartition, topicsOf } from './cluster.ts';
import type { SourceSettings } from './options.ts';

/** By split. */
export type Offsets = Map<string, number>;

/** Times that stand for the two ends of a partition. */
export const EARLIEST = -2;
export const LATEST = -1;

const NO_OFFSETS = ". Say where to start then, with otherwise or, in SQL, 'properties.auto.offset.reset'";

export function splitOf({ topic, partition }: TopicPartition): string {
  return `${topic}:${partition}`;
}

export function partitionOf(split: string): TopicPartition {
  const [topic, partition] = split.split(':');
  return { topic: topic!, partition: Number(partition) };
}

export function partitionsOf(cluster: Cluster, topics: readonly string[]): TopicPartition[] {
  return topics.flatMap((topic) => cluster.leaders(topic).map((_, partition) => ({ topic, partition })));
}

/** Kafka answers -1 where it has no offset: those are left out. */
function offsetsIn<Entry extends { partitionIndex: number }>(
  topics: { name: string; partitions: Entry[] }[],
  offset: (entry: Entry) => bigint,
): Offsets {
  const entries = topics.flatMap(({ name, partitions }) =>
    partitions.map(
      (entry) => [splitOf({ topic: name, partition: entry.partitionIndex }), Number(offset(entry))] as const,
    ),
  );
  return new Map(entries.filter(([, found]) => found >= 0));
}

/** Sends each leader one request about its share of `partitions`. */
export function askLeaders<Partition extends TopicPartition, Response extends Answer>(
  cluster: Cluster,
  action: string,
  partitions: readonly Partition[],
  request: (connection: Connection, led: Partition[]) => Promise<Response>,
): Promise<Response[]> {
  return cluster.retry(`${action} of ${topicsOf(partitions)}`, () => {
    const groups = Map.groupBy(partitions, (partition) => cluster.leader(partition).id);
    return Promise.all(
      groups.values().map(async (led) => cluster.ask(cluster.leaderBroker(led[0]!), (to) => request(to, led))),
    );
  });
}

/** The first offset at or after a time, for the partitions that have one. By default, before any open transaction. */
export async function offsetsAt(
  cluster: Cluster,
  partitions: readonly TopicPartition[],
  time: number,
  isolation: keyof typeof FetchIsolationLevels = 'READ_COMMITTED',
): Promise<Offsets> {
  const responses = await askLeaders(cluster, 'list the offsets', partitions, (connection, led) => {
    const topics = byTopic(led, (wanted) => ({
      partitionIndex: wanted.partition,
      currentLeaderEpoch: cluster.leader(wanted).epoch,
      timestamp: BigInt(time),
    }));
    return listOffsetsV5.api.async(connection, -1, FetchIsolationLevels[isolation], topics);
  });
  return offsetsIn(
    responses.flatMap(({ topics }) => topics),
    ({ offset }) => offset,
  );
}

/** Where a point lies in each of `partitions`. Those that it does not cover get their offset at `uncovered`. */
export async function offsetsOf(
  cluster: Cluster,
  partitions: readonly TopicPartition[],
  point: SourceSettings['startFrom'],
  uncovered: 'earliest' | 'latest',
): Promise<Offsets> {
  if (typeof point === 'string') return offsetsAt(cluster, partitions, point === 'earliest' ? EARLIEST : LATEST);
  if ('timestamp' in point) {
    // The ends come first, so that a record that arrives between the two requests is not passed over.
    const ends = await offsetsAt(cluster, partitions, LATEST);
    return new Map([...ends, ...(await offsetsAt(cluster, partitions, point.timestamp))]);
  }
  const rest = await offsetsOf(cluster, partitions, ('otherwise' in point && point.otherwise) || uncovered, uncovered);
  if ('group' in point) return new Map([...rest, ...(await groupOffsets(cluster, point.group, partitions))]);
  return new Map(partitions.map((one) => [splitOf(one), point.offsets[one.partition] ?? rest.get(splitOf(one))!]));
}

/** Rejects a point that can only be a mistake: a group that never read the topics, or a partition that they lack. */
export async function checkPoint(
  cluster: Cluster,
  topics: readonly string[],
  option: string,
  point: SourceSettings['startFrom'] | undefined,
): Promise<void> {
  if (typeof point !== 'object' || 'timestamp' in point) return;
  const all = partitionsOf(cluster, topics);
  if ('offsets' in point) {
    const stray = Object.keys(point.offsets).find((partition) => Number(partition) >= all.length);
    if (stray) throw new Error(`${option}: ${topics[0]} has no partition ${stray}`);
  } else if (!point.otherwise && (await groupOffsets(cluster, point.group, all)).size === 0) {
    throw new Error(
      `${option}: the group ${point.group} has no offsets for ${topics.join(', ')}${option === 'startFrom' ? NO_OFFSETS : ''}`,
    );
  }
}

async function groupOffsets(cluster: Cluster, groupId: string, wanted: readonly TopicPartition[]): Promise<Offsets> {
  const topics = byTopic(wanted, ({ partition }) => partition).map(({ name, partitions }) => ({
    name,
    partitionIndexes: partitions,
  }));
  const response = await cluster.retry(`read the offsets of group ${groupId}`, () =>
    cluster.askCoordinator('GROUP', groupId, (connection) =>
      offsetFetchV7.api.async(connection, [{ groupId, topics }], true),
    ),
  );
  return offsetsIn(response.topics, ({ committedOffset }) => committedOffset);
}

/** Commits from outside the group, which Kafka allows only while the group has no members. */
export async function commitOffsets(cluster: Cluster, groupId: string, offsets: Offsets): Promise<void> {
  const topics = byTopic([...offsets.keys()].map(partitionOf), (partition) => ({
    partitionIndex: partition.partition,
    committedOffset: BigInt(offsets.get(splitOf(partition))!),
    committedLeaderEpoch: -1,
    committedMetadata: '',
  }));
  await cluster.retry(`commit offsets to group ${groupId}`, () =>
    cluster.askCoordinator('GROUP', groupId, (connection) =>
      offsetCommitV7.api.async(connection, groupId, -1, '', null, topics),
    ),
  );
}
