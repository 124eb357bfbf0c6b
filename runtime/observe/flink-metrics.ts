import type { JobFigures } from '../../api/diagnostics.ts';
import type { Scrape } from '../../api/scrape.ts';
import { completedCheckpoints } from './alert-measures.ts';

/** The checkpoint and restart metrics as Flink's Prometheus reporter has them: all gauges, and in milliseconds. */
export function addFlinkMetrics(scrape: Scrape, figures: JobFigures): void {
  const { job, checkpoints, time } = figures;
  const last = completedCheckpoints(figures).at(-1);
  const inProgress = checkpoints.history.filter(({ status }) => status === 'InProgress').length;
  const runningMs = job.phase === 'Running' ? time - job.runningSince! : 0;
  const values = {
    numberOfCompletedCheckpoints: checkpoints.completed,
    numberOfFailedCheckpoints: checkpoints.failed,
    numberOfInProgressCheckpoints: inProgress,
    totalNumberOfCheckpoints: checkpoints.completed + checkpoints.failed + inProgress,
    lastCheckpointDuration: last?.durationMs,
    lastCheckpointSize: last?.uploadedBytes,
    lastCheckpointFullSize: last?.fullBytes,
    lastCheckpointCompletedTimestamp: checkpoints.lastCompletedAt,
    lastCheckpointRestoreTimestamp: job.lastRestore ? Date.parse(job.lastRestore.time) : -1,
    lastCompletedCheckpointId: last?.id,
    numRestarts: job.restarts,
    runningTime: runningMs,
    uptime: runningMs,
  };
  const labels = { job_id: job.jobId ?? '', job_name: job.name };
  for (const [name, value] of Object.entries(values))
    scrape.gauge(`flink_jobmanager_job_${name}`, `${name}, as Flink names it`, value, labels);
}
