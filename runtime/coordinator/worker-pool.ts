import { EventEmitter, once } from 'node:events';
import { isDeepStrictEqual } from 'node:util';
import type { BirpcReturn } from 'birpc';
import type { Json } from '../sdk/connector.ts';
import type { Tidy } from '../supervisor/link.ts';
import type { Reporter } from '../supervisor/reporting.ts';
import {
  type Channel,
  CODE_CHANGED,
  type CoordinatorApi,
  connectRpc,
  type Failure,
  JobFailure,
  NOT_RUNNING,
  type WorkerApi,
  type WorkerHello,
  type WorkerLost,
  type WorkerStats,
} from '../worker/protocol.ts';
import { LoadMeter } from './load-meter.ts';

/** A worker whose event loop has not turned for this long is taken to be in an endless loop. */
const SILENT_SECONDS = 60;

/** The connection to one worker process. Closing it ends the process. */
export interface WorkerLink extends Channel {
  onClose(listener: () => void): void;
  close(): void;
}

export interface Member {
  readonly index: number;
  readonly link: WorkerLink;
  readonly api: BirpcReturn<WorkerApi, CoordinatorApi>;
  hello?: WorkerHello;
  stats?: WorkerStats;
  ended: boolean;
  silentSeconds: number;
}

/**
 * The workers of one attempt to run the job. The first failure of any of them ends the attempt and all of their
 * processes, so each attempt begins with fresh ones.
 */
export class WorkerPool {
  /** By index. */
  readonly members: (Member | undefined)[];
  /** Records a stand-in for a restored transaction. The epoch sets it. */
  replace: (position: number, transaction: Json) => Promise<void> = () =>
    Promise.reject(new Error('no epoch is running'));
  readonly load = new LoadMeter();
  private readonly log: Reporter;
  private readonly aborter = new AbortController();
  private readonly changes = new EventEmitter();
  private readonly watchdog = setInterval(() => this.checkSilence(), 1000);

  constructor(parallelism: number, log: Reporter) {
    this.members = new Array(parallelism).fill(undefined);
    this.log = log;
  }

  /** Aborted, with the cause, when the attempt is over. */
  get signal(): AbortSignal {
    return this.aborter.signal;
  }

  get missing(): number[] {
    return [...this.members.keys()].filter((index) => this.members[index]?.hello === undefined);
  }

  get allEnded(): boolean {
    return this.members.every((member) => member?.ended);
  }

  add(index: number, link: WorkerLink): void {
    if (this.members[index] !== undefined) this.fail({ reason: 'WorkerLost', message: `worker ${index} was replaced` });
    if (this.signal.aborted) {
      link.close();
      return;
    }
    const relay: Channel = {
      post: link.post,
      on: (listener) =>
        link.on((message) => ('lost' in message ? this.fail((message as WorkerLost).lost) : listener(message))),
    };
    const api = connectRpc<WorkerApi, CoordinatorApi>(this.callsFrom(index), relay, (error) =>
      this.log.failure(error, 'CoordinatorFailed'),
    );
    this.members[index] = { index, link, api, ended: false, silentSeconds: 0 };
    link.onClose(() => this.fail({ reason: 'WorkerLost', message: `lost contact with the pod of worker ${index}` }));
  }

  /** Resolves once `condition` holds or `timeoutMs` has passed, and rejects once the attempt is over. */
  async until(condition: () => boolean, timeoutMs?: number): Promise<void> {
    let timedOut = false;
    const timeOut = (): void => {
      timedOut = true;
      this.changed();
    };
    const timeout = timeoutMs === undefined ? undefined : setTimeout(timeOut, timeoutMs);
    while (!this.signal.aborted && !timedOut && !condition()) await once(this.changes, 'change');
    clearTimeout(timeout);
    this.signal.throwIfAborted();
  }

  /** Gives up on work, such as a call to storage that hangs, once the attempt is over. */
  async during<T>(work: () => Promise<T>): Promise<T> {
    this.signal.throwIfAborted();
    let isSettled = false;
    const working = work();
    const settle = (): void => {
      isSettled = true;
      this.changed();
    };
    working.then(settle, settle);
    await this.until(() => isSettled);
    return working;
  }

  /** Has `until` look at its condition again. */
  changed(): void {
    this.changes.emit('change');
  }

  /** What every worker has built. All must have said hello. */
  description(): WorkerHello['description'] {
    const [first, ...others] = this.members.map((member) => member!.hello!.description);
    if (others.some(({ code }) => code !== first!.code)) throw new JobFailure(CODE_CHANGED);
    if (others.every((other) => isDeepStrictEqual(other, first))) return first!;
    throw new JobFailure({
      reason: 'CodeInvalid',
      message: 'the job must build the same steps and states on every worker',
    });
  }

  /** Calls every worker at once. */
  async all<T>(call: (member: Member) => Promise<T>): Promise<T[]> {
    this.signal.throwIfAborted();
    return Promise.all(this.members.map((member) => call(member!)));
  }

  tellSupervisors(message: Tidy): void {
    for (const member of this.members) member?.link.post(message);
  }

  /** Ends the attempt, unless it has ended already. */
  fail(failure: Failure): void {
    if (this.signal.aborted) return;
    const cause = new JobFailure(failure);
    this.aborter.abort(cause);
    clearInterval(this.watchdog);
    for (const member of this.members) {
      member?.api.$close(cause);
      member?.link.close();
    }
    this.changed();
  }

  private callsFrom(index: number): CoordinatorApi {
    const update = (change: Partial<Member>): void => {
      Object.assign(this.members[index]!, change);
      this.changed();
    };
    return {
      hello: (hello) => update({ hello }),
      failed: (failure) => this.fail(failure),
      ended: () => update({ ended: true }),
      replace: (position, transaction) => this.replace(position, transaction),
      stats: (stats) => {
        update({ stats, silentSeconds: 0 });
        this.load.note(this.members.map((member) => member?.stats?.load));
        const others = this.members.flatMap((other) =>
          other?.index === index ? [] : ((other?.stats ?? NOT_RUNNING).slowestWatermark ?? []),
        );
        return others.length > 0 ? Math.min(...others) : null;
      },
    };
  }

  private checkSilence(): void {
    for (const member of this.members) {
      if (member === undefined || ++member.silentSeconds < SILENT_SECONDS) continue;
      const message = `worker ${member.index} has not responded for ${SILENT_SECONDS} s: the job's code may be in an endless loop`;
      this.fail({ reason: 'WorkerUnresponsive', message });
    }
  }
}
