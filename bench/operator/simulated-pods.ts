/** Stands in for kubelets and for the jobs in their pods. Each pod gets an address of its own, on this host. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import type { V1Pod } from '@kubernetes/client-node';
import { execa } from 'execa';
import { JOB_PATHS, type JobReport } from '../../api/job-control.ts';
import type { KubeApi } from '../../operator/kubernetes/kube-api.ts';
import { LABELS } from '../../operator/kubernetes/names.ts';
import { ObjectCache } from '../../operator/kubernetes/object-cache.ts';
import { JOB_PORT } from '../../operator/kubernetes/objects.ts';

const NETWORK = '10.245';
/** No scheduler has this name, so no node ever gets these pods. */
export const UNSCHEDULED = { spec: { schedulerName: 'simulated' } };

const reports = new Map<string, JobReport>();

function activate(report: JobReport): void {
  const time = new Date().toISOString();
  const lastCheckpoint = { id: 1, time, durationMs: 10, uploadedBytes: 1000, fullBytes: 1000 };
  Object.assign(report, { phase: 'Running', processingSince: time, hasCheckpointed: true, lastCheckpoint });
}

function stop(report: JobReport, requestId: string): void {
  const lastSavepoint = {
    path: 's3://simulated/savepoint',
    time: new Date().toISOString(),
    checkpointId: 1,
    requestId,
  };
  Object.assign(report, { phase: 'Stopped', lastSavepoint });
}

function obey(report: JobReport, path: string, { predecessor, requestId }: Record<string, string>): void {
  if (path === JOB_PATHS.stop) stop(report, requestId!);
  if (path === JOB_PATHS.follow) report.following = 'CaughtUp';
  if (path === JOB_PATHS.follow && requestId) stop(reports.get(new URL(predecessor!).hostname)!, requestId);
  if (path === JOB_PATHS.activate || (path === JOB_PATHS.follow && requestId)) activate(report);
}

function start(api: KubeApi, pod: V1Pod): Promise<V1Pod> {
  const labels = pod.metadata!.labels!;
  const podIP = `${NETWORK}.${Math.floor(reports.size / 250)}.${1 + (reports.size % 250)}`;
  reports.set(podIP, {
    deployment: labels[LABELS.deployment]!,
    revision: labels[LABELS.revision]!,
    phase: 'Standby',
    parallelism: 1,
    restarts: 0,
    hasCheckpointed: false,
    workers: [{ index: 0, pid: 20 }],
  });
  const [{ name, image }] = pod.spec!.containers as [{ name: string; image: string }];
  const imageID = `${image.split(':')[0]}@sha256:${'0'.repeat(64)}`;
  const container = { name, image, imageID, ready: true, restartCount: 0, state: { running: {} } };
  const status = { ...pod.status, phase: 'Running', podIP, containerStatuses: [container] };
  return api.replaceStatus('pods', { ...pod, apiVersion: 'v1', kind: 'Pod', status });
}

/** Calls `onPod` with the job's name when a pod has been created. */
export async function simulatePods(api: KubeApi, signal: AbortSignal, onPod: (job: string) => void): Promise<void> {
  await execa`ip route add local ${NETWORK}.0.0/16 dev lo`;
  const server = createServer(async (request, response) => {
    const report = reports.get(request.socket.localAddress!)!;
    if (request.method === 'POST') obey(report, request.url!, (await json(request)) as Record<string, string>);
    response.end(JSON.stringify(report));
  });
  await once(server.listen({ host: '0.0.0.0', port: JOB_PORT, signal }), 'listening');
  const pods = new ObjectCache<V1Pod>(api, {
    resource: 'pods',
    keyOf: ({ metadata }) => metadata!.name!,
    onError: console.error,
    onChange(name) {
      const [pod] = pods.of(name);
      if (!pod || pod.status!.podIP || pod.metadata!.deletionTimestamp) return;
      onPod(pod.metadata!.labels![LABELS.job]!);
      start(api, pod).catch(console.error);
    },
  });
  pods.start(signal);
}
