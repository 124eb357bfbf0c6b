/** Repairs of the job in a state folder, whose ledger the command can read for itself. */
import { StateDirectory } from '../operator/local/state-directory.ts';
import { Ledger } from '../runtime/checkpoint/ledger.ts';
import { type Checkpoint, readCheckpoint } from '../runtime/checkpoint/manifest.ts';
import { repairStatusOf } from '../runtime/coordinator/repair-records.ts';
import { locationOf } from '../runtime/savepoint/location.ts';
import { openSavepoint } from '../runtime/savepoint/savepoint.ts';
import type { Json } from '../runtime/sdk/connector.ts';
import { openStore } from '../runtime/storage/open-store.ts';
import type { RepairTarget } from './repair-target.ts';
import { storageOf } from './savepoint-command.ts';

export async function localTarget(stateDir: string): Promise<RepairTarget> {
  const directory = new StateDirectory(stateDir);
  const storage = await storageOf(directory);
  const store = await openStore(storage);
  const ledger = new Ledger(store);
  return {
    howToStart: 'weir run',
    async view() {
      // A run that ends after this has written all that is read below.
      const isStopped = !directory.isInUse();
      const [job, record, requests] = [await directory.read(), await ledger.read(), await directory.readRepairs()];
      const { failingRecord } = job?.status?.repair ?? {};
      return { job, requests, isStopped, status: record && { ...repairStatusOf(record, store.url), failingRecord } };
    },
    async save(repairs) {
      await directory.writeRepairs(repairs);
      // A run that is ending leaves them to the next.
      await (await directory.control())?.activate().catch(() => {});
    },
    async preview(path) {
      const { checkpoint } = await openSavepoint(path, storage);
      const key = (await ledger.read())?.checkpoints.at(-1)?.key;
      // A damaged newest checkpoint is a reason to go back, and no obstacle.
      const newest = key === undefined ? undefined : await readCheckpoint(store, key).catch(() => undefined);
      return { path: locationOf(path), time: checkpoint.time, rereads: newest ? rereadsOf(checkpoint, newest) : [] };
    },
  };
}

function rereadsOf(earlier: Checkpoint, newest: Checkpoint): string[] {
  return newest.sources.flatMap(({ uid, splits }) => {
    const then = new Map(earlier.sources.find((source) => source.uid === uid)?.splits);
    return splits.flatMap(([split, { position }]) => {
      const [from, to] = [shown(then.get(split)?.position), shown(position)];
      return from === to ? [] : `${uid} ${split}: from ${from} to ${to}`;
    });
  });
}

function shown(position: Json | undefined): string {
  if (position === undefined) return 'the start';
  if (typeof position === 'number') return `offset ${position}`;
  const { lines, offset } = position as { lines?: number; offset?: number };
  if (lines !== undefined) return `the end of line ${lines}`;
  return offset === undefined ? JSON.stringify(position) : `offset ${offset}`;
}
