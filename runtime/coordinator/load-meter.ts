/** Turns the workers' counters into rates over the recent past, for the autoscaler. */
import type { LoadReport } from '../../api/job-control.ts';
import type { JobRecord } from '../checkpoint/ledger.ts';
import { sum, sumOfKnown } from '../observe/live-figures.ts';
import type { WorkerLoad } from '../worker/protocol.ts';

const WINDOW_MS = 30_000;
const SAMPLE_MS = 2000;

function backlogOf(workers: WorkerLoad[]): number | undefined {
  return sumOfKnown(workers.map(({ backlog }) => backlog));
}

/** For the workers of one epoch, whose counters began together. */
export class LoadMeter {
  private samples: { at: number; workers: WorkerLoad[] }[] = [];

  note(workers: (WorkerLoad | undefined)[], at: number = performance.now()): void {
    const last = this.samples.at(-1);
    if ((last && at - last.at < SAMPLE_MS) || !workers.every((worker) => worker !== undefined)) return;
    this.samples = [...this.samples.filter((sample) => at - sample.at <= WINDOW_MS), { at, workers }];
  }

  report({ keyGroups, checkpoints }: Pick<JobRecord, 'keyGroups' | 'checkpoints'>): LoadReport | undefined {
    if (this.samples.length < 2) return undefined;
    const [first, last] = [this.samples[0]!, this.samples.at(-1)!];
    const seconds = (last.at - first.at) / 1000;
    const rates = (counter: 'busyMs' | 'read' | 'keyed'): number[] =>
      last.workers.map((worker, index) => (worker[counter] - first.workers[index]![counter]) / seconds);
    const keyed = rates('keyed');
    const backlog = backlogOf(last.workers);
    return {
      busy: rates('busyMs').map((ms) => Math.min(ms / 1000, 1)),
      recordsPerSecond: sum(rates('read')),
      backlog,
      backlogPerSecond: backlog === undefined ? undefined : (backlog - (backlogOf(first.workers) ?? backlog)) / seconds,
      skew: sum(keyed) > 0 ? (Math.max(...keyed) * keyed.length) / sum(keyed) : 1,
      stateBytes: checkpoints.at(-1)?.fullBytes ?? 0,
      keyGroups,
    };
  }
}
