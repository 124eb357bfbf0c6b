/** What an operator knows of its jobs, as metrics. They go on when a job's own pods are down. */
import { Scrape, seconds } from '../../api/scrape.ts';
import type { Status } from '../../api/status.ts';

export interface KnownJob {
  metadata: { namespace?: string; name?: string };
  status?: Status;
}

function timestamp(time: string | undefined): number | undefined {
  return time === undefined ? undefined : Date.parse(time) / 1000;
}

export function scrapeOfJobs(jobs: Iterable<KnownJob>): Scrape {
  const scrape = new Scrape(['namespace', 'streamjob', 'phase', 'condition', 'alert', 'outcome']);
  for (const { metadata, status } of jobs) {
    if (status === undefined) continue;
    const add = (name: string, help: string, value: number | undefined, labels: Record<string, string> = {}): void =>
      scrape.gauge(`weir_job_${name}`, help, value, {
        namespace: metadata.namespace!,
        streamjob: metadata.name!,
        ...labels,
      });
    const { phase, lastUpgrade, lastCheckpoint, lastSavepoint } = status;
    add('phase', 'The phase that the job is in', 1, { phase });
    add('workers', 'The number of workers', status.parallelism);
    add('restarts', 'Restarts after failures', status.restarts);
    add('last_checkpoint_timestamp_seconds', 'The time of the newest checkpoint', timestamp(lastCheckpoint?.time));
    add('last_savepoint_timestamp_seconds', 'The time of the newest savepoint', timestamp(lastSavepoint?.time));
    add('last_upgrade_gap_seconds', 'How long the last upgrade paused processing', seconds(lastUpgrade?.gapMs));
    if (lastUpgrade) add('last_upgrade', 'The outcome of the last upgrade', 1, { outcome: lastUpgrade.outcome });
    for (const { type, status: holds } of status.conditions)
      add('condition', 'Whether a condition is true', Number(holds === 'True'), { condition: type });
    for (const { name } of status.alerts ?? []) add('alert', 'An alert that fires', 1, { alert: name });
  }
  return scrape;
}
