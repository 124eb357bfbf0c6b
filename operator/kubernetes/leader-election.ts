/**
 * Lets one operator at a time work, by a Lease. It saves wasted effort and no more: with two at work, status writes
 * still conflict and the ledger still fences.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import type { KubernetesObject } from '@kubernetes/client-node';
import type { KubeApi } from './kube-api.ts';

interface Lease extends KubernetesObject {
  spec: { holderIdentity?: string; leaseDurationSeconds?: number; renewTime?: string };
}

export interface Candidacy {
  name: string;
  identity: string;
  /** How long a leader that has died is waited for. */
  durationMs: number;
  onError(error: unknown): void;
}

const TRIES_PER_DURATION = 8;
/** The leader gives up this much earlier than others take over. */
const SAFE_SHARE = 2 / 3;

export class LeaderElection {
  readonly #api: KubeApi;
  readonly #candidacy: Candidacy;
  readonly #resigned = new AbortController();
  /** Timed by this process, since clocks differ. */
  #seen?: { version?: string; at: number };
  #trying: Promise<unknown> = Promise.resolve();

  constructor(api: KubeApi, candidacy: Candidacy) {
    this.#api = api;
    this.#candidacy = candidacy;
  }

  /** Whether the API server has answered. */
  get isStanding(): boolean {
    return this.#seen !== undefined;
  }

  /** Resolves once this operator leads, with a signal that is aborted when it no longer does. */
  async lead(): Promise<AbortSignal> {
    while (!(await this.#try())) await this.#pause();
    const lost = new AbortController();
    this.#keep(lost).catch(() => {});
    return lost.signal;
  }

  /** Lets a successor begin at once. */
  async resign(): Promise<void> {
    this.#resigned.abort();
    await this.#trying;
    const lease = await this.#api.get<Lease>('leases', this.#api.namespace, this.#candidacy.name);
    if (lease?.spec.holderIdentity === this.#candidacy.identity)
      await this.#api.replace('leases', { ...lease, spec: {} });
  }

  async #keep(lost: AbortController): Promise<void> {
    const expiry = setTimeout(() => lost.abort(), this.#candidacy.durationMs * SAFE_SHARE);
    try {
      while (!lost.signal.aborted) {
        await this.#pause();
        const holds = await this.#try();
        if (holds === false) break;
        if (holds) expiry.refresh();
      }
    } finally {
      clearTimeout(expiry);
      lost.abort();
    }
  }

  #pause(): Promise<void> {
    return sleep(this.#candidacy.durationMs / TRIES_PER_DURATION, undefined, { signal: this.#resigned.signal });
  }

  /** Gives nothing if it could not find out. */
  #try(): Promise<boolean | undefined> {
    const trying = this.#claim().catch((error) => void this.#candidacy.onError(error));
    this.#trying = trying;
    return trying;
  }

  async #claim(): Promise<boolean> {
    const { name, identity, durationMs } = this.#candidacy;
    const { namespace } = this.#api;
    const lease = await this.#api.get<Lease>('leases', namespace, name);
    const version = lease?.metadata?.resourceVersion;
    if (!this.#seen || this.#seen.version !== version) this.#seen = { version, at: performance.now() };
    const holder = lease?.spec.holderIdentity;
    if (holder && holder !== identity && performance.now() - this.#seen.at < durationMs) return false;
    const claim: Lease = {
      apiVersion: 'coordination.k8s.io/v1',
      kind: 'Lease',
      metadata: lease?.metadata ?? { namespace, name },
      spec: {
        holderIdentity: identity,
        leaseDurationSeconds: Math.ceil(durationMs / 1000),
        // A Lease takes its times in microseconds only.
        renewTime: new Date().toISOString().replace('Z', '000Z'),
      },
    };
    return !!(await (lease ? this.#api.replace('leases', claim) : this.#api.create('leases', claim)));
  }
}
