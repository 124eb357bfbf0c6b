import pWaitFor from 'p-wait-for';
import type { Random } from '../random.ts';
import type { World } from '../world.ts';

export interface Strike {
  world: World;
  random: Random;
  /** How long a fault that lasts is to last. */
  durationMs: number;
  /** Call at the moment when the fault is seen to hit something. One that never does is not counted. */
  hit(detail?: string): void;
}

export interface FaultKind {
  name: string;
  /** What it tends to set off, which the next fault may be aimed at. */
  leadsTo?: 'restore' | 'upgrade';
  /** Takes so long that the run has fewer of it. */
  isSlow?: boolean;
  /** Resolves when the fault is over. */
  strike(strike: Strike): Promise<void>;
}

/** How long a fault waits for something to hit. */
const PATIENCE_MS = 4000;

/** Tells whether the condition has come true in time. */
export function soon(condition: () => boolean): Promise<boolean> {
  return pWaitFor(condition, { interval: 20, timeout: PATIENCE_MS }).then(
    () => true,
    () => false,
  );
}
