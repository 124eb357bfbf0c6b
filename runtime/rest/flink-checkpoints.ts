/** A job's checkpoints in the shapes of Flink's REST replies. */
import type { CheckpointFigures, JobFigures } from '../../api/diagnostics.ts';

const HISTORY_LENGTH = 10;
const PERCENTILES = { p50: 0.5, p90: 0.9, p95: 0.95, p99: 0.99, p999: 0.999 };
const STATUSES = { InProgress: 'IN_PROGRESS', Completed: 'COMPLETED', Failed: 'FAILED' } as const;

function spreadOf(values: number[]): Record<string, number> {
  const sorted = values.map(Math.round).sort((a, b) => a - b);
  const at = (share: number): number => sorted[Math.max(Math.ceil(share * sorted.length) - 1, 0)] ?? 0;
  const avg = Math.round(sorted.reduce((sum, value) => sum + value / sorted.length, 0));
  const percentiles = Object.entries(PERCENTILES).map(([name, share]) => [name, at(share)]);
  return { min: at(0), max: at(1), avg, ...Object.fromEntries(percentiles) };
}

function statisticsOf(
  { job, graph }: JobFigures,
  checkpoint: CheckpointFigures,
  retained: CheckpointFigures[],
): object {
  const { id, status, isSavepoint, triggeredAt, path, cause } = checkpoint;
  const duration = Math.round(checkpoint.durationMs);
  const subtasks = new Set(graph.nodes.map(({ task }) => task)).size * job.parallelism;
  const isCompleted = status === 'Completed';
  return {
    className: STATUSES[status].toLowerCase(),
    id,
    status: STATUSES[status],
    is_savepoint: isSavepoint,
    savepointFormat: isSavepoint ? 'NATIVE' : null,
    trigger_timestamp: triggeredAt,
    latest_ack_timestamp: isCompleted ? triggeredAt + duration : -1,
    checkpointed_size: checkpoint.uploadedBytes ?? 0,
    state_size: checkpoint.fullBytes ?? 0,
    end_to_end_duration: duration,
    alignment_buffered: 0,
    processed_data: 0,
    persisted_data: 0,
    num_subtasks: subtasks,
    num_acknowledged_subtasks: isCompleted ? subtasks : 0,
    checkpoint_type: isSavepoint ? 'SYNC_SAVEPOINT' : 'CHECKPOINT',
    tasks: {},
    ...(isCompleted && { external_path: path, discarded: !isSavepoint && !retained.includes(checkpoint) }),
    ...(status === 'Failed' && { failure_timestamp: triggeredAt + duration, failure_message: cause }),
  };
}

export function checkpointStatistics(figures: JobFigures): object {
  const { job, checkpoints, timeline } = figures;
  const { history, completed, failed } = checkpoints;
  const good = history.filter(({ status }) => status === 'Completed');
  const retained = good.slice(-job.checkpoint.retained);
  const describe = (checkpoint: CheckpointFigures | undefined): object | null =>
    checkpoint ? statisticsOf(figures, checkpoint, retained) : null;
  const inProgress = history.filter(({ status }) => status === 'InProgress').length;
  const restore = job.lastRestore;
  const restarts = timeline.filter(({ type, time }) => type === 'Restarted' && time >= job.startedAt).length;
  return {
    counts: {
      restored: restore ? Math.max(restarts, 1) : 0,
      total: completed + failed + inProgress,
      in_progress: inProgress,
      completed,
      failed,
    },
    summary: {
      checkpointed_size: spreadOf(good.map(({ uploadedBytes }) => uploadedBytes ?? 0)),
      state_size: spreadOf(good.map(({ fullBytes }) => fullBytes ?? 0)),
      end_to_end_duration: spreadOf(good.map(({ durationMs }) => durationMs)),
      alignment_buffered: spreadOf([]),
      processed_data: spreadOf([]),
      persisted_data: spreadOf([]),
    },
    latest: {
      completed: describe(good.findLast(({ isSavepoint }) => !isSavepoint)),
      savepoint: describe(good.findLast(({ isSavepoint }) => isSavepoint)),
      failed: describe(history.findLast(({ status }) => status === 'Failed')),
      restored: restore
        ? {
            id: restore.checkpointId,
            restore_timestamp: Date.parse(restore.time),
            is_savepoint: restore.savepoint !== undefined,
            external_path: restore.savepoint ?? good.find(({ id }) => id === restore.checkpointId)?.path ?? null,
          }
        : null,
    },
    history: history.slice(-HISTORY_LENGTH).reverse().map(describe),
  };
}

export function checkpointConfig({ job: { checkpoint, backend } }: JobFigures): object {
  return {
    mode: checkpoint.mode.replaceAll('-', '_'),
    interval: checkpoint.intervalMs,
    timeout: checkpoint.timeoutMs,
    min_pause: checkpoint.minPauseMs,
    max_concurrent: 1,
    externalization: { enabled: true, delete_on_cancellation: false },
    state_backend: backend === 'rocksdb' ? 'EmbeddedRocksDBStateBackend' : 'HashMapStateBackend',
    checkpoint_storage: 'FileSystemCheckpointStorage',
    unaligned_checkpoints: checkpoint.unalignedAfterMs !== undefined,
    tolerable_failed_checkpoints: checkpoint.tolerableFailures,
    aligned_checkpoint_timeout: checkpoint.unalignedAfterMs ?? 0,
    checkpoints_after_tasks_finish: true,
    state_changelog_enabled: checkpoint.strategy === 'changelog',
    // A base is made when the log has grown, not by the clock.
    changelog_periodic_materialization_interval: -1,
    changelog_storage: 'filesystem',
  };
}
