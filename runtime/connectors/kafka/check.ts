import { Cluster } from './cluster.ts';
import { LATEST, offsetsAt, partitionsOf } from './offsets.ts';
import type { ConnectionSettings } from './options.ts';

/** An upgrade waits on the check, so it gives up sooner than a running job. */
const RETRY_MS = 15_000;

/** Rejects unless the topics exist and each of their leaders answers at the address that it advertises. */
export async function checkTopics(
  settings: ConnectionSettings,
  topics: readonly string[],
  options: { createTopics: boolean },
): Promise<void> {
  const cluster = new Cluster({ ...settings, retryFor: Math.min(settings.retryFor, RETRY_MS) }, options);
  try {
    await cluster.describe(topics);
    await offsetsAt(cluster, partitionsOf(cluster, topics), LATEST);
  } finally {
    await cluster.close();
  }
}
