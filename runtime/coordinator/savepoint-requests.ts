import { join } from 'node:path';
import type { SavepointProgress, SavepointRequest } from '../../api/job-control.ts';
import type { StorageSettings } from '../../api/revision.ts';
import type { CheckpointEntry, ExportEntry, Ledger } from '../checkpoint/ledger.ts';
import { exportInChild } from '../savepoint/export-process.ts';
import type { Reporter } from '../supervisor/reporting.ts';

const MOST_PENDING = 16;
const REMEMBERED = 20;
/** An export may be what kills its pod, so it is not taken up again for ever. */
const MOST_INTERRUPTIONS = 3;

export interface ExportSurroundings {
  ledger: Ledger;
  /** The root of the job's objects. */
  storage: StorageSettings;
  scratch: string;
  log: Reporter;
  /** Asks for a checkpoint, which serves the next request and records what has become of the last. */
  wantCheckpoint(): void;
}

/** The requests for portable savepoints. Each waits for a checkpoint, pins it and exports it, one at a time. */
export class SavepointRequests {
  private readonly surroundings: ExportSurroundings;
  private pending: SavepointRequest[] = [];
  /** The export that is running, or else the last to have ended, which the ledger may not have heard of. */
  private latest: ExportEntry | undefined;
  private readonly closer = new AbortController();

  constructor(surroundings: ExportSurroundings) {
    this.surroundings = surroundings;
  }

  /** As the ledger's next record is to have them. */
  get entries(): ExportEntry[] {
    const recorded = this.surroundings.ledger.job?.exports ?? [];
    return recorded.map((entry) => (entry.requestId === this.latest?.requestId ? this.latest : entry));
  }

  get all(): SavepointProgress[] {
    return [
      ...this.entries.map(({ pin, interruptions, ...progress }) => progress),
      ...this.waiting.map((request): SavepointProgress => ({ ...request, state: 'Pending' })),
    ];
  }

  get isExporting(): boolean {
    return this.entries.some(({ state }) => state === 'Exporting');
  }

  /** The request that a checkpoint which begins now would serve. */
  get next(): SavepointRequest | undefined {
    return this.isExporting ? undefined : this.waiting[0];
  }

  /** Throws if the request cannot be taken. */
  submit(request: SavepointRequest): SavepointProgress {
    const known = this.all.find(({ requestId }) => requestId === request.requestId);
    if (known && known.target !== request.target) throw new Error(`that request id stands for ${known.target}`);
    if (known) return known;
    if (this.waiting.length >= MOST_PENDING) throw new Error(`${MOST_PENDING} savepoints are waiting already`);
    this.pending.push(request);
    if (this.next === request) this.surroundings.wantCheckpoint();
    return { ...request, state: 'Pending' };
  }

  /** The entries for a record that gives the request its checkpoint, whose output must be committed. */
  pinning(request: SavepointRequest, { key, id, time }: CheckpointEntry): ExportEntry[] {
    const entry: ExportEntry = { ...request, state: 'Exporting', checkpointId: id, time, pin: key };
    return [...this.entries, entry].slice(-REMEMBERED);
  }

  /** The entries for the record that claims an epoch. */
  inheriting(): ExportEntry[] {
    return this.entries.map((entry) => {
      if (entry.state !== 'Exporting' || entry === this.latest) return entry;
      const interruptions = (entry.interruptions ?? 0) + 1;
      if (interruptions < MOST_INTERRUPTIONS) return { ...entry, interruptions };
      return { ...entry, state: 'Failed', pin: undefined, cause: `the export was interrupted ${interruptions} times` };
    });
  }

  /** Starts the export that the ledger holds a pin for, unless it is running. The caller must have won the ledger's head. */
  exportPinned(): void {
    const { ledger, storage, scratch, log, wantCheckpoint } = this.surroundings;
    this.pending = this.waiting;
    const entry = this.entries.find(({ state }) => state === 'Exporting');
    if (entry === undefined || entry === this.latest) return;
    this.latest = entry;
    const { requestId, target, pin } = entry;
    const order = { requestId, target, storage, jobId: ledger.job!.jobId, key: pin!, scratch: join(scratch, 'export') };
    void exportInChild(order, this.closer.signal).then((outcome) => {
      if (this.closer.signal.aborted) return;
      const result =
        'cause' in outcome
          ? ({ state: 'Failed', cause: log.failure(outcome.cause, '').message } as const)
          : ({ state: 'Completed', ...outcome } as const);
      this.latest = { ...entry, ...result, pin: undefined };
      log.info(`the savepoint ${target} ${'cause' in result ? `failed: ${result.cause}` : 'is complete'}`);
      wantCheckpoint();
    });
  }

  /** Leaves an export that is running to the job's next deployment. */
  close(): void {
    this.closer.abort();
  }

  private get waiting(): SavepointRequest[] {
    const { entries } = this;
    return this.pending.filter((request) => !entries.some(({ requestId }) => requestId === request.requestId));
  }
}
