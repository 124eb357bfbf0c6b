/** What a checkpoint consists of, and where a job's objects live. */
import type { Watermarks } from '../dataflow/gate-task.ts';
import type { SplitState } from '../dataflow/source-splits.ts';
import type { Json } from '../sdk/connector.ts';
import type { StateCatalog } from '../state/descriptors.ts';
import type { KeyGroupRange } from '../state/key-groups.ts';
import type { FileDigest, ObjectStore } from '../storage/object-store.ts';
import { PROBES } from '../storage/verify.ts';
import { openDocument, StoredDataError } from './format.ts';

export interface StoredFile extends FileDigest {
  key: string;
}

/** A snapshot of RocksDB. Only the key groups in `range` count. */
export interface Base {
  range: KeyGroupRange;
  /** The states that it may hold entries of. */
  stateIds: number[];
  files: (StoredFile & { name: string })[];
}

export interface Segment {
  range: KeyGroupRange;
  file: StoredFile;
  entries: number;
  /** It holds the whole state rather than changes. */
  snapshot?: true;
}

/** One worker's state: its bases, of which there are several only after a rescale, and then its segments in order. */
export interface WorkerPart {
  bases: Base[];
  segments: Segment[];
  /** Operator state and in-flight records. */
  extras?: StoredFile;
  watermarks: [step: string, watermarks: Watermarks][];
  /** The steps that `extras` holds in-flight records for. */
  inFlightFor: string[];
}

export interface StoredSource {
  uid: string;
  kind: string;
  splits: [split: string, state: SplitState][];
}

export interface StoredTransaction {
  uid: string;
  kind: string;
  transaction: Json;
  backup?: StoredFile;
}

export interface Checkpoint {
  id: number;
  time: string;
  keyGroups: number;
  catalog: StateCatalog;
  sources: StoredSource[];
  /** By worker. */
  parts: WorkerPart[];
  /** The output that this checkpoint commits. */
  transactions: StoredTransaction[];
}

/** Keys hold the epoch, so no instance can overwrite another's objects. */
export const PATHS = {
  ledger: 'ledger/',
  checkpoints: 'checkpoints/',
  data: 'data/',
  imports: 'imports/',
  probes: PROBES,
  record: (sequence: number): string => `ledger/${String(sequence).padStart(12, '0')}.json`,
  checkpoint: (epoch: number, id: number): string => `checkpoints/${epoch}/${id}.json`,
  file: (epoch: number, name: string): string => `data/${epoch}/${name}`,
  /** A standby has no epoch yet, so its copy of a savepoint is filed under the take-over that it hopes to make. */
  imported: (takeOver: number, deployment: string): string => `imports/${takeOver}/${deployment}/`,
  /** The epoch or take-over that a key is filed under. */
  numberOf: (key: string): number => Number(key.split('/')[1]),
} as const;

/** The files that restoring the state needs. After a rescale several parts name the same file, which is listed once. */
export function stateFilesOf(parts: readonly WorkerPart[]): StoredFile[] {
  const files = parts.flatMap(({ bases, segments, extras }) => [
    ...bases.flatMap((base) => base.files),
    ...segments.map((segment) => segment.file),
    ...(extras ? [extras] : []),
  ]);
  return [...new Map(files.map((file) => [file.key, file])).values()];
}

export function totalSize(files: readonly StoredFile[]): number {
  return files.reduce((sum, file) => sum + file.size, 0);
}

export async function readCheckpoint(store: ObjectStore, key: string): Promise<Checkpoint> {
  const bytes = await store.get(key);
  if (bytes === undefined) throw new StoredDataError(`the checkpoint ${store.url}/${key} is missing`);
  return openDocument<Checkpoint>(bytes, `${store.url}/${key}`);
}
