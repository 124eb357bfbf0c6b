import type { TopicPartition } from './cluster.ts';
import { murmur2 } from './murmur2.ts';

/**
 * Deals a topic's partitions out in turn, so that shares differ by at most one and a new partition moves no other.
 * Each topic starts at a worker of its own, so that small topics do not all land on the first.
 */
export function workerFor({ topic, partition }: TopicPartition, parallelism: number): number {
  return (murmur2(Buffer.from(topic)) + partition) % parallelism;
}
