import type { ObjectStore } from '../storage/object-store.ts';
import { checkpointsInUse, type JobRecord } from './ledger.ts';
import { type Checkpoint, PATHS, readCheckpoint, stateFilesOf } from './manifest.ts';

/** Storage is listed this often, for what a failed upload or a superseded instance left behind. */
const SWEEP_INTERVAL_MS = 10 * 60_000;

/** Deletes, for one epoch, the objects that no retained checkpoint needs and no worker still holds. */
export class Cleaner {
  private readonly store: ObjectStore;
  private readonly claim: Pick<JobRecord, 'epoch' | 'takeOvers'>;
  /** Objects that exist and may become garbage. */
  private readonly known = new Set<string>();
  private readonly filesByCheckpoint = new Map<string, string[]>();
  private sweptAt = Number.NEGATIVE_INFINITY;

  constructor(store: ObjectStore, claim: Cleaner['claim']) {
    this.store = store;
    this.claim = claim;
  }

  /**
   * Call before triggering a checkpoint, and judge only these after it: the workers' answers to it then account for
   * every one of them that is still in use.
   */
  suspects(): string[] {
    return [...this.known];
  }

  note(key: string, checkpoint: Checkpoint): void {
    this.filesByCheckpoint.set(key, filesOf(key, checkpoint));
  }

  /** `job` is a record that this epoch has won, with all output committed. A rejection leaves the rest for next time. */
  async clean(suspects: readonly string[], job: JobRecord, held: readonly string[]): Promise<void> {
    const retained = checkpointsInUse(job);
    for (const key of held) this.known.add(key);
    for (const key of retained) {
      if (!this.filesByCheckpoint.has(key)) this.note(key, await readCheckpoint(this.store, key));
    }
    const needed = new Set(held);
    for (const [key, files] of this.filesByCheckpoint) {
      for (const file of files) this.known.add(file);
      if (retained.has(key)) for (const file of files) needed.add(file);
      else this.filesByCheckpoint.delete(key);
    }
    const garbage = suspects.filter((key) => !needed.has(key));
    await this.store.delete(garbage);
    for (const key of garbage) this.known.delete(key);
  }

  /** Once the epoch `hasEnded`, its own unfinished uploads are garbage too. */
  async sweep(hasEnded = false): Promise<void> {
    if (!hasEnded && performance.now() - this.sweptAt < SWEEP_INTERVAL_MS) return;
    const { epoch, takeOvers } = this.claim;
    const listUpTo = async (prefix: string, own: number): Promise<void> => {
      for (const { key } of await this.store.list(prefix)) if (PATHS.numberOf(key) <= own) this.known.add(key);
    };
    const lastEnded = hasEnded ? epoch : epoch - 1;
    for (const { key } of await this.store.list(PATHS.probes)) this.known.add(key);
    await Promise.all([
      this.store.discardUploads(PATHS.data, (key) => PATHS.numberOf(key) <= lastEnded),
      this.store.discardUploads(PATHS.imports, (key) => PATHS.numberOf(key) <= takeOvers),
      listUpTo(PATHS.checkpoints, epoch),
      listUpTo(PATHS.data, epoch),
      listUpTo(PATHS.imports, takeOvers),
    ]);
    this.sweptAt = performance.now();
  }
}

/** Backups of output are left out: nothing needs them once it is committed. */
function filesOf(key: string, checkpoint: Checkpoint): string[] {
  return [key, ...stateFilesOf(checkpoint.parts).map((file) => file.key)];
}
