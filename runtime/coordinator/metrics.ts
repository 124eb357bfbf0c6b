/** A job's `/metrics`. It needs no token, so no key, split or error message may appear in it. */
import type { Registry } from 'prom-client';
import { ALERTS } from '../../api/alerts.ts';
import type { JobFigures } from '../../api/diagnostics.ts';
import { Scrape, seconds } from '../../api/scrape.ts';
import { type AlertReading, completedCheckpoints } from '../observe/alert-measures.ts';
import { addFlinkMetrics } from '../observe/flink-metrics.ts';
import type { Observer } from '../observe/observer.ts';
import type { WorkerReading } from '../observe/worker-reading.ts';
import type { Coordinator } from './coordinator.ts';

const LABELS = ['worker', 'step', 'state', 'phase', 'source', 'alert', 'job_id', 'job_name'];

function addCheckpoints(scrape: Scrape, figures: JobFigures, coordinator: Coordinator): void {
  const { completed, failed, lastCompletedAt } = figures.checkpoints;
  const { lastCheckpoint: stored } = coordinator.report();
  const last = completedCheckpoints(figures).at(-1);
  const ofLast = (name: string, help: string, value: number | undefined): void =>
    scrape.gauge(`weir_last_checkpoint_${name}`, `${help} the last completed checkpoint`, value);
  scrape.counter('weir_checkpoints_completed', 'Completed checkpoints', completed);
  scrape.counter('weir_checkpoints_failed', 'Checkpoints that failed or ran out of time', failed);
  ofLast('timestamp_seconds', 'The time of', seconds(lastCompletedAt));
  ofLast('age_seconds', 'The time since', seconds(lastCompletedAt && figures.time - lastCompletedAt));
  ofLast('duration_seconds', 'The duration of', seconds((last ?? stored)?.durationMs));
  ofLast('uploaded_bytes', 'What was uploaded for', stored?.uploadedBytes);
  ofLast('full_bytes', 'All that is needed to restore', stored?.fullBytes);
  for (const [phase, ms] of Object.entries(last?.phases ?? {})) {
    const labels = { phase: phase.replace(/Ms$/, '') };
    scrape.gauge('weir_last_checkpoint_phase_seconds', 'The phases of the last checkpoint', seconds(ms), labels);
  }
}

function addRecovery(scrape: Scrape, { job }: JobFigures, restores: number): void {
  const { durationMs, localBytes, downloadedBytes } = job.lastRestore ?? {};
  scrape.gauge('weir_running', 'Whether this deployment processes records', Number(job.phase === 'Running'));
  scrape.counter('weir_restarts', 'Restarts after failures, over all deployments', job.restarts);
  scrape.counter('weir_restores', 'Restores of state', restores);
  scrape.gauge('weir_last_restore_duration_seconds', 'The duration of the last restore', seconds(durationMs));
  for (const [source, bytes] of Object.entries({ local: localBytes, downloaded: downloadedBytes }))
    scrape.gauge('weir_last_restore_bytes', 'The size of the last restore', bytes, { source });
}

function addSteps(scrape: Scrape, { graph, states, time }: JobFigures): void {
  for (const { id, task, name: step, watermark, backlog, skew } of graph.nodes) {
    const lagMs = id === task && watermark !== undefined ? time - watermark : undefined;
    scrape.gauge('weir_watermark_lag_seconds', 'The clock less the watermark', seconds(lagMs), { step });
    scrape.gauge('weir_source_lag_records', 'Records that wait in a source', backlog, { step });
    scrape.gauge('weir_key_skew_ratio', "The fullest worker's records over the mean", skew, { step });
  }
  for (const { step: id, name: state, kind, entries, bytes } of states) {
    const step = graph.nodes.find((node) => node.id === id)?.name ?? id;
    scrape.gauge('weir_state_bytes', 'Keys and values of a state, before compression', bytes, { step, state });
    scrape.gauge('weir_state_entries', 'Entries of a state', entries, { step, state });
    if (kind === 'timers') scrape.gauge('weir_timers', 'Timers that have yet to fire', entries, { step });
  }
}

function addWorker(scrape: Scrape, { graph }: JobFigures, reading: WorkerReading, worker: number): void {
  const { nodes, cache, volume, rocksdb = {} } = reading;
  for (const { id, name: step, type } of graph.nodes.filter((node) => Object.hasOwn(nodes, node.id))) {
    const { busyMs, backPressuredMs } = nodes[id]!;
    const count = (name: string, help: string, ms: number): void =>
      scrape.counter(`weir_${name}_seconds`, help, seconds(ms), { worker, step });
    if (type === 'sink') {
      count('sink_wait', 'Time spent waiting for a sink', busyMs);
    } else {
      count('step_busy', 'Time in a step and in those fused behind it', busyMs);
      count('step_back_pressured', 'Time for which a step was held back', backPressuredMs);
    }
  }
  scrape.counter('weir_state_cache_reloads', 'Entries fetched back from RocksDB', cache.reloads, { worker });
  scrape.gauge('weir_state_cache_limit_bytes', 'The size that the cache may reach', cache.limitBytes, { worker });
  scrape.gauge('weir_volume_used_bytes', "The used part of the worker's volume", volume.usedBytes, { worker });
  scrape.gauge('weir_volume_size_bytes', "The size of the worker's volume", volume.bytes, { worker });
  for (const [name, value] of Object.entries(rocksdb))
    scrape.gauge(`weir_rocksdb_${name}`, `RocksDB's ${name.replaceAll('_', ' ')}`, value, { worker });
}

function addAlerts(scrape: Scrape, readings: AlertReading[]): void {
  for (const { name: alert, value, threshold } of readings) {
    const scale = ALERTS[alert].unit === 'duration' ? 1000 : 1;
    scrape.gauge('weir_alert_measure', 'What an alert measures', value / scale, { alert });
    scrape.gauge('weir_alert_threshold', 'The measure from which an alert fires', threshold / scale, { alert });
  }
}

/** A registry for one scrape, filled from the coordinator and from the workers' latest figures. */
export function collectMetrics(coordinator: Coordinator, observer: Observer): Registry {
  const scrape = new Scrape(LABELS);
  const figures = observer.figures();
  addCheckpoints(scrape, figures, coordinator);
  addRecovery(scrape, figures, coordinator.status.restores);
  addSteps(scrape, figures);
  addAlerts(scrape, observer.readAlerts(figures));
  if (observer.monitoring.metrics?.flinkNames) addFlinkMetrics(scrape, figures);
  for (const [worker, member] of coordinator.pool.members.entries()) {
    if (member?.stats?.reading) addWorker(scrape, figures, member.stats.reading, worker);
    for (const { type, step, name, value } of member?.stats?.metrics ?? [])
      scrape[type](`weir_${name.replace(/\W/g, '_')}`, name.replaceAll('_', ' '), value, {
        worker,
        ...(step && { step }),
      });
  }
  return scrape.registry;
}
