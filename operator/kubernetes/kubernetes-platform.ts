/** The platform of one StreamJob on a cluster: pods and claims. */
import { createHmac } from 'node:crypto';
import type { CoreV1Event } from '@kubernetes/client-node';
import type { JobDefaults, Release } from '../../api/release.ts';
import { type Status, statusSchema } from '../../api/status.ts';
import { API_VERSION, KIND, PLURAL } from '../../api/stream-job.ts';
import { JobClient } from '../lifecycle/job-client.ts';
import type { JobEvent } from '../lifecycle/model.ts';
import { LaunchRefused, type Platform, requireRelease, type Snapshot } from '../lifecycle/platform.ts';
import type { ClusterView, StreamJobObject } from './cluster-view.ts';
import { DesiredVersion } from './desired-version.ts';
import { Inventory } from './inventory.ts';
import { type KubeApi, KubeError } from './kube-api.ts';
import type { Owner } from './names.ts';
import { JOB_PORT, type Plan, planIn, revisionConfigMap, tokenSecret } from './objects.ts';

const LONGEST_EVENT = 1024;
/** Malformed, too large or invalid. A 403 may be a quota, which can pass. */
const REFUSALS = [400, 413, 422];

export interface Cluster {
  api: KubeApi;
  view: ClusterView;
  defaults: JobDefaults;
  /** Each job's token is derived from this, so that the operator never has to read one. */
  key: string;
  onEvent(owner: Owner, event: JobEvent): void;
}

export class KubernetesPlatform implements Platform {
  readonly #cluster: Cluster;
  readonly #owner: Owner;
  readonly #token: string;
  readonly #desired: DesiredVersion;
  #job: StreamJobObject;
  #inventory: Inventory;

  constructor(cluster: Cluster, job: StreamJobObject) {
    const { namespace, name, uid } = job.metadata;
    this.#cluster = cluster;
    this.#owner = { namespace, name, uid };
    this.#token = createHmac('sha256', cluster.key).update(uid).digest('hex');
    this.#desired = new DesiredVersion(cluster.api, cluster.defaults);
    this.#job = job;
    this.#inventory = new Inventory(this.#owner, cluster.view);
  }

  /** Takes the job as the cache has it, unless that is from before this platform's own last write. */
  update(job: StreamJobObject): void {
    if (BigInt(job.metadata.resourceVersion) >= BigInt(this.#job.metadata.resourceVersion)) this.#job = job;
  }

  async observe(): Promise<Snapshot> {
    const desired = await this.#desired.of(this.#job);
    const inventory = new Inventory(this.#owner, this.#cluster.view);
    this.#inventory = inventory;
    return {
      desired,
      status: statusSchema.safeParse(this.#job.status).data,
      deployments: inventory.deployments().map((deployment) => {
        const address = inventory.coordinatorAddress(deployment.id);
        return {
          ...deployment,
          client: address ? new JobClient(`http://${address}:${JOB_PORT}`, this.#token) : undefined,
        };
      }),
      spareVolumes: inventory.spareClaims().map(({ metadata }) => metadata!.name!),
    };
  }

  async saveStatus(status: Status): Promise<void> {
    this.#job = await this.#cluster.api.replaceStatus(PLURAL, {
      ...this.#job,
      apiVersion: API_VERSION,
      kind: KIND,
      status,
    });
  }

  record(event: JobEvent): void {
    const now = new Date();
    const object: CoreV1Event = {
      apiVersion: 'v1',
      kind: 'Event',
      metadata: { namespace: this.#owner.namespace, generateName: `${this.#owner.name}-` },
      involvedObject: { apiVersion: API_VERSION, kind: KIND, ...this.#owner },
      ...event,
      message: event.message.slice(0, LONGEST_EVENT),
      source: { component: 'weir' },
      count: 1,
      firstTimestamp: now,
      lastTimestamp: now,
    };
    this.#cluster.onEvent(this.#owner, event);
    // It is in the log already, and a namespace that is being deleted takes no events.
    this.#cluster.api.create('events', object).catch(() => {});
  }

  async deploy(id: string, release: Release | undefined): Promise<void> {
    const { api } = this.#cluster;
    try {
      const plan = this.#inventory.plan(id) ?? (await this.#savePlan(id, requireRelease(release)));
      await api.create('secrets', tokenSecret(this.#owner, this.#token));
      for (const pod of this.#inventory.endedPods(id)) await api.delete('pods', pod);
      for (const [resource, object] of this.#inventory.missingParts(plan)) await api.create(resource, object);
    } catch (error) {
      throw error instanceof KubeError && REFUSALS.includes(error.code) ? new LaunchRefused(error.message) : error;
    }
  }

  async remove(id: string): Promise<void> {
    await Promise.all(this.#inventory.partsOf(id).map((part) => this.#cluster.api.delete(...part)));
  }

  async freeVolume(name: string): Promise<void> {
    const claim = this.#inventory.spareClaims().find(({ metadata }) => metadata!.name === name)!;
    await this.#cluster.api.delete('persistentvolumeclaims', claim);
  }

  async #savePlan(id: string, release: Release): Promise<Plan> {
    const configMap = revisionConfigMap(this.#owner, id, release, this.#token);
    await this.#cluster.api.create('configmaps', configMap);
    return planIn(configMap);
  }
}
