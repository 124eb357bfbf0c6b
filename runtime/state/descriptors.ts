/** What a job says about its states, and how that is matched with what a checkpoint holds. */
import type { KeyedStateKind } from '../sdk/state.ts';
import { COLLECTION_BIT } from './entry-key.ts';

export type OperatorStateKind = 'split list' | 'union list' | 'broadcast';
export type StateKind = KeyedStateKind | OperatorStateKind | 'timers';

const KEYED_KINDS: readonly StateKind[] = ['value', 'list', 'map', 'reducing', 'aggregating'];

export interface StateDeclaration {
  uid: string;
  name: string;
  kind: StateKind;
  version: number;
  migrates: boolean;
  ttlMs?: number;
}

export interface StateDescriptor extends StateDeclaration {
  /** Stands for the state in its entries' keys. No id is ever used for a second state. */
  id: number;
  /** Entries are migrated only when read, so some may be as old as this. */
  oldestVersion: number;
  /** The time that entries from before the TTL was set count as written at. */
  ttlSince?: number;
}

export interface StateCatalog {
  states: StateDescriptor[];
  nextId: number;
}

/** The catalog of a new epoch, and the states whose entries must be converted to another kind when it starts. */
export interface CatalogChange {
  catalog: StateCatalog;
  conversions: { from: StateDescriptor; to: StateDescriptor }[];
}

export const EMPTY_CATALOG: StateCatalog = { states: [], nextId: 1 };

export function isKeyed({ kind }: Pick<StateDescriptor, 'kind'>): boolean {
  return kind !== 'split list' && kind !== 'union list' && kind !== 'broadcast';
}

export function sameState(a: { uid: string; name: string }, b: { uid: string; name: string }): boolean {
  return a.uid === b.uid && a.name === b.name;
}

/** Why `declared` cannot take over what `stored` holds, if it cannot. */
export function incompatibility(stored: StateDescriptor, declared: StateDeclaration): string | undefined {
  const state = `state "${stored.name}" of step "${stored.uid}"`;
  if (declared.kind !== stored.kind) {
    if (declared.migrates && KEYED_KINDS.includes(stored.kind) && KEYED_KINDS.includes(declared.kind)) return undefined;
    return `${state} was stored as ${stored.kind} state and is now ${declared.kind} state, with no migrate function`;
  }
  if (declared.version < stored.version) {
    return `${state} was stored at version ${stored.version}, which is newer than the job's version ${declared.version}`;
  }
  if (declared.version > stored.oldestVersion && !declared.migrates) {
    return `${state} may hold values of version ${stored.oldestVersion} and is now at version ${declared.version}, with no migrate function`;
  }
  return undefined;
}

/** A declared state that is new, or incompatible with the stored one, starts empty. Undeclared ones are left behind. */
export function changeCatalog(
  previous: StateCatalog,
  declared: readonly StateDeclaration[],
  now: number,
): CatalogChange {
  let { nextId } = previous;
  const conversions: CatalogChange['conversions'] = [];
  const states = declared.map((declaration): StateDescriptor => {
    const stored = previous.states.find((old) => sameState(old, declaration) && !incompatibility(old, declaration));
    const ttlSince = declaration.ttlMs === undefined ? undefined : (stored?.ttlSince ?? now);
    if (stored?.kind === declaration.kind) {
      return { ...declaration, id: stored.id, oldestVersion: stored.oldestVersion, ttlSince };
    }
    if (nextId >= COLLECTION_BIT - 1) throw new RangeError(`a job can declare ${nextId - 1} states in its whole life`);
    const isCollection = declaration.kind === 'list' || declaration.kind === 'map';
    const id = nextId++ | (isCollection ? COLLECTION_BIT : 0);
    const created = { ...declaration, id, oldestVersion: declaration.version, ttlSince };
    if (stored) conversions.push({ from: stored, to: created });
    return created;
  });
  return { catalog: { states, nextId }, conversions };
}
