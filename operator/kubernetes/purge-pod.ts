/** The pod that deletes a job's state. It is a job's pod in all that gives access to storage, and runs none of its code. */

import type { V1Pod } from '@kubernetes/client-node';
import { type JobDefaults, resolveRelease } from '../../api/release.ts';
import { jobStorage, POD_ENV } from '../../api/revision.ts';
import { API_VERSION, KIND, parseManifest } from '../../api/stream-job.ts';
import { PURGE_DEADLINE_MS } from '../lifecycle/deletion.ts';
import type { StreamJobObject } from './cluster-view.ts';
import { JOB_CONTAINER, LABELS } from './names.ts';
import { planIn, revisionConfigMap } from './objects.ts';
import { jobPod, unexpandedJson } from './pod.ts';

/** Throws a `ManifestError`. */
export function purgePod({ metadata, spec }: StreamJobObject, defaults: JobDefaults, storageUrl: string): V1Pod {
  const { namespace, name, uid } = metadata;
  const owner = { namespace, name, uid };
  // The code, and the Secrets of its params, may have been deleted along with the job.
  const release = resolveRelease(
    parseManifest({ apiVersion: API_VERSION, kind: KIND, metadata, spec }),
    { path: '' },
    defaults,
  );
  const pods = { ...release.pods, volume: undefined, secretParams: [] };
  const pod = jobPod(owner, planIn(revisionConfigMap(owner, `purge-${uid.slice(0, 5)}`, { ...release, pods }, '')), 0);
  const storage = jobStorage({ namespace, name, storage: { ...release.revision.storage, url: storageUrl } });

  // Without these labels it is no part of a deployment.
  const labels = Object.entries(pod.metadata!.labels!).filter(
    ([label]) => label !== LABELS.managedBy && label !== LABELS.deployment,
  );
  const containers = pod.spec!.containers.map((container) => {
    if (container.name !== JOB_CONTAINER) return container;
    const { readinessProbe, livenessProbe, startupProbe, ...rest } = container;
    const argument = unexpandedJson(storage);
    const env = rest.env!.filter((variable) => variable.name !== POD_ENV.token);
    return { ...rest, env, command: ['node', '/app/dist/runtime/checkpoint/purge-main.js'], args: [argument] };
  });
  const volumes = pod.spec!.volumes!.map((volume) =>
    volume.name === 'weir-revision' ? { name: volume.name, emptyDir: {} } : volume,
  );
  return {
    ...pod,
    metadata: { ...pod.metadata, labels: Object.fromEntries(labels) },
    spec: {
      ...pod.spec,
      containers,
      volumes,
      restartPolicy: 'OnFailure',
      activeDeadlineSeconds: PURGE_DEADLINE_MS / 1000,
    },
  };
}
