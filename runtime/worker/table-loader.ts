import type { Revision } from '../../api/revision.ts';
import { catchUp, type RestoredTable, restoreTable, type TableOptions } from '../checkpoint/state-restore.ts';
import type { WorkerFiles } from '../checkpoint/worker-files.ts';
import { groupsOfWorker } from '../state/key-groups.ts';
import type { MemoryBudget } from './memory-budget.ts';
import type { StatePlan } from './protocol.ts';

/** Brings one worker's table to a checkpoint. It reuses what it loaded before, if the checkpoint extends that. */
export class TableLoader {
  private readonly files: WorkerFiles;
  private readonly optionsFor: (plan: StatePlan) => TableOptions;
  private loaded: RestoredTable | undefined;
  private queue: Promise<unknown> = Promise.resolve();
  private isTaken = false;

  constructor(files: WorkerFiles, revision: Revision, workerIndex: number, budget: MemoryBudget) {
    this.files = files;
    this.optionsFor = ({ keyGroups, catalog, conversions }) => ({
      backend: revision.state.backend,
      cacheBytes: budget.cacheBytes,
      rocks: { ...revision.state.rocksdb, ...budget },
      range: groupsOfWorker(workerIndex, keyGroups, revision.parallelism),
      stateIds: new Set([...catalog.states, ...conversions.map(({ from }) => from)].map(({ id }) => id)),
    });
  }

  /** Does now what would otherwise have to be done once the epoch has begun. */
  async loadAhead(plan: StatePlan): Promise<void> {
    if (!this.isTaken) await this.enqueue(plan);
  }

  /** The table for the epoch. */
  take(plan: StatePlan): Promise<RestoredTable> {
    this.isTaken = true;
    return this.enqueue(plan);
  }

  close(): void {
    this.loaded?.table.store?.close();
  }

  private enqueue(plan: StatePlan): Promise<RestoredTable> {
    const loading = this.queue.then(() => this.load(plan));
    this.queue = loading.catch(() => {});
    return loading;
  }

  private async load(plan: StatePlan): Promise<RestoredTable> {
    const options = this.optionsFor(plan);
    const parts = plan.checkpoint?.parts ?? [];
    if (this.loaded && (await catchUp(this.loaded, parts, this.files, options))) return this.loaded;
    const outdated = this.loaded;
    this.loaded = undefined;
    await outdated?.table.store?.destroy();
    this.loaded = await restoreTable(parts, this.files, options);
    return this.loaded;
  }
}
