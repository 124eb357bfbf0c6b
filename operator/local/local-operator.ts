/** Runs the reconciler over one job on this machine. */
import { randomBytes } from 'node:crypto';
import { messageOf } from '../../api/errors.ts';
import type { Status } from '../../api/status.ts';
import type { JobClient } from '../lifecycle/job-client.ts';
import type { Pace, Trouble } from '../lifecycle/model.ts';
import { Reconciler } from '../lifecycle/reconciler.ts';
import { type LocalJob, LocalPlatform, type LocalSettings } from './local-platform.ts';
import { abandoned } from './state-directory.ts';

const POLL_MS: Record<Pace, number> = { handOver: 5, transition: 25, steady: 200 };

export class LocalOperator {
  readonly #platform: LocalPlatform;
  readonly #reconciler: Reconciler;
  readonly #onEvent: LocalSettings['onEvent'];
  #wakeUp = Promise.withResolvers<void>();
  #timer?: NodeJS.Timeout;
  #status?: Status;
  #lastFailure?: string;

  constructor(settings: Omit<LocalSettings, 'onChange' | 'token'>, job: LocalJob, earlier: Status | undefined) {
    const token = randomBytes(32).toString('hex');
    this.#platform = new LocalPlatform({ ...settings, token, onChange: () => this.#wakeUp.resolve() }, job, earlier);
    this.#reconciler = new Reconciler(this.#platform);
    this.#onEvent = settings.onEvent;
    this.#wakeUp.resolve();
  }

  get client(): JobClient | undefined {
    return this.#platform.client;
  }

  apply(job: LocalJob): void {
    this.#platform.apply(job);
    this.#wakeUp.resolve();
  }

  refuse(invalid: Trouble): void {
    this.#platform.refuse(invalid);
    this.#wakeUp.resolve();
  }

  retry(): void {
    this.#platform.retry();
    this.#wakeUp.resolve();
  }

  suspend(drain: boolean): void {
    this.#platform.suspend(drain);
    this.#wakeUp.resolve();
  }

  /** Waits until a pass is due, and makes it. Throws if the status cannot be saved. */
  async nextPass(): Promise<Status> {
    await this.#wakeUp.promise;
    clearTimeout(this.#timer);
    this.#wakeUp = Promise.withResolvers();
    const { status, pace, errors } = await this.#reconciler.pass();
    const failure = errors.map(messageOf).join('; ');
    if (failure && failure !== this.#lastFailure) {
      this.#onEvent({ type: 'Warning', reason: 'ActionFailed', message: `Trying again after: ${failure}` });
    }
    this.#lastFailure = failure;
    this.#timer = setTimeout(this.#wakeUp.resolve, POLL_MS[failure ? 'steady' : pace]);
    this.#status = status;
    return status;
  }

  /** Records that the job is left to fail, whatever its restart strategy would do next. */
  async giveUp({ reason, message }: Trouble): Promise<void> {
    if (this.#status) await this.#platform.saveStatus(abandoned(this.#status, reason, message));
  }

  async close(): Promise<void> {
    clearTimeout(this.#timer);
    await this.#platform.close();
  }
}
