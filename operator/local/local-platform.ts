/** The platform of `weir run`: processes and folders. */
import { isDeepStrictEqual } from 'node:util';
import type { Release } from '../../api/release.ts';
import type { Status } from '../../api/status.ts';
import type { StreamJob } from '../../api/stream-job.ts';
import type { JobClient } from '../lifecycle/job-client.ts';
import type { JobEvent, Trouble } from '../lifecycle/model.ts';
import { type Desired, type Platform, requireRelease, type Snapshot } from '../lifecycle/platform.ts';
import { LocalDeployment, type ProcessSettings } from './local-deployment.ts';
import { MemoryShelf } from './memory-shelf.ts';

/** A job as it has been read from its files. */
export interface LocalJob {
  document: Omit<StreamJob, 'metadata'> & { metadata: { name: string; namespace: string } };
  release: Release;
  /** The values of the params from Secrets, by the name of their variable. */
  secrets: Record<string, string>;
}

export interface LocalSettings extends ProcessSettings {
  onEvent(event: JobEvent): void;
}

export class LocalPlatform implements Platform {
  readonly shelf = new MemoryShelf();
  readonly #settings: LocalSettings;
  /** Also of earlier versions, which a rollback may bring back. */
  readonly #secrets: Record<string, string>;
  readonly #deployments = new Map<string, LocalDeployment>();
  readonly #removals = new Set<Promise<void>>();
  #job: LocalJob;
  #invalid?: Trouble;
  #generation: number;
  #retries = 0;
  #status?: Status;
  #stopping?: { suspend: true; drain: boolean };

  /** `earlier` is the status from the run before, whose processes are gone. */
  constructor(settings: LocalSettings, job: LocalJob, earlier: Status | undefined) {
    this.#settings = settings;
    this.#job = job;
    this.#secrets = { ...job.secrets };
    this.#generation = (earlier?.observedGeneration ?? 0) + 1;
    if (earlier) {
      const { observedGeneration, lastCheckpoint, lastSavepoint, storageUrl, applied } = earlier;
      this.#status = {
        phase: 'Pending',
        conditions: [],
        restarts: 0,
        observedGeneration,
        lastCheckpoint,
        lastSavepoint,
        storageUrl,
        applied,
      };
    }
  }

  /** The client of the deployment in charge. */
  get client(): JobClient | undefined {
    return this.#inCharge()?.client;
  }

  /** Acts as `kubectl apply` does. */
  apply(job: LocalJob): void {
    const identity = ({ document, release }: LocalJob): string => JSON.stringify([document.spec, release.revision.id]);
    const wasBlocked = this.#invalid !== undefined || this.#status?.blocked !== undefined;
    if (wasBlocked || identity(job) !== identity(this.#job)) this.#generation += 1;
    // As on a cluster, an edited Secret rolls the job.
    if (!isDeepStrictEqual(job.secrets, this.#job.secrets)) this.retry();
    this.#job = job;
    Object.assign(this.#secrets, job.secrets);
    this.#invalid = undefined;
  }

  /** The files now hold a job that cannot be launched. */
  refuse(invalid: Trouble): void {
    this.#generation += 1;
    this.#invalid = invalid;
  }

  /** Acts as a new `spec.restartNonce` does, which a job without a manifest has no place for. */
  retry(): void {
    this.#retries += 1;
    this.#generation += 1;
  }

  suspend(drain: boolean): void {
    this.#stopping = { suspend: true, drain };
  }

  async observe(): Promise<Snapshot> {
    const wish = { generation: this.#generation, suspend: this.#job.document.spec.suspend === true, ...this.#stopping };
    const desired: Desired = this.#invalid
      ? { ...wish, invalid: this.#invalid }
      : { ...wish, release: this.#release() };
    const deployments = [...this.#deployments.values()].map((deployment) => deployment.observe());
    return { desired, status: this.#status, deployments, spareVolumes: [] };
  }

  async saveStatus(status: Status): Promise<void> {
    if (status.lastCheckpoint?.id !== this.#status?.lastCheckpoint?.id) this.#inCharge()?.noteProgress();
    const { document } = this.#job;
    const metadata = { ...document.metadata, generation: this.#generation };
    await this.#settings.directory.write({ ...document, metadata, status });
    this.#status = status;
  }

  record(event: JobEvent): void {
    this.#settings.onEvent(event);
  }

  async deploy(id: string, release: Release | undefined): Promise<void> {
    const deployment =
      this.#deployments.get(id) ??
      new LocalDeployment(id, requireRelease(release), { ...this.#secrets }, this.#settings);
    this.#deployments.set(id, deployment);
    await deployment.start();
  }

  /** Does not wait for the process to end, which would hold up the hand-over. */
  async remove(id: string): Promise<void> {
    const removal = this.#deployments.get(id)?.remove();
    this.#deployments.delete(id);
    // What a failure leaves behind is cleared by the next run.
    if (removal) this.#removals.add(removal.catch(() => {}));
  }

  /** All deployments share one volume, so none is ever spare. */
  async freeVolume(): Promise<void> {}

  /** Ends every process and waits for it. */
  async close(): Promise<void> {
    await Promise.all([...this.#deployments.keys()].map((id) => this.remove(id)));
    await Promise.all(this.#removals);
  }

  #release(): Release {
    const { release } = this.#job;
    if (this.#retries === 0) return release;
    return {
      ...release,
      policy: { ...release.policy, restartNonce: `${release.policy.restartNonce ?? ''}+${this.#retries}` },
    };
  }

  #inCharge(): LocalDeployment | undefined {
    return this.#deployments.get(this.#status?.deployment?.id ?? '');
  }
}
