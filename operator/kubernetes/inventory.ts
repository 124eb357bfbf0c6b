/** What exists of one job, and what its deployments still lack. */
import type { KubernetesObject, V1ConfigMap, V1Pod } from '@kubernetes/client-node';
import type { ObservedDeployment } from '../lifecycle/model.ts';
import type { ClusterView } from './cluster-view.ts';
import { hasStrayed, IMAGE_PIN, runningImage } from './image-pin.ts';
import type { Resource } from './kube-api.ts';
import { claimName, isOwnedBy, jobKey, LABELS, type Owner, podName, serviceName } from './names.ts';
import {
  claimLabels,
  coordinatorService,
  disruptionBudget,
  type Plan,
  planIn,
  podIndexes,
  stateClaims,
} from './objects.ts';
import { type Patience, type Placement, placementOf } from './placement.ts';
import { jobPod } from './pod.ts';
import { hasEnded, podTrouble } from './pod-trouble.ts';

export type Part = [Resource, KubernetesObject];

const nameOf = (object: KubernetesObject): string => object.metadata!.name!;
const labelOf = (object: KubernetesObject, label: string): string => object.metadata!.labels![label]!;
const isIn = (id: string) => (object: KubernetesObject) => labelOf(object, LABELS.deployment) === id;
const isStaying = (object: KubernetesObject): boolean => !object.metadata!.deletionTimestamp;
const parts = (resource: Resource, objects: KubernetesObject[]): Part[] => objects.map((object) => [resource, object]);

export class Inventory {
  readonly #owner: Owner;
  readonly #pods: V1Pod[];
  readonly #configMaps: V1ConfigMap[];
  readonly #services: KubernetesObject[];
  readonly #claims: KubernetesObject[];
  readonly #budgets: KubernetesObject[];
  readonly #placements: Map<V1Pod, Placement>;
  readonly #holdsDrains: boolean;

  constructor(owner: Owner, { view, patience }: { view: ClusterView; patience: Patience }) {
    const key = jobKey(owner.namespace, owner.name);
    // What is left of an earlier job of the same name is Kubernetes' to collect.
    const isOwn = (object: KubernetesObject): boolean => isOwnedBy(object, owner);
    this.#owner = owner;
    this.#pods = view.pods.of(key).filter(isOwn);
    this.#configMaps = view.configMaps.of(key).filter(isOwn);
    this.#services = view.services.of(key).filter(isOwn);
    this.#claims = view.claims.of(key).filter(isOwn);
    this.#budgets = view.budgets.of(key).filter(isOwn);
    this.#holdsDrains = patience.drainMs > 0;
    this.#placements = new Map(
      this.#pods.map((pod) => [
        pod,
        placementOf(pod, view.nodes.of(pod.spec?.nodeName ?? '')[0], patience, Date.now()),
      ]),
    );
  }

  deployments(): ObservedDeployment[] {
    const objects = this.#deletableParts().map(([, object]) => object);
    // The ConfigMap comes last, and is the oldest of a deployment's objects.
    const witnesses = new Map(objects.map((object) => [labelOf(object, LABELS.deployment), object]));
    return [...witnesses].map(([id, witness]) => {
      const plan = this.plan(id);
      const placements = this.#placementsOf(id);
      const isUnpinned = this.imageToPin(id) !== undefined;
      return {
        id,
        revision: labelOf(witness, LABELS.revision),
        createdAt: String(witness.metadata!.creationTimestamp),
        complete:
          plan !== undefined && !isUnpinned && this.missingParts(plan).length + this.spentParts(id).length === 0,
        trouble: placements.find(({ trouble }) => trouble)?.trouble ?? podTrouble(this.#pods.filter(isIn(id))),
        mustMove: placements.find(({ displaced }) => displaced)?.displaced?.message,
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

  /** The image that the deployment's first pod runs, if its ConfigMap does not say so yet. */
  imageToPin(id: string): { configMap: V1ConfigMap; image: string } | undefined {
    const configMap = this.#configMaps.find(isIn(id));
    const image = this.#pinnedImage(id) ? undefined : this.#pods.filter(isIn(id)).map(runningImage).find(Boolean);
    return configMap && image ? { configMap, image } : undefined;
  }

  /** For a new deployment: the job's newest claim for each pod, unless that is where the pod cannot go. */
  chooseClaims(plan: Plan): string[] {
    if (!plan.pods.volume) return [];
    const stranded = this.#pods
      .filter((pod) => this.#placements.get(pod)!.displaced)
      .map((pod) => this.plan(labelOf(pod, LABELS.deployment))?.claims[Number(labelOf(pod, LABELS.podIndex))]);
    const usable = this.#claims
      .filter((claim) => isStaying(claim) && !stranded.includes(nameOf(claim)))
      .toSorted((a, b) => String(a.metadata!.creationTimestamp).localeCompare(String(b.metadata!.creationTimestamp)));
    return podIndexes(plan).map((index) => {
      const labels = Object.entries(claimLabels(plan, index));
      const claim = usable.findLast((candidate) =>
        labels.every(([label, value]) => labelOf(candidate, label) === value),
      );
      return claim ? nameOf(claim) : claimName(this.#owner, plan.deployment, index);
    });
  }

  /** What is to be deleted of a deployment that stays: pods that have to be made anew, and a budget whose time is up. */
  spentParts(id: string): Part[] {
    const pin = this.#pinnedImage(id);
    const pods = this.#pods.filter(isIn(id)).filter((pod) => hasEnded(pod) || hasStrayed(pod, pin));
    const budgets = this.#needsBudget(id) ? [] : this.#budgets.filter(isIn(id));
    return [...parts('pods', pods), ...parts('poddisruptionbudgets', budgets)].filter(([, object]) =>
      isStaying(object),
    );
  }

  isOnLostNode(object: KubernetesObject): boolean {
    return this.#placements.get(object)?.isLost === true;
  }

  /** In the order in which to create them. */
  missingParts(plan: Plan): Part[] {
    const owner = this.#owner;
    const lacks = (objects: KubernetesObject[], name: string): boolean =>
      !objects.some((object) => nameOf(object) === name);
    const services = lacks(this.#services, serviceName(plan.deployment)) ? [coordinatorService(owner, plan)] : [];
    const claims = stateClaims(owner, plan).filter((claim) => lacks(this.#claims, nameOf(claim)));
    const indexes = podIndexes(plan).filter((index) => lacks(this.#pods, podName(owner, plan.deployment, index)));
    const pods = indexes.map((index) => jobPod(owner, plan, index, this.#pinnedImage(plan.deployment)));
    const lacksBudget = this.#needsBudget(plan.deployment) && !this.#budgets.some(isIn(plan.deployment));
    return [
      ...parts('services', services),
      ...parts('persistentvolumeclaims', claims),
      ...parts('pods', pods),
      ...parts('poddisruptionbudgets', lacksBudget ? [disruptionBudget(owner, plan)] : []),
    ];
  }

  partsOf(id: string): Part[] {
    return this.#deletableParts().filter(([, object]) => isIn(id)(object));
  }

  /** Claims that no deployment's plan calls for. */
  spareClaims(): KubernetesObject[] {
    const planned = this.#configMaps.flatMap((configMap) => planIn(configMap).claims);
    return this.#claims.filter((claim) => isStaying(claim) && !planned.includes(nameOf(claim)));
  }

  /** A pod on a lost node is among them although it is being deleted, because that would never end. */
  #deletableParts(): Part[] {
    return [
      ...parts('pods', this.#pods),
      ...parts('poddisruptionbudgets', this.#budgets),
      ...parts('services', this.#services),
      ...parts('configmaps', this.#configMaps),
    ].filter(([, object]) => isStaying(object) || this.isOnLostNode(object));
  }

  #placementsOf(id: string): Placement[] {
    return this.#pods.filter(isIn(id)).map((pod) => this.#placements.get(pod)!);
  }

  #needsBudget(id: string): boolean {
    return this.#holdsDrains && !this.#placementsOf(id).some(({ isOverdue }) => isOverdue);
  }

  #pinnedImage(id: string): string | undefined {
    return this.#configMaps.find(isIn(id))?.metadata?.annotations?.[IMAGE_PIN];
  }
}
