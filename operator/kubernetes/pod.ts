/** Builds a job's pods. They meet the `restricted` Pod Security Standard unless a pod template says otherwise. */
import type { V1Affinity, V1Container, V1EnvVar, V1Pod, V1PodSpec, V1Probe, V1Volume } from '@kubernetes/client-node';
import { JOB_PATHS } from '../../api/job-control.ts';
import { POD_ENV, type PodAssignment } from '../../api/revision.ts';
import { configMapName, JOB_CONTAINER, LABELS, type Owner, ownedMetadata, podName, serviceName } from './names.ts';
import {
  CODE_FOLDER,
  CODE_KEY,
  deploymentLabels,
  JOB_PORT,
  type Plan,
  REVISION_FILE,
  REVISION_FOLDER,
  TOKEN_KEY,
  workersOf,
} from './objects.ts';
import { overlay } from './overlay.ts';
import { templateEnvironment } from './secret-references.ts';

const SECRETS_FOLDER = '/etc/weir-secrets';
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

/** A second copy of what the template puts into the environment, which tells the runtime what to redact. */
function secretVolumes(plan: Plan): V1Volume[] {
  return templateEnvironment(plan.pods).map(({ name, key }, index) => ({
    name: `weir-secret-${index}`,
    secret: { secretName: name, items: key === undefined ? undefined : [{ key, path: key }], optional: true },
  }));
}

function environment(owner: Owner, plan: Plan, index: number): V1EnvVar[] {
  const assignment: PodAssignment = {
    deployment: plan.deployment,
    podIndex: index,
    workers: workersOf(plan, index),
    volume: STATE_FOLDER,
    listen: { host: '0.0.0.0', port: JOB_PORT },
    coordinator: index === 0 ? undefined : `http://${serviceName(plan.deployment)}.${owner.namespace}.svc:${JOB_PORT}`,
    ...plan.consent,
    secretFolders: secretVolumes(plan).map(({ name }) => `${SECRETS_FOLDER}/${name}`),
  };
  return [
    { name: POD_ENV.revisionFile, value: `${REVISION_FOLDER}/${REVISION_FILE}` },
    { name: POD_ENV.assignment, value: unexpandedJson(assignment) },
    { name: POD_ENV.address, valueFrom: { fieldRef: { fieldPath: 'status.podIP' } } },
    fromSecret(POD_ENV.token, { name: plan.tokenSecret, key: TOKEN_KEY }),
    ...storageCredentials(plan.pods.storageSecret),
    ...plan.pods.secretParams.map(({ env, secret }) => fromSecret(env, secret)),
  ];
}

function container(owner: Owner, plan: Plan, index: number): V1Container {
  const probe = (path: string): V1Probe => ({ httpGet: { path, port: 'http' }, timeoutSeconds: 5 });
  return {
    name: JOB_CONTAINER,
    image: plan.pods.image,
    imagePullPolicy: plan.pods.imagePullPolicy,
    command: ['node', '/app/dist/runtime/supervisor/main.js'],
    env: environment(owner, plan, index),
    ports: [{ name: 'http', containerPort: JOB_PORT }],
    resources: plan.pods.resources,
    readinessProbe: { ...probe(JOB_PATHS.ready), periodSeconds: 5 },
    livenessProbe: { ...probe(JOB_PATHS.health), periodSeconds: 10, failureThreshold: 6 },
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ['ALL'] } },
    volumeMounts: [
      { name: 'weir-revision', mountPath: REVISION_FOLDER, readOnly: true },
      { name: 'weir-state', mountPath: STATE_FOLDER },
      { name: 'weir-tmp', mountPath: '/tmp' },
      ...secretVolumes(plan).map(({ name }) => ({ name, mountPath: `${SECRETS_FOLDER}/${name}`, readOnly: true })),
    ],
  };
}

function volumes(owner: Owner, plan: Plan, index: number): V1Volume[] {
  const { deployment, codeFile } = plan;
  const claimName = plan.claims[index];
  const items = [{ key: REVISION_FILE, path: REVISION_FILE }];
  if (codeFile) items.push({ key: CODE_KEY, path: `${CODE_FOLDER}/${codeFile}` });
  const state = claimName ? { persistentVolumeClaim: { claimName } } : { emptyDir: {} };
  return [
    { name: 'weir-revision', configMap: { name: configMapName(owner, deployment), items } },
    { name: 'weir-state', ...state },
    { name: 'weir-tmp', emptyDir: {} },
    ...secretVolumes(plan),
  ];
}

/** A ReadWriteOnce claim can be shared with the pod's predecessor only on the same node. */
function besidePredecessor(owner: Owner, index: number): V1Affinity {
  const matchLabels = { [LABELS.job]: owner.name, [LABELS.podIndex]: String(index) };
  const podAffinityTerm = { labelSelector: { matchLabels }, topologyKey: 'kubernetes.io/hostname' };
  return { podAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, podAffinityTerm }] } };
}

/** `image` is the one that the deployment's other pods run. */
export function jobPod(owner: Owner, plan: Plan, index: number, image?: string): V1Pod {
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
  const pinned = image && { containers: [{ name: JOB_CONTAINER, image }] };
  // The operator finds its pods by their labels, so those win over the template's.
  const metadata = overlay(
    template.metadata ?? {},
    ownedMetadata(owner, podName(owner, plan.deployment, index), labels),
  );
  return { apiVersion: 'v1', kind: 'Pod', metadata, spec: overlay(overlay(spec, template.spec), pinned) };
}

/** For a container's environment or arguments, in which Kubernetes would expand $(NAME). */
export function unexpandedJson(value: object): string {
  return JSON.stringify(value).replaceAll('$', '\\u0024');
}
