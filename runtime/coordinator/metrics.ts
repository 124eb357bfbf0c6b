import { Counter, Gauge, Registry } from 'prom-client';
import type { Coordinator } from './coordinator.ts';

/** A registry for one scrape, filled from the coordinator and from the workers' latest figures. */
export function collectMetrics(coordinator: Coordinator): Registry {
  const registry = new Registry();
  const add = (
    type: 'counter' | 'gauge',
    given: string,
    value: number | undefined,
    labels: Record<string, string> = {},
  ): void => {
    if (typeof value !== 'number' || !Number.isFinite(value)) return;
    const name = `weir_${given.replace(/\W/g, '_')}${type === 'counter' ? '_total' : ''}`;
    const options = { name, help: given.replaceAll('_', ' '), labelNames: ['worker', 'step'], registers: [registry] };
    const metric = registry.getSingleMetric(name) ?? (type === 'counter' ? new Counter(options) : new Gauge(options));
    (metric as Counter | Gauge).inc(labels, type === 'counter' ? Math.max(value, 0) : value);
  };
  const { restarts, lastCheckpoint, lastRestore } = coordinator.report();
  add('counter', 'restarts', restarts);
  add('counter', 'checkpoints_completed', coordinator.status.completedCheckpoints);
  add('counter', 'checkpoints_failed', coordinator.status.failedCheckpoints);
  add('gauge', 'last_checkpoint_timestamp_seconds', lastCheckpoint && Date.parse(lastCheckpoint.time) / 1000);
  add('gauge', 'last_checkpoint_duration_seconds', lastCheckpoint && lastCheckpoint.durationMs / 1000);
  add('gauge', 'last_checkpoint_uploaded_bytes', lastCheckpoint?.uploadedBytes);
  add('gauge', 'last_checkpoint_full_bytes', lastCheckpoint?.fullBytes);
  add('gauge', 'last_restore_duration_seconds', lastRestore && lastRestore.durationMs / 1000);
  for (const member of coordinator.pool.members) {
    for (const { type, step, name, value } of member?.stats?.metrics ?? []) {
      add(type, name, value, { worker: String(member!.index), ...(step && { step }) });
    }
  }
  return registry;
}
