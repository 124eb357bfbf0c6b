/** `weir/state`: reads savepoints and writes new ones, with no job running. */
import { SavepointDraft } from '../savepoint/draft.ts';
import { type Access, openSavepoint } from '../savepoint/savepoint.ts';
import { temporaryFolder } from '../savepoint/scratch-files.ts';
import { findState, rowsOf, rowsOfAll, type StateRow } from '../savepoint/state-rows.ts';
import { EMPTY_CATALOG, type StateDescriptor } from '../state/descriptors.ts';
import { defaultKeyGroups, MOST_KEY_GROUPS } from '../state/key-groups.ts';
import { checkOptionNames } from './options.ts';

export type { BootstrapOptions, SavepointDraft } from '../savepoint/draft.ts';
export type { Access } from '../savepoint/savepoint.ts';
export type { StateRow } from '../savepoint/state-rows.ts';
export type { Change, Rows, ValuePlace } from '../savepoint/workbench.ts';

export interface SavepointReader {
  readonly states: readonly Pick<StateDescriptor, 'uid' | 'name' | 'kind' | 'version' | 'ttlMs'>[];
  /** One row for each key, as `weir state dump` prints them. */
  read<Value = unknown>(uid: string, name: string): AsyncGenerator<StateRow & { value: Value }>;
  /** The rows of every state, in one pass where `read` would make one for each. States take turns. */
  readAll(): AsyncGenerator<StateRow & { uid: string; name: string }>;
  /** Begins a new savepoint with all that this one holds. */
  edit(): SavepointDraft;
}

function accessFrom({ endpoint = process.env.AWS_ENDPOINT_URL, region }: Access): Access {
  return { endpoint, region };
}

/** Opens a folder or an `s3://` URL, and only ever reads it. */
export async function readSavepoint(path: string, options: Access = {}): Promise<SavepointReader> {
  checkOptionNames('readSavepoint', options, ['endpoint', 'region']);
  const access = accessFrom(options);
  const savepoint = await openSavepoint(path, access);
  const { catalog } = savepoint.checkpoint;
  return {
    states: catalog.states.map(({ uid, name, kind, version, ttlMs }) => ({ uid, name, kind, version, ttlMs })),
    async *read<Value>(uid: string, name: string) {
      const state = findState(catalog, uid, name);
      await using scratch = await temporaryFolder();
      for await (const rows of rowsOf(savepoint, state, scratch.path))
        yield* rows as Iterable<StateRow & { value: Value }>;
    },
    async *readAll() {
      await using scratch = await temporaryFolder();
      for await (const [{ uid, name }, rows] of rowsOfAll(savepoint, catalog.states, scratch.path))
        for (const row of rows) yield { uid, name, ...row };
    },
    edit: () => new SavepointDraft(savepoint, access),
  };
}

/** Begins a savepoint that holds nothing. A job that starts from it reads its sources from their beginning. */
export function newSavepoint(options: Access & { maxParallelism?: number } = {}): SavepointDraft {
  checkOptionNames('newSavepoint', options, ['maxParallelism', 'endpoint', 'region']);
  const { maxParallelism: keyGroups = defaultKeyGroups(1) } = options;
  if (!Number.isInteger(keyGroups) || keyGroups < 1 || keyGroups > MOST_KEY_GROUPS)
    throw new TypeError(`newSavepoint: maxParallelism must be a whole number from 1 to ${MOST_KEY_GROUPS}`);
  const parts = [{ bases: [], segments: [], watermarks: [], inFlightFor: [] }];
  const time = new Date().toISOString();
  const checkpoint = { id: 1, time, keyGroups, catalog: EMPTY_CATALOG, sources: [], parts, transactions: [] };
  return new SavepointDraft({ checkpoint }, accessFrom(options));
}
