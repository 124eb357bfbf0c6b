import { mkdir, rm } from 'node:fs/promises';
import type { StoredTransaction } from '../checkpoint/manifest.ts';
import { allSettled, type WorkerFiles } from '../checkpoint/worker-files.ts';
import type { SinkExit } from '../dataflow/sink-exit.ts';
import { StepError } from '../dataflow/step-error.ts';
import type { EpochShape, Json, SinkContext } from '../sdk/connector.ts';
import type { FileDigest } from '../storage/object-store.ts';

interface Uncommitted {
  exit: SinkExit;
  stored: StoredTransaction;
  /** The backup, until it is uploaded. */
  path?: string;
  digest?: FileDigest;
}

/** The two-phase commit of one worker's sinks. */
export class SinkTransactions {
  private readonly exits: readonly SinkExit[];
  private readonly files: WorkerFiles;
  private readonly contextOf: (uid: string) => Omit<SinkContext, 'scratch'>;
  /** A failed checkpoint leaves its transactions to the next. */
  private uncommitted: Uncommitted[] = [];

  constructor(exits: readonly SinkExit[], files: WorkerFiles, contextOf: SinkTransactions['contextOf']) {
    this.exits = exits;
    this.files = files;
    this.contextOf = contextOf;
  }

  async recover(
    transactions: readonly StoredTransaction[],
    abandoned: readonly EpochShape[],
    replace: (position: number, transaction: Json) => Promise<void>,
  ): Promise<void> {
    for (const exit of this.exits) {
      const pending = [...transactions.entries()]
        .filter(([, { uid }]) => uid === exit.node.uid)
        .map(([position, { transaction, backup }]) => ({
          transaction,
          replace: (replacement: Json) => replace(position, replacement),
          fetchBackup: async () => {
            if (backup === undefined) throw new Error('the transaction was prepared without a backup');
            const path = this.files.newPath('backup');
            await this.files.fetch(backup, path);
            return path;
          },
        }));
      await named(exit, async () => {
        const { sink } = exit.node;
        if (sink.recover) await sink.recover({ ...(await this.newContext(exit)), pending, abandoned });
        else if (pending.length > 0) throw new Error('it has transactions to finish, but no recover function');
      });
    }
  }

  open(): Promise<unknown> {
    return this.each(async (exit) => {
      exit.writer = await exit.node.sink.open(await this.newContext(exit));
      if (typeof exit.writer?.prepare !== 'function')
        throw new TypeError('its connector is no sink, as open() gave no prepare function');
    });
  }

  /** Ends each sink's transaction at the moment of the call. */
  prepare(): Promise<unknown> {
    return this.each(async (exit) => {
      const prepared = await exit.writer.prepare();
      if (prepared === undefined) return;
      const { uid, sink } = exit.node;
      this.uncommitted.push({
        exit,
        stored: { uid, kind: sink.kind, transaction: prepared.transaction },
        path: prepared.backup,
        digest: prepared.backupDigest,
      });
    });
  }

  /** All that the next completed checkpoint must commit. */
  async store(): Promise<StoredTransaction[]> {
    await allSettled(
      this.uncommitted.map(async (entry) => {
        if (entry.path === undefined) return;
        entry.stored.backup = await this.files.upload(this.files.newKey('output'), entry.path, entry.digest);
        await rm(entry.path);
        entry.path = undefined;
      }),
    );
    return this.uncommitted.map(({ stored }) => stored);
  }

  commit(): Promise<unknown> {
    const due = this.uncommitted;
    this.uncommitted = [];
    return this.each(async (exit) => {
      for (const { stored } of due.filter((entry) => entry.exit === exit))
        await exit.writer.commit?.(stored.transaction);
    });
  }

  close(): Promise<unknown> {
    return this.each(async (exit) => exit.writer.close?.());
  }

  private each(action: (exit: SinkExit) => Promise<void>): Promise<unknown> {
    return Promise.all(this.exits.map((exit) => named(exit, () => action(exit))));
  }

  private async newContext(exit: SinkExit): Promise<SinkContext> {
    const scratch = this.files.newPath('sink');
    await mkdir(scratch);
    return { ...this.contextOf(exit.node.uid), scratch };
  }
}

function named(exit: SinkExit, action: () => Promise<void>): Promise<void> {
  return StepError.around(`sink "${exit.node.name}"`, action);
}
