/** The platform of one StreamJob on a cluster: pods and claims. */
import { createHmac } from 'node:crypto';
import type { CoreV1Event, KubernetesObject, V1ConfigMap } from '@kubernetes/client-node';
import type { JobDefaults, Release } from '../../api/release.ts';
import { type Status, statusSchema } from '../../api/status.ts';
import { API_VERSION, KIND, PLURAL } from '../../api/stream-job.ts';
import { JobClient } from '../lifecycle/job-client.ts';
import type { JobEvent } from '../lifecycle/model.ts';
import { LaunchRefused, NoRoom, type Platform, requireRelease, type Snapshot } from '../lifecycle/platform.ts';
import type { ClusterView, StreamJobObject } from './cluster-view.ts';
import { DesiredVersion } from './desired-version.ts';
import { IMAGE_PIN } from './image-pin.ts';
import { Inventory } from './inventory.ts';
import { type KubeApi, KubeError } from './kube-api.ts';
import type { Owner } from './names.ts';
import { JOB_PORT, type Plan, planIn, revisionConfigMap, tokenSecret, withPlan } from './objects.ts';
import type { Patience } from './placement.ts';
import { ConfigMapShelf } from './release-shelf.ts';

const LONGEST_EVENT = 1024;
/** Malformed, too large or invalid. A 403 may be a quota, which can pass. */
const REFUSALS = [400, 413, 422];

export interface Cluster {
  api: KubeApi;
  view: ClusterView;
  defaults: JobDefaults;
  patience: Patience;
  /** Each job's token is derived from this, so that the operator never has to read one. */
  key: string;
  onEvent(owner: Owner, event: JobEvent): void;
}

export class KubernetesPlatform implements Platform {
  readonly shelf: ConfigMapShelf;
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
    this.shelf = new ConfigMapShelf(cluster.api, this.#owner);
    this.#token = createHmac('sha256', cluster.key).update(uid).digest('hex');
    this.#desired = new DesiredVersion(cluster, (event) => this.record(event));
    this.#job = job;
    this.#inventory = new Inventory(this.#owner, cluster);
  }

  /** Takes the job as the cache has it, unless that is from before this platform's own last write. */
  update(job: StreamJobObject): void {
    if (BigInt(job.metadata.resourceVersion) >= BigInt(this.#job.metadata.resourceVersion)) this.#job = job;
  }

  async observe(): Promise<Snapshot> {
    const desired = await this.#desired.of(this.#job);
    const inventory = new Inventory(this.#owner, this.#cluster);
    this.#inventory = inventory;
    return {
      desired: this.#job.metadata.deletionTimestamp ? { ...desired, suspend: true, deleting: true } : desired,
      status: statusSchema.safeParse(this.#job.status).data,
      deployments: inventory
        .deployments()
        .map((deployment) => ({ ...deployment, client: this.clientOf(deployment.id) })),
      spareVolumes: inventory.spareClaims().map(({ metadata }) => metadata!.name!),
    };
  }

  clientOf(deployment: string): JobClient | undefined {
    const address = this.#inventory.coordinatorAddress(deployment);
    return address ? new JobClient(`http://${address}:${JOB_PORT}`, this.#token) : undefined;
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
      const pin = this.#inventory.imageToPin(id);
      if (pin) await api.patch('configmaps', pin.configMap, { metadata: { annotations: { [IMAGE_PIN]: pin.image } } });
      for (const part of this.#inventory.spentParts(id)) await api.delete(...part);
      for (const [resource, object] of this.#inventory.missingParts(plan)) await api.create(resource, object);
    } catch (error) {
      if (error instanceof KubeError && error.message.includes('exceeded quota')) throw new NoRoom(error.message);
      throw error instanceof KubeError && REFUSALS.includes(error.code) ? new LaunchRefused(error.message) : error;
    }
  }

  async remove(id: string): Promise<void> {
    // Should a pod on a lost node still be running, it is the ledger that fences it.
    const graceOf = (object: KubernetesObject): number | undefined =>
      this.#inventory.isOnLostNode(object) ? 0 : undefined;
    const parts = this.#inventory.partsOf(id);
    await Promise.all(parts.map(([resource, object]) => this.#cluster.api.delete(resource, object, graceOf(object))));
  }

  async freeVolume(name: string): Promise<void> {
    const claim = this.#inventory.spareClaims().find(({ metadata }) => metadata!.name === name)!;
    await this.#cluster.api.delete('persistentvolumeclaims', claim);
  }

  async #savePlan(id: string, release: Release): Promise<Plan> {
    const configMap = revisionConfigMap(this.#owner, id, release, this.#token);
    const plan = planIn(configMap);
    const { api } = this.#cluster;
    const saved =
      (await api.create('configmaps', withPlan(configMap, { ...plan, claims: this.#inventory.chooseClaims(plan) }))) ??
      // An earlier try has made it, perhaps with other claims.
      (await api.get<V1ConfigMap>('configmaps', this.#owner.namespace, configMap.metadata!.name!));
    return planIn(saved!);
  }
}
