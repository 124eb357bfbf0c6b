import { hash } from 'node:crypto';

/** The same seed gives the same choices. */
export class Random {
  readonly #seed: string;
  #draws = 0;

  constructor(seed: string) {
    this.#seed = seed;
  }

  /** From `low` up to, but without, `high`. */
  between(low: number, high: number): number {
    const share = hash('sha256', `${this.#seed} ${this.#draws++}`, 'buffer').readUInt32BE() / 2 ** 32;
    return low + Math.floor(share * (high - low));
  }

  chance(percent: number): boolean {
    return this.between(0, 100) < percent;
  }

  /** Undefined if there is none. */
  pick<T>(choices: readonly T[]): T | undefined {
    return choices[this.between(0, choices.length)];
  }

  /** For something whose number of draws depends on timing. */
  fork(): Random {
    return new Random(`${this.#seed}/${this.#draws++}`);
  }
}
