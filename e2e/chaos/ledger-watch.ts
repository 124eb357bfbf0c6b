import { EventEmitter, once } from 'node:events';
import type { LedgerRecord, StorageProxy } from './storage-proxy.ts';

export type Stage = 'commit' | 'restore';

/** Follows the job by the records that reach its ledger. */
export class LedgerWatch extends EventEmitter {
  /** A commit lasts from a checkpoint's record to its commit's, and a restore from an epoch's record to its next. */
  stage: Stage | undefined;
  readonly counts = { epochs: 0, deployments: 0, handOvers: 0, commits: 0 };
  #last: LedgerRecord | undefined;

  constructor(proxy: StorageProxy) {
    super();
    proxy.on('record', (record) => this.#note(record));
  }

  /** Resolves once output has been checkpointed and committed without a restart in between. */
  async progress(signal: AbortSignal): Promise<void> {
    await once(this, 'commit', { signal });
    await once(this, 'progress', { signal });
  }

  #note(record: LedgerRecord): void {
    const { event, job } = record;
    const isProgress = event === 'commit' && this.#last?.event === 'checkpoint';
    this.#last = record;
    this.counts.epochs = job.epoch;
    this.counts.deployments = job.takeOvers;
    if (event === 'end' && job.status === 'stopped') this.counts.handOvers++;
    if (isProgress) this.counts.commits++;
    if (event === 'epoch') this.stage = 'restore';
    else this.stage = event === 'checkpoint' && job.uncommitted ? 'commit' : undefined;
    this.emit(this.stage ?? (isProgress ? 'progress' : 'other'));
  }
}
