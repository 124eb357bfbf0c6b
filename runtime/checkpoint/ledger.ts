import { randomUUID } from 'node:crypto';
import type { TimelineEntry } from '../../api/diagnostics.ts';
import type { CheckpointReport, SavepointProgress, SavepointReport } from '../../api/job-control.ts';
import type { Repair } from '../../api/repair.ts';
import type { RestartHistory } from '../coordinator/restart-strategy.ts';
import type { EpochShape, Json } from '../sdk/connector.ts';
import { type ObjectStore, StorageError } from '../storage/object-store.ts';
import { openDocument, sealDocument } from './format.ts';
import { PATHS } from './manifest.ts';

export interface CheckpointEntry extends CheckpointReport {
  key: string;
}

/** A savepoint request that has been given its checkpoint. */
export interface ExportEntry extends SavepointProgress {
  /** The key of that checkpoint, which retention spares until the export has ended. */
  pin?: string;
  /** How many coordinators have died or been replaced during the export. */
  interruptions?: number;
}

/** All that must outlive a coordinator. Every record holds the whole of it, so only the newest is ever read. */
export interface JobRecord {
  jobId: string;
  keyGroups: number;
  keyHash: 'murmur3';
  epoch: number;
  /** The latest deployments that have taken the job over. The last one has it now. */
  deployments: string[];
  /** Which code the last one began with. */
  code?: string;
  /** What the last one runs. */
  launch?: { revision: string; parallelism: number };
  /** How many have done so in all. */
  takeOvers: number;
  /** A digest of each value of `fromSavepoint` that has had its effect. */
  rewinds: string[];
  status: 'running' | 'stopped' | 'finished' | 'failed';
  /** Why it failed, or is restarting. */
  cause?: string;
  /** The retained checkpoints, oldest first. */
  checkpoints: CheckpointEntry[];
  /** Whether the current deployment has completed one. */
  hasCheckpointed: boolean;
  /** Present until the newest checkpoint's output is committed: stand-ins for its transactions, by their position. */
  uncommitted?: Record<number, Json>;
  /** The epochs that may have open transactions. */
  unsettled: EpochShape[];
  /** The checkpoint at which the job last stopped. Retention spares it. */
  savepoint?: SavepointReport & { key: string };
  /** The latest requests for portable savepoints, oldest first. */
  exports: ExportEntry[];
  /** The ids of the latest repairs, and those whose effect no checkpoint has yet. */
  repairs?: { accepted: string[]; pending: Repair[] };
  restarts: number;
  restartHistory?: RestartHistory;
  timeline?: TimelineEntry[];
}

export type LedgerEvent = 'epoch' | 'checkpoint' | 'commit' | 'replacement' | 'pin' | 'restart' | 'end';

interface LedgerRecord {
  sequence: number;
  event: LedgerEvent;
  time: string;
  /** Tells a record whose reply was lost from a rival's. */
  writer: string;
  /** It begins an epoch or another writer's turn, so it is never deleted. */
  fences: boolean;
  /** The older records that may be deleted. */
  prunable: number[];
  job: JobRecord;
}

/** The keys of the checkpoints that the job needs. */
export function checkpointsInUse({ checkpoints, savepoint, exports }: JobRecord): Set<string> {
  const keys = [...checkpoints.map(({ key }) => key), savepoint?.key, ...exports.map(({ pin }) => pin)];
  return new Set(keys.filter((key) => key !== undefined));
}

/** Another writer has the next record. */
export class LostRaceError extends Error {
  override name = 'LostRaceError';
}

/** A listing that runs while the ledger moves on still finds one of these. */
const RECORDS_KEPT = 8;
const READ_ATTEMPTS = 5;

/**
 * A job's history as a sequence of records, each written only if its number is free. Losing that race is the fence.
 * The records that fence are never deleted, so the number that a superseded writer wants next stays taken.
 */
export class Ledger {
  private readonly store: ObjectStore;
  private readonly writer = randomUUID();
  private head: LedgerRecord | undefined;
  private readonly pruned = new Set<number>();

  constructor(store: ObjectStore) {
    this.store = store;
  }

  /** As last read or written. Undefined for a job that has never run. */
  get job(): JobRecord | undefined {
    return this.head?.job;
  }

  get wroteHead(): boolean {
    return this.head?.writer === this.writer;
  }

  async read(): Promise<JobRecord | undefined> {
    for (let attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
      const key = await this.newestKey();
      if (key === undefined) return this.readEmpty();
      const bytes = await this.store.get(key);
      // It was pruned after the listing, so there is a newer one.
      if (bytes === undefined) continue;
      this.advanceTo(openDocument<LedgerRecord>(bytes, `${this.store.url}/${key}`));
      return this.job;
    }
    throw new StorageError(`the ledger of ${this.store.url} lists records that cannot be read`);
  }

  /** Follows the record last read or written. After any rejection, `read` tells what became of it. */
  async append(event: LedgerEvent, job: JobRecord): Promise<void> {
    const { head } = this;
    const sequence = (head?.sequence ?? 0) + 1;
    const prunable = (head?.prunable ?? []).filter((old) => !this.pruned.delete(old));
    if (head && !head.fences) prunable.push(head.sequence);
    const record: LedgerRecord = {
      sequence,
      event,
      time: new Date().toISOString(),
      writer: this.writer,
      fences: event === 'epoch' || !this.wroteHead,
      prunable,
      job,
    };
    const key = PATHS.record(sequence);
    const created = await this.store.create(key, sealDocument(record));
    // A writer that did not write the previous record may have slept while this number was used and pruned.
    if (!created || (!this.wroteHead && (await this.newestKey()) !== key)) {
      throw new LostRaceError(`another instance of the job has written to ${this.store.url}`);
    }
    this.advanceTo(record);
  }

  async prune(): Promise<void> {
    const old = (this.head?.prunable ?? []).slice(0, -RECORDS_KEPT).filter((sequence) => !this.pruned.has(sequence));
    await this.store.delete(old.map(PATHS.record));
    for (const sequence of old) this.pruned.add(sequence);
  }

  /** A call that was given up on may still return. Going back would let this writer win a number that has been pruned. */
  private advanceTo(record: LedgerRecord): void {
    if (record.sequence > (this.head?.sequence ?? 0)) this.head = record;
  }

  private async newestKey(): Promise<string | undefined> {
    const keys = (await this.store.list(PATHS.ledger)).map(({ key }) => key);
    return keys.findLast((key) => /\/\d+\.json$/.test(key));
  }

  /** State without its ledger must not be mistaken for no state. */
  private async readEmpty(): Promise<undefined> {
    if (this.head === undefined && (await this.store.list(PATHS.checkpoints)).length === 0) return undefined;
    throw new StorageError(
      `the job has run before, but ${this.store.url}/${PATHS.ledger} is empty. Put the ledger back, or delete all of ` +
        `${this.store.url} and deploy the job again to start without state`,
    );
  }
}
