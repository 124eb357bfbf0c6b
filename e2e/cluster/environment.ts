/** A cluster with Weir installed, local volumes, and Kafka and MinIO within reach of its pods. */
import type { V1NodeList } from '@kubernetes/client-node';
import { Kubectl } from './kubectl.ts';
import type { Platform } from './platform.ts';
import { runAloud } from './programs.ts';
import { BUCKET, type Services, startServices, stopServices } from './services.ts';

const IMAGE = { repository: 'localhost/weir', tag: 'dev' };
/** Nothing provisions local volumes, and one that has been released is not used again. */
const VOLUMES_PER_NODE = 32;

export async function setUp(platform: Platform): Promise<void> {
  await platform.up();
  const services = await startServices(platform);
  await platform.provideImage(`${IMAGE.repository}:${IMAGE.tag}`);
  const items = [
    ...namespaceObjects('default', services),
    ...(await localVolumes(platform)),
    ...serviceObjects(services),
  ];
  await new Kubectl(platform).apply(items);
  const storage = { url: `s3://${BUCKET}/jobs`, endpoint: 'http://minio.default:9000', secretRef: { name: 'minio' } };
  const values = ['--set-json', `image=${JSON.stringify(IMAGE)}`, '--set-json', `storage=${JSON.stringify(storage)}`];
  await runAloud`${platform.shell} helm install weir charts/weir ${values} --wait --timeout 3m`;
}

export async function tearDown(platform: Platform): Promise<void> {
  stopServices(platform);
  await platform.down();
}

async function localVolumes(platform: Platform): Promise<object[]> {
  const nodes = await new Kubectl(platform).get<V1NodeList>(
    'nodes',
    '--selector=!node-role.kubernetes.io/control-plane',
  );
  const objects: object[] = [
    {
      apiVersion: 'storage.k8s.io/v1',
      kind: 'StorageClass',
      metadata: { name: 'local', annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } },
      provisioner: 'kubernetes.io/no-provisioner',
      volumeBindingMode: 'WaitForFirstConsumer',
    },
  ];
  for (const node of nodes.items.map(({ metadata }) => metadata!.name!)) {
    const names = Array.from({ length: VOLUMES_PER_NODE }, (_, index) => `${node}-disk${index}`);
    await platform.onNode(node, ['mkdir', '-p', ...names.map((name) => `/mnt/${name}`)]);
    objects.push(...names.map((name) => localVolume(name, node)));
  }
  return objects;
}

function localVolume(name: string, node: string): object {
  const onNode = { key: 'kubernetes.io/hostname', operator: 'In', values: [node] };
  return {
    apiVersion: 'v1',
    kind: 'PersistentVolume',
    metadata: { name },
    spec: {
      storageClassName: 'local',
      capacity: { storage: '100Gi' },
      accessModes: ['ReadWriteOnce'],
      local: { path: `/mnt/${name}` },
      nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [onNode] }] } },
    },
  };
}

/** A namespace that takes only pods of the `restricted` standard, with the keys to the bucket. */
export function namespaceObjects(namespace: string, { minio }: Services): object[] {
  const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
  const stringData = { AWS_ACCESS_KEY_ID: minio.accessKey, AWS_SECRET_ACCESS_KEY: minio.secretKey };
  return [
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace, labels } },
    { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'minio', namespace }, stringData },
  ];
}

export function serviceObjects({ brokers, minio }: Services): object[] {
  return [
    ...externalService('kafka', 9092, new URL(`kafka://${brokers}`)),
    ...externalService('minio', 9000, new URL(minio.endpoint)),
  ];
}

/** Gives a server outside the cluster a fixed name and port inside it. */
function externalService(name: string, port: number, server: URL): object[] {
  return [
    { apiVersion: 'v1', kind: 'Service', metadata: { name }, spec: { ports: [{ name, port }] } },
    {
      apiVersion: 'discovery.k8s.io/v1',
      kind: 'EndpointSlice',
      metadata: { name, labels: { 'kubernetes.io/service-name': name } },
      addressType: 'IPv4',
      ports: [{ name, port: Number(server.port) }],
      endpoints: [{ addresses: [server.hostname] }],
    },
  ];
}
