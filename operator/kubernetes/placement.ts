/** What the state of their nodes means for a job's pods. */
import type { V1Node, V1Pod } from '@kubernetes/client-node';
import type { Trouble } from '../lifecycle/model.ts';

export interface Patience {
  /** How long a pod waits for its node to come back, which saves downloading its state. */
  nodeLossMs: number;
  /** How long a drain is held up while the job moves. Never, when 0. */
  drainMs: number;
}

export interface Placement {
  /** Why the pod has to be replaced by one elsewhere, which cannot have its claim. */
  displaced?: Trouble;
  /** What it is waiting for meanwhile. */
  trouble?: Trouble;
  /** No kubelet will confirm that it has been deleted. */
  isLost?: boolean;
  /** Its node's drain has waited long enough. */
  isOverdue?: boolean;
}

const CORDON = 'node.kubernetes.io/unschedulable';
/** The scheduler's words, before and since Kubernetes 1.33. */
const VOLUME_ELSEWHERE = /volume node affinity conflict|PersistentVolume's node affinity/;

const timeOf = (time: Date | string | undefined): number => Date.parse(String(time));

/** Leaves what `placementOf` reads. */
export function trimNode(node: V1Node): void {
  const { status, lastTransitionTime } = node.status?.conditions?.find(({ type }) => type === 'Ready') ?? {};
  node.metadata = { name: node.metadata!.name };
  node.spec = { taints: node.spec?.taints?.filter(({ key }) => key === CORDON) };
  node.status = { conditions: status ? [{ type: 'Ready', status, lastTransitionTime }] : [] };
}

function unscheduled({ metadata, status }: V1Pod, { nodeLossMs }: Patience, now: number): Placement {
  const scheduling = status?.conditions?.find(({ type }) => type === 'PodScheduled');
  const isTied = scheduling?.status === 'False' && VOLUME_ELSEWHERE.test(scheduling.message ?? '');
  if (!isTied || now - timeOf(metadata!.creationTimestamp) < nodeLossMs) return {};
  const message = `The volume of pod ${metadata!.name} is on a node that cannot take the pod`;
  return { displaced: { reason: 'VolumeUnavailable', message } };
}

function onSilentNode({ metadata, spec }: V1Pod, deadline: number, now: number): Placement {
  const message = `Node ${spec!.nodeName} of pod ${metadata!.name} is not ready`;
  if (now < deadline) {
    const outlook = `Unless it returns by ${new Date(deadline).toISOString()}, the pod is replaced elsewhere`;
    return { trouble: { reason: 'NodeNotReady', message: `${message}. ${outlook}` } };
  }
  const displaced = { reason: 'NodeLost', message };
  return { displaced, trouble: displaced, isLost: true };
}

/** `node` is absent if the pod has none, or if that has been deleted. */
export function placementOf(pod: V1Pod, node: V1Node | undefined, patience: Patience, now: number): Placement {
  if (!pod.spec?.nodeName) return unscheduled(pod, patience, now);
  const created = timeOf(pod.metadata!.creationTimestamp);
  const ready = node?.status?.conditions?.find(({ type }) => type === 'Ready');
  if (ready?.status !== 'True') {
    return onSilentNode(pod, (ready ? timeOf(ready.lastTransitionTime) : created) + patience.nodeLossMs, now);
  }
  const cordon = node!.spec?.taints?.find(({ key }) => key === CORDON);
  if (!cordon) return {};
  const since = timeOf(cordon.timeAdded);
  // A pod that came afterwards tolerates the cordon, and so would its replacement.
  if (created > since) return { isOverdue: true };
  const message = `Node ${pod.spec.nodeName} of pod ${pod.metadata!.name} is cordoned`;
  return { displaced: { reason: 'NodeDraining', message }, isOverdue: !(now - since < patience.drainMs) };
}
