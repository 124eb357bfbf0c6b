/** The cluster that `npm run e2e` has set up, and what tests do to it. */
import { Client } from 'minio';
import pWaitFor from 'p-wait-for';
import { userConnection } from '../../operator/kubernetes/connection.ts';
import { KubeApi } from '../../operator/kubernetes/kube-api.ts';
import { choosePlatform } from './choose-platform.ts';
import { Kubectl } from './kubectl.ts';
import { run } from './programs.ts';
import { BUCKET, readServices } from './services.ts';

export const platform = await choosePlatform(process.env.WEIR_E2E_CLUSTER);
export const services = readServices(platform);
export const kubectl = new Kubectl(platform);
export const connection = await userConnection();
/** For polling, which kubectl is too slow for. */
export const api = new KubeApi(connection);

const { hostname, port } = new URL(services.minio.endpoint);
export const bucket = new Client({ ...services.minio, endPoint: hostname, port: Number(port), useSSL: false });

const nodes = await kubectl.get('nodes', '--selector=!node-role.kubernetes.io/control-plane');
/** Tests harm only the second, because they reach Services through the first. */
export const [SAFE_NODE, DOOMED_NODE] = nodes.items.map(({ metadata }) => metadata.name);

/** Gives the first true value of `condition`. */
export async function until(what, condition) {
  const holds = async () => {
    const value = await condition();
    return !!value && pWaitFor.resolveWith(value);
  };
  return pWaitFor(holds, {
    interval: 250,
    timeout: { milliseconds: 240_000, message: `timed out waiting for ${what}` },
  });
}

/** Without those that are being deleted. */
export async function listed(resource, labelSelector, namespace = 'default') {
  const pages = await Array.fromAsync(api.list({ resource, namespace, labelSelector }));
  return pages.flatMap(({ items }) => items).filter(({ metadata }) => !metadata.deletionTimestamp);
}

export async function bucketKeys(prefix) {
  return (await bucket.listObjectsV2(BUCKET, prefix, true).toArray()).map(({ name }) => name);
}

export async function killContainer({ spec, status }) {
  const id = status.containerStatuses[0].containerID.replace('containerd://', '');
  await platform.onNode(spec.nodeName, ['ctr', '--namespace=k8s.io', 'tasks', 'kill', '--signal=SIGKILL', id]);
}

/** Where the pod's claim is on its node. */
export async function volumePath({ spec }) {
  const { claimName } = spec.volumes.find((volume) => volume.persistentVolumeClaim).persistentVolumeClaim;
  const { volumeName } = (await kubectl.get('persistentvolumeclaim', claimName)).spec;
  return (await kubectl.get('persistentvolume', volumeName)).spec.local.path;
}

export function operatorPods() {
  return listed('pods', 'app.kubernetes.io/name=weir-operator');
}

export async function leader() {
  return (await api.get('leases', 'default', 'weir-operator')).spec.holderIdentity;
}

/** Runs `helm upgrade`, and waits until none of the old operators is left. */
export async function setChartValues(values) {
  const settings = Object.entries(values).flatMap(([name, value]) => [
    '--set-json',
    `${name}=${JSON.stringify(value)}`,
  ]);
  await run`${platform.shell} helm upgrade weir charts/weir --reuse-values ${settings}`;
  await kubectl.run('rollout', 'status', 'deployment/weir-operator', '--timeout=180s');
  const { replicas } = (await kubectl.get('deployment', 'weir-operator')).spec;
  await until('the old operators to go', async () => {
    const { items } = await kubectl.get('pods', '--selector=app.kubernetes.io/name=weir-operator');
    return items.length === replicas;
  });
}

export async function withoutOperator(act) {
  await setChartValues({ 'operator.replicas': 0 });
  try {
    await act();
  } finally {
    await setChartValues({ 'operator.replicas': 2 });
  }
}
