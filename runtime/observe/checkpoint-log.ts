import type { CheckpointFigures, CheckpointPhases } from '../../api/diagnostics.ts';

const MOST_KEPT = 200;

/** The latest checkpoints of one coordinator, of which only the last can be in progress. */
export class CheckpointLog {
  /** Failures since the last one that completed. One that is overdue counts each time its time is up. */
  failedInARow = 0;
  private readonly entries: CheckpointFigures[] = [];
  private lapAt = 0;
  private phases!: CheckpointPhases;

  begin(id: number, isSavepoint: boolean): void {
    this.entries.push({
      id,
      status: 'InProgress',
      stage: 'workers',
      triggeredAt: Date.now(),
      durationMs: 0,
      isSavepoint,
    });
    if (this.entries.length > MOST_KEPT) this.entries.shift();
    this.lapAt = performance.now();
    this.phases = { prepareMs: 0, alignmentMs: 0, syncMs: 0, uploadMs: 0, recordMs: 0, commitMs: 0 };
  }

  prepared(): void {
    this.phases.prepareMs = this.lap();
  }

  answered(answers: readonly { alignmentMs: number; syncMs: number; sinkFlushMs: number }[]): void {
    const longest = (phase: keyof (typeof answers)[0]): number =>
      Math.round(Math.max(0, ...answers.map((answer) => answer[phase])));
    const [alignmentMs, syncMs] = [longest('alignmentMs'), longest('syncMs')];
    Object.assign(this.phases, { alignmentMs, syncMs, uploadMs: Math.max(this.lap() - alignmentMs - syncMs, 0) });
    this.update({ stage: 'record', sinkFlushMs: longest('sinkFlushMs') });
  }

  recorded(): void {
    this.phases.recordMs = this.lap();
    this.update({ stage: 'commit' });
  }

  complete(result: Pick<CheckpointFigures, 'uploadedBytes' | 'fullBytes' | 'path'>): void {
    this.failedInARow = 0;
    this.end({ ...result, status: 'Completed', phases: { ...this.phases, commitMs: this.lap() } });
  }

  fail(cause: string): void {
    this.end({ status: 'Failed', cause });
  }

  history(now: number): CheckpointFigures[] {
    return this.entries.map((entry) =>
      entry.status === 'InProgress' ? { ...entry, durationMs: now - entry.triggeredAt } : entry,
    );
  }

  private end(outcome: Partial<CheckpointFigures>): void {
    this.update({ ...outcome, stage: undefined, durationMs: Date.now() - this.entries.at(-1)!.triggeredAt });
  }

  private update(change: Partial<CheckpointFigures>): void {
    const current = this.entries.at(-1)!;
    if (current.status === 'InProgress') Object.assign(current, change);
  }

  private lap(): number {
    const began = this.lapAt;
    this.lapAt = performance.now();
    return Math.round(this.lapAt - began);
  }
}
