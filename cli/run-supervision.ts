import { conditionOf, type Status } from '../api/status.ts';
import type { JobEvent } from '../operator/lifecycle/model.ts';
import type { LocalOperator } from '../operator/local/local-operator.ts';
import { EXIT, say } from './exit.ts';

/** Follows the job of a `weir run`, tells the user of it, and decides when the run ends. */
export class RunSupervision {
  readonly #how: { watch: boolean; failsFast: boolean };
  #stopping: 'savepoint' | 'drain' | undefined;
  #lastWarning: string | undefined;

  constructor(how: { watch: boolean; failsFast: boolean }) {
    this.#how = how;
  }

  show({ type, message }: JobEvent): void {
    if (type === 'Warning') this.#lastWarning = message;
    say(message);
  }

  stop(operator: LocalOperator, drain: boolean): void {
    if (this.#stopping === 'savepoint') return;
    if (!this.#stopping) say(drain ? 'Draining the job' : 'Stopping with a savepoint');
    this.#stopping = drain ? 'drain' : 'savepoint';
    operator.suspend(drain);
  }

  /** Gives the exit status. */
  async untilEnd(operator: LocalOperator): Promise<number> {
    for (;;) {
      const status = await operator.nextPass();
      const outcome = this.#outcomeOf(status);
      if (outcome === EXIT.failed) {
        const cause = status.phase === 'Failed' ? conditionOf(status, 'Ready')! : status.problem!;
        const how = status.phase === 'Failed' ? '' : ' twice with no progress';
        await operator.giveUp(cause);
        say(`The job failed${how}${cause.message === this.#lastWarning ? '' : `: ${cause.message}`}`);
        if (cause.reason === 'SavepointUnusable') return EXIT.invalid;
      }
      if (outcome !== undefined) return outcome;
    }
  }

  /** Undefined while there is more to wait for. */
  #outcomeOf({ phase, problem }: Status): number | undefined {
    const isAtRest = phase === 'Finished' || phase === 'Suspended';
    if (this.#stopping) return isAtRest ? EXIT.done : undefined;
    if (this.#how.watch) return undefined;
    if (isAtRest) return EXIT.done;
    const repeats = this.#how.failsFast && (problem?.occurrences ?? 0) >= 2;
    return phase === 'Failed' || repeats ? EXIT.failed : undefined;
  }
}
