/** The operator's `/metrics`. */
import type { Registry } from 'prom-client';
import { type KnownJob, scrapeOfJobs } from '../lifecycle/status-metrics.ts';

export interface PassCounts {
  passes: number;
  failures: number;
  ms: number;
}

/** Only the leader knows of jobs, so no job's series appears twice. */
export function operatorMetrics(jobs: KnownJob[] | undefined, { passes, failures, ms }: PassCounts): Registry {
  const scrape = scrapeOfJobs(jobs ?? []);
  scrape.gauge('weir_operator_leader', 'Whether this replica leads', Number(jobs !== undefined));
  scrape.gauge('weir_operator_jobs', 'The StreamJobs that it looks after', jobs?.length);
  scrape.counter('weir_operator_passes', 'Passes over a job', passes);
  scrape.counter('weir_operator_failed_passes', 'Passes that have to be repeated', failures);
  scrape.counter('weir_operator_pass_seconds', 'Time spent in passes', ms / 1000);
  scrape.gauge('weir_operator_resident_memory_bytes', "The operator's memory", process.memoryUsage.rss());
  return scrape.registry;
}
