import type { V1ContainerStatus, V1Pod } from '@kubernetes/client-node';
import type { Trouble } from '../lifecycle/model.ts';

const ROUTINE_WAITS = ['ContainerCreating', 'PodInitializing'];
/** `ErrImagePull` is not among them, but leads to `ImagePullBackOff` within seconds. */
const BAD_IMAGE = ['InvalidImageName', 'ErrImageNeverPull', 'ImagePullBackOff'];
/** A wrong selector or taint is not among these: stopping the old pods would not cure it. */
const FULL = /Insufficient|Too many pods|free ports|anti-affinity|ReadWriteOncePod/;

/** The kubelet has given the pod up, as it does on eviction, so it has to be made anew. */
export function hasEnded(pod: V1Pod): boolean {
  return pod.status?.phase === 'Failed' || pod.status?.phase === 'Succeeded';
}

function containerTrouble({ name, state, lastState }: V1ContainerStatus): Trouble | undefined {
  const reason = state?.waiting?.reason;
  if (!reason || ROUTINE_WAITS.includes(reason)) return undefined;
  const exit = reason === 'CrashLoopBackOff' && lastState?.terminated;
  if (exit)
    return {
      reason,
      message: `container ${name} exited with ${exit.exitCode} (${exit.reason})`,
      crashing: exit.reason === 'OOMKilled',
    };
  return { reason, message: `${reason}: ${state?.waiting?.message ?? name}`, fatal: BAD_IMAGE.includes(reason) };
}

function troubleOf({ metadata, status }: V1Pod): Trouble | undefined {
  if (metadata?.deletionTimestamp) return { reason: 'PodTerminating', message: 'it is being deleted' };
  const scheduling = status?.conditions?.find(({ type }) => type === 'PodScheduled');
  if (scheduling?.status === 'False') {
    const message = scheduling.message ?? 'no node fits';
    return { reason: 'Unschedulable', message, noRoom: FULL.test(message) };
  }
  return [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])]
    .map(containerTrouble)
    .find(Boolean);
}

/** What keeps these pods from running, the worst first. */
export function podTrouble(pods: V1Pod[]): Trouble | undefined {
  const troubles = pods.flatMap((pod) => {
    const trouble = troubleOf(pod);
    return trouble ? [{ ...trouble, message: `Pod ${pod.metadata?.name}: ${trouble.message}` }] : [];
  });
  return troubles.find(({ fatal }) => fatal) ?? troubles[0];
}
