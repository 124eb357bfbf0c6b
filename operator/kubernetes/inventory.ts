/** What exists of one job, and what its deployments still lack. */
import type { KubernetesObject, V1ConfigMap, V1Pod } from '@kubernetes/client-node';
import type { ObservedDeployment } from '../lifecycle/model.ts';
import type { ClusterView } from './cluster-view.ts';
import type { Resource } from './kube-api.ts';
import { isOwnedBy, jobKey, LABELS, type Owner, podName, serviceName } from './names.ts';
import { coordinatorService, type Plan, planIn, podIndexes, stateClaims } from './objects.ts';
import { jobPod } from './pod.ts';
import { hasEnded, podTrouble } from './pod-trouble.ts';

export type Part = [Resource, KubernetesObject];

const nameOf = (object: KubernetesObject): string => object.metadata!.name!;
const labelOf = (object: KubernetesObject, label: string): string => object.metadata!.labels![label]!;
const isIn = (id: string) => (object: KubernetesObject) => labelOf(object, LABELS.deployment) === id;
const isStaying = (object: KubernetesObject): boolean => !object.metadata!.deletionTimestamp;

export class Inventory {
  readonly #owner: Owner;
  readonly #pods: V1Pod[];
  readonly #configMaps: V1ConfigMap[];
  readonly #services: KubernetesObject[];
  readonly #claims: KubernetesObject[];

  constructor(owner: Owner, view: ClusterView) {
    const key = jobKey(owner.namespace, owner.name);
    // What is left of an earlier job of the same name is Kubernetes' to collect.
    const isOwn = (object: KubernetesObject): boolean => isOwnedBy(object, owner);
    this.#owner = owner;
    this.#pods = view.pods.of(key).filter(isOwn);
    this.#configMaps = view.configMaps.of(key).filter(isOwn);
    this.#services = view.services.of(key).filter(isOwn);
    this.#claims = view.claims.of(key).filter(isOwn);
  }

  deployments(): ObservedDeployment[] {
    const objects = [...this.#pods, ...this.#services, ...this.#configMaps].filter(isStaying);
    // The ConfigMap comes last, and is the oldest of a deployment's objects.
    const witnesses = new Map(objects.map((object) => [labelOf(object, LABELS.deployment), object]));
    return [...witnesses].map(([id, witness]) => {
      const plan = this.plan(id);
      const pods = this.#pods.filter(isIn(id)).toSorted((a, b) => nameOf(a).localeCompare(nameOf(b)));
      return {
        id,
        revision: labelOf(witness, LABELS.revision),
        createdAt: String(witness.metadata!.creationTimestamp),
        complete: plan !== undefined && this.missingParts(plan).length === 0 && this.endedPods(id).length === 0,
        trouble: podTrouble(pods),
      };
    });
  }

  plan(id: string): Plan | undefined {
    const configMap = this.#configMaps.find(isIn(id));
    return configMap && planIn(configMap);
  }

  coordinatorAddress(id: string): string | undefined {
    const pod = this.#pods.find((candidate) => nameOf(candidate) === podName(this.#owner, id, 0));
    return pod?.status?.phase === 'Running' ? pod.status.podIP : undefined;
  }

  endedPods(id: string): V1Pod[] {
    return this.#pods.filter(isIn(id)).filter(isStaying).filter(hasEnded);
  }

  /** In the order in which to create them. */
  missingParts(plan: Plan): Part[] {
    const owner = this.#owner;
    const lacks = (objects: KubernetesObject[], name: string): boolean =>
      !objects.some((object) => nameOf(object) === name);
    const services = lacks(this.#services, serviceName(plan.deployment)) ? [coordinatorService(owner, plan)] : [];
    const claims = stateClaims(owner, plan).filter((claim) => lacks(this.#claims, nameOf(claim)));
    const indexes = podIndexes(plan).filter((index) => lacks(this.#pods, podName(owner, plan.deployment, index)));
    return [
      ...services.map((service): Part => ['services', service]),
      ...claims.map((claim): Part => ['persistentvolumeclaims', claim]),
      ...indexes.map((index): Part => ['pods', jobPod(owner, plan, index)]),
    ];
  }

  partsOf(id: string): Part[] {
    const parts = [
      ...this.#pods.map((pod): Part => ['pods', pod]),
      ...this.#services.map((service): Part => ['services', service]),
      ...this.#configMaps.map((configMap): Part => ['configmaps', configMap]),
    ];
    return parts.filter(([, object]) => isIn(id)(object) && isStaying(object));
  }

  /** Claims that no deployment's plan calls for. */
  spareClaims(): KubernetesObject[] {
    const planned = this.#configMaps.flatMap((configMap) => stateClaims(this.#owner, planIn(configMap))).map(nameOf);
    return this.#claims.filter((claim) => isStaying(claim) && !planned.includes(nameOf(claim)));
  }
}
