/** Builds a job's pods. They meet the `restricted` Pod Security Standard unless a pod template says otherwise. */
import type { V1Affinity, V1Container, V1EnvVar, V1Pod, V1PodSpec, V1Volume } from '@kubernetes/client-node';
import { JOB_PATHS } from '../../api/job-control.ts';
import { POD_ENV, type PodAssignment } from '../../api/revision.ts';
import { claimName, configMapName, LABELS, type Owner, ownedMetadata, podName, serviceName } from './names.ts';
import {
  CODE_FOLDER,
  CODE_KEY,
  deploymentLabels,
  JOB_PORT,
  type Plan,
  REVISION_FILE,
  REVISION_FOLDER,
  TOKEN_KEY,
} from './objects.ts';
import { overlay } from './overlay.ts';

export const JOB_CONTAINER = 'job';
const STATE_FOLDER = '/var/lib/weir';
const USER = 1000;

function fromSecret(name: string, secret: { name: string; key: string; optional?: boolean }): V1EnvVar {
  return { name, valueFrom: { secretKeyRef: secret } };
}

function storageCredentials(secret: string | undefined): V1EnvVar[] {
  if (!secret) return [];
  return [
    ...['AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY'].map((key) => fromSecret(key, { name: secret, key })),
    fromSecret('AWS_SESSION_TOKEN', { name: secret, key: 'AWS_SESSION_TOKEN', optional: true }),
  ];
}

function environment(owner: Owner, plan: Plan, index: number): V1EnvVar[] {
  const assignment: PodAssignment = {
    deployment: plan.deployment,
    podIndex: index,
    workers: [index],
    volume: STATE_FOLDER,
    listen: { host: '0.0.0.0', port: JOB_PORT },
    coordinator: index === 0 ? undefined : `http://${serviceName(plan.deployment)}.${owner.namespace}.svc:${JOB_PORT}`,
    dropState: plan.dropState,
  };
  return [
    { name: POD_ENV.revisionFile, value: `${REVISION_FOLDER}/${REVISION_FILE}` },
    // Kubernetes would expand $(NAME) in a uid.
    { name: POD_ENV.assignment, value: JSON.stringify(assignment).replaceAll('$', '\\u0024') },
    { name: POD_ENV.address, valueFrom: { fieldRef: { fieldPath: 'status.podIP' } } },
    fromSecret(POD_ENV.token, { name: plan.tokenSecret, key: TOKEN_KEY }),
    ...storageCredentials(plan.pods.storageSecret),
    ...plan.pods.secretParams.map(({ env, secret }) => fromSecret(env, secret)),
  ];
}

function container(owner: Owner, plan: Plan, index: number): V1Container {
  const health = { httpGet: { path: JOB_PATHS.health, port: 'http' }, timeoutSeconds: 5 };
  return {
    name: JOB_CONTAINER,
    image: plan.pods.image,
    imagePullPolicy: plan.pods.imagePullPolicy,
    command: ['node', '/app/dist/runtime/supervisor/main.js'],
    env: environment(owner, plan, index),
    ports: [{ name: 'http', containerPort: JOB_PORT }],
    resources: plan.pods.resources,
    readinessProbe: { ...health, periodSeconds: 5 },
    livenessProbe: { ...health, periodSeconds: 10, failureThreshold: 6 },
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ['ALL'] } },
    volumeMounts: [
      { name: 'weir-revision', mountPath: REVISION_FOLDER, readOnly: true },
      { name: 'weir-state', mountPath: STATE_FOLDER },
      { name: 'weir-tmp', mountPath: '/tmp' },
    ],
  };
}

function volumes(owner: Owner, { deployment, codeFile, pods: { volume } }: Plan, index: number): V1Volume[] {
  const items = [{ key: REVISION_FILE, path: REVISION_FILE }];
  if (codeFile) items.push({ key: CODE_KEY, path: `${CODE_FOLDER}/${codeFile}` });
  const state = volume ? { persistentVolumeClaim: { claimName: claimName(owner, volume, index) } } : { emptyDir: {} };
  return [
    { name: 'weir-revision', configMap: { name: configMapName(owner, deployment), items } },
    { name: 'weir-state', ...state },
    { name: 'weir-tmp', emptyDir: {} },
  ];
}

/** A ReadWriteOnce claim can be shared with the pod's predecessor only on the same node. */
function besidePredecessor(owner: Owner, index: number): V1Affinity {
  const matchLabels = { [LABELS.job]: owner.name, [LABELS.podIndex]: String(index) };
  const podAffinityTerm = { labelSelector: { matchLabels }, topologyKey: 'kubernetes.io/hostname' };
  return { podAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, podAffinityTerm }] } };
}

export function jobPod(owner: Owner, plan: Plan, index: number): V1Pod {
  const labels = { ...deploymentLabels(plan), [LABELS.podIndex]: String(index) };
  const spec: V1PodSpec = {
    containers: [container(owner, plan, index)],
    volumes: volumes(owner, plan, index),
    affinity: plan.pods.volume && besidePredecessor(owner, index),
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    imagePullSecrets: plan.pods.imagePullSecrets,
    securityContext: {
      runAsNonRoot: true,
      runAsUser: USER,
      runAsGroup: USER,
      fsGroup: USER,
      // Otherwise a standby's start would change every file of the running pod's state.
      fsGroupChangePolicy: 'OnRootMismatch',
      seccompProfile: { type: 'RuntimeDefault' },
    },
  };
  const { template } = plan.pods;
  // The operator finds its pods by their labels, so those win over the template's.
  const metadata = overlay(
    template.metadata ?? {},
    ownedMetadata(owner, podName(owner, plan.deployment, index), labels),
  );
  return { apiVersion: 'v1', kind: 'Pod', metadata, spec: overlay(spec, template.spec) };
}
