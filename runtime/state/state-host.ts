import type { Key } from '../codec/key-codec.ts';
import type { StateDeclaration, StateDescriptor } from './descriptors.ts';
import { sameState } from './descriptors.ts';
import type { KeyGroupRange } from './key-groups.ts';
import type { StateTable } from './state-table.ts';

export interface Clock {
  now(): number;
}

/** What an epoch gives to the states of one worker. */
export interface StateBinding {
  table: StateTable;
  keyGroups: number;
  range: KeyGroupRange;
  descriptors: readonly StateDescriptor[];
  /** How many timers each queue keeps on the heap. */
  timersInMemory: number;
}

export interface DeclaredState {
  readonly declaration: StateDeclaration;
  bind?(descriptor: StateDescriptor, binding: StateBinding): void;
  /** For state outside the table: a copy of this worker's part, as plain data. */
  snapshot?(): unknown[];
  /** Takes this worker's share of the parts of all workers. */
  restore?(parts: unknown[][], version: number): void;
  /** Stores all that a key shall have, given all that it had in a state of another kind. */
  convert?(old: unknown, key: Key, from: { version: number; kind: string }): void;
}

/**
 * The keyed states of one worker. They are declared when the job's code is loaded, so that a new version can be checked
 * against the stored state before it runs, and bound to a table once that state is restored.
 */
export class StateHost {
  readonly clock: Clock;
  readonly states: DeclaredState[] = [];
  private closed = false;

  constructor(clock: Clock) {
    this.clock = clock;
  }

  declare(state: DeclaredState): void {
    const { uid, name } = state.declaration;
    if (this.closed) {
      throw new Error(`state "${name}" of step "${uid}" must be declared when the step is set up, not while it runs`);
    }
    if (this.find(state.declaration)) throw new Error(`step "${uid}" declares the state "${name}" twice`);
    this.states.push(state);
  }

  find(state: { uid: string; name: string }): DeclaredState | undefined {
    return this.states.find((candidate) => sameState(candidate.declaration, state));
  }

  /** Ends the set-up. */
  declarations(): StateDeclaration[] {
    this.closed = true;
    return this.states.map((state) => state.declaration);
  }

  bind(binding: StateBinding): void {
    for (const descriptor of binding.descriptors) this.find(descriptor)?.bind?.(descriptor, binding);
  }
}
