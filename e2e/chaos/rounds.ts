/** Deals faults out in rounds. They overlap within a round, and after each the job must commit new output. */
import { setTimeout as sleep } from 'node:timers/promises';
import { type FaultKind, soon } from './faults/fault.ts';
import type { Stage } from './ledger-watch.ts';
import type { Random } from './random.ts';
import type { World } from './world.ts';

export type Moment = Stage | 'upgrade';
export type Hits = Record<'hits' | Moment, number>;

const FAULTS_PER_ROUND = 7;
const ROUND_DEADLINE_MS = 120_000;
const AIM_PATIENCE_MS = 4000;
/** Longer than the job's transaction timeout, its checkpoint timeout and its patience with silent storage. */
const LONG_FAULT_MS = 17_000;
const LONG_FAULT_PERCENT = 2;

export class Rounds {
  readonly hits: Record<string, Hits> = {};
  /** For each round, from the end of its last fault until new output was committed. */
  readonly recoveriesMs: number[] = [];
  readonly #world: World;
  readonly #random: Random;
  /** A fault that hits nothing goes back to its end. */
  readonly #deck: FaultKind[] = [];

  constructor(world: World, random: Random, faults: FaultKind[]) {
    this.#world = world;
    this.#random = random;
    for (const kind of faults) {
      this.hits[kind.name] = { hits: 0, commit: 0, restore: 0, upgrade: 0 };
      this.#deck.splice(random.between(0, this.#deck.length + 1), 0, kind);
    }
  }

  async play(): Promise<void> {
    while (this.#deck.length > 0) {
      const deadline = AbortSignal.timeout(ROUND_DEADLINE_MS);
      const stuck = new Promise<never>((_, reject) => {
        deadline.onabort = () => reject(new Error(`the job is stuck: ${JSON.stringify(this.#world.node.status)}`));
      });
      await Promise.race([this.#round(deadline), stuck]);
      console.error(
        `Round ${this.recoveriesMs.length}: output ${this.recoveriesMs.at(-1)} ms after the last fault, ${this.#deck.length} faults to go`,
      );
    }
  }

  async #round(deadline: AbortSignal): Promise<void> {
    const kinds = [...new Set(this.#deck)].slice(0, FAULTS_PER_ROUND);
    const strikes: Promise<void>[] = [];
    let aim: Moment | undefined = 'commit';
    for (const kind of kinds) {
      this.#deck.splice(this.#deck.indexOf(kind), 1);
      const random = this.#random.fork();
      await new Promise<void>((started) => {
        this.#at(random.chance(70) ? aim : undefined, random, () => {
          strikes.push(this.#strike(kind, random));
          started();
        });
      });
      aim = kind.leadsTo ?? (aim === 'commit' && kind !== kinds[0] ? undefined : aim);
    }
    await Promise.all(strikes);
    const healed = Date.now();
    await this.#world.ledger.progress(deadline);
    this.recoveriesMs.push(Date.now() - healed);
  }

  /** Acts at the moment, or without it if it does not come. */
  #at(moment: Moment | undefined, random: Random, act: () => void): void {
    const world = this.#world;
    if (moment === undefined) {
      setTimeout(act, random.between(100, 800));
    } else if (moment === 'upgrade') {
      const delayMs = random.between(0, 2000);
      void soon(() => world.isUpgrading).then(() => sleep(delayMs).then(act));
    } else {
      const delayMs = random.chance(50) ? 0 : random.between(1, moment === 'commit' ? 15 : 150);
      const onTime = (): void => {
        world.ledger.off(moment, onTime);
        clearTimeout(patience);
        if (delayMs === 0) act();
        else setTimeout(act, delayMs);
      };
      const patience = setTimeout(onTime, AIM_PATIENCE_MS);
      world.ledger.on(moment, onTime);
    }
  }

  async #strike(kind: FaultKind, random: Random): Promise<void> {
    const world = this.#world;
    const durationMs = random.chance(LONG_FAULT_PERCENT) ? LONG_FAULT_MS : random.between(200, 2500);
    let hasHit = false;
    const hit = (detail = ''): void => {
      const { stage } = world.ledger;
      // An edit's own upgrade does not count.
      const moments = [stage ?? [], world.isUpgrading && kind.leadsTo !== 'upgrade' ? 'upgrade' : []].flat();
      for (const count of ['hits', ...moments] as (keyof Hits)[]) this.hits[kind.name]![count]++;
      // The stage may now have been cut short, which the ledger would show only later.
      if (kind.leadsTo === 'restore') world.ledger.stage = undefined;
      hasHit = true;
      world.note(`${kind.name} ${detail} [${moments}]`);
    };
    await kind.strike({ world, random, durationMs, hit });
    world.note(`${kind.name} ${hasHit ? 'is over' : 'missed'}`);
    if (!hasHit) this.#deck.push(kind);
  }
}
