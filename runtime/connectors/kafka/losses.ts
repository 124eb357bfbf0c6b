import { offsetForLeaderEpochV3 } from '@platformatic/kafka';
import { byTopic, type Cluster, nameOf, type TopicPartition } from './cluster.ts';
import { askLeaders, EARLIEST, LATEST, type Offsets, offsetsAt, splitOf } from './offsets.ts';
import type { Place } from './position.ts';

export type Reading = TopicPartition & Place;

/** Why a partition cannot be read on from where the job is. */
export interface Loss {
  readonly split: string;
  readonly problem: string;
  /** The first offset that the job is sure not to have read. Undefined where the partition is gone. */
  readonly resumeAt: number | undefined;
}

export function wayOn({ resumeAt }: Loss): string {
  return resumeAt === undefined ? 'without it' : `from offset ${resumeAt}`;
}

export function lossError(loss: Loss): Error {
  return new Error(`${loss.problem}. To carry on ${wayOn(loss)}, run weir skip --lost-offsets`);
}

/**
 * A broker refuses only an offset outside its log. One that was cut back or made anew, and has since grown past the
 * offset, would be read on from there in silence.
 */
export async function lossesOf(cluster: Cluster, readings: readonly Reading[]): Promise<Loss[]> {
  const existing = readings.filter(({ topic, partition }) => partition < cluster.leaders(topic).length);
  const starts = await offsetsAt(cluster, existing, EARLIEST);
  const ends = await offsetsAt(cluster, existing, LATEST, 'READ_UNCOMMITTED');
  const forks = await epochEnds(
    cluster,
    existing.filter((reading) => hasNewLeader(cluster, reading)),
  );
  return readings.flatMap((reading): Loss | [] => {
    const { topic, offset, clusterId, topicId } = reading;
    const split = splitOf(reading);
    const [start, end, fork = offset] = [starts.get(split), ends.get(split)!, forks.get(split)];
    const now = cluster.identity(topic);
    const where = `The job is at offset ${offset} of ${nameOf(reading)}`;
    const loss = (problem: string, resumeAt = start): Loss => ({ split, problem, resumeAt });
    if (start === undefined) return loss(`${where}, which no longer exists`);
    // A copy of the topic in another cluster has another id, and may well have the same offsets.
    if (clusterId === now.clusterId && topicId !== now.topicId) {
      return loss(`${where}, but the topic was deleted and created anew`);
    }
    if (fork < offset) {
      return loss(
        `${where}, but Kafka lost its records from offset ${fork} on in a change of leader`,
        Math.max(fork, start),
      );
    }
    if (offset < start) {
      return loss(
        `Offsets ${offset} to ${start - 1} of ${nameOf(reading)} were deleted, by retention or by hand, before the job read them`,
      );
    }
    return offset > end ? loss(`${where}, which ends at ${end}: the topic was truncated or created anew`) : [];
  });
}

function hasNewLeader(cluster: Cluster, reading: Reading): boolean {
  const { topic, topicId, leaderEpoch = -1 } = reading;
  return topicId === cluster.identity(topic).topicId && leaderEpoch >= 0 && leaderEpoch < cluster.leader(reading).epoch;
}

/** Up to where each leader's log is the one that was read. */
async function epochEnds(cluster: Cluster, readings: readonly Reading[]): Promise<Offsets> {
  const responses = await askLeaders(cluster, 'check the log', readings, (connection, led) => {
    const topics = byTopic(led, (reading) => ({
      partitionIndex: reading.partition,
      currentLeaderEpoch: cluster.leader(reading).epoch,
      leaderEpoch: reading.leaderEpoch!,
    }));
    return offsetForLeaderEpochV3.api.async(connection, -1, topics);
  });
  const ends = responses
    .flatMap(({ topics }) => topics)
    .flatMap(({ topic, partitions }) =>
      partitions.map(({ partition, endOffset }) => [splitOf({ topic, partition }), Number(endOffset)] as const),
    );
  return new Map(ends.filter(([, end]) => end >= 0));
}
