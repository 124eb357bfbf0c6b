import { randomBytes } from 'node:crypto';
import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import getPort from 'get-port';
import { Client } from 'minio';
import pWaitFor from 'p-wait-for';

const CLUSTER_SCRIPT = join(import.meta.dirname, '../cluster.sh');
export const CLUSTER_PROGRAMS = join(process.env.CLUSTER_TOOLS ?? '/tmp/e2e-cluster-tools', 'bin');
const MINIO = join(CLUSTER_PROGRAMS, 'minio');
const START_DEADLINE_MS = 120_000;

export interface MinioOptions {
  /** The address to listen on. */
  host: string;
  /** By default any free one. */
  port?: number;
  /** Holds the data, and is kept: start again with it and the same port to restart the server. */
  directory?: string;
}

export interface MinioServer {
  endpoint: string;
  accessKey: string;
  secretKey: string;
  /** A bucket that exists already is no error. */
  createBucket(name: string): Promise<void>;
  stop(): Promise<void>;
}

/** The same for every server of this process, so that clients carry on across a restart. */
const KEYS = { accessKey: 'weir-e2e', secretKey: randomBytes(16).toString('hex') };

/** MinIO is one of the cluster's tools, which are installed once. */
export async function installMinio(): Promise<void> {
  await execa('bash', [CLUSTER_SCRIPT, 'setup'], { stderr: 'inherit' });
}

/** Starts a single MinIO server, and resolves once it serves requests. */
export async function startMinio(options: MinioOptions): Promise<MinioServer> {
  const { host, port = await getPort({ host }) } = options;
  const directory = options.directory ?? (await mkdtemp(join(tmpdir(), 'weir-minio-')));
  await mkdir(directory, { recursive: true });
  const args = ['server', join(directory, 'data'), '--address', `${host}:${port}`, '--quiet'];
  const server = execa(MINIO, [...args, '--certs-dir', join(directory, 'certs')], {
    all: true,
    reject: false,
    killSignal: 'SIGKILL',
    env: {
      MINIO_ROOT_USER: KEYS.accessKey,
      MINIO_ROOT_PASSWORD: KEYS.secretKey,
      MINIO_BROWSER: 'off',
      MINIO_UPDATE: 'off',
      MINIO_CALLHOME_ENABLE: 'off',
    },
  });
  const stop = async (): Promise<void> => {
    server.kill();
    await server;
    if (!options.directory) await rm(directory, { recursive: true, force: true });
  };

  const endpoint = `http://${host}:${port}`;
  let hasExited = false;
  const exit = server.finally(() => {
    hasExited = true;
  });
  const isReady = async (): Promise<boolean> => {
    if (hasExited) throw new Error('it exited');
    return (await fetch(`${endpoint}/minio/health/cluster`).catch(() => undefined))?.ok ?? false;
  };
  try {
    await pWaitFor(isReady, { interval: 100, timeout: START_DEADLINE_MS });
  } catch (cause) {
    await stop();
    throw new Error(`MinIO did not start:\n${(await exit).message}`, { cause });
  }

  const client = new Client({ ...KEYS, endPoint: host, port, useSSL: false });
  const createBucket = async (name: string): Promise<void> => {
    if (!(await client.bucketExists(name))) await client.makeBucket(name);
  };
  return { ...KEYS, endpoint, createBucket, stop };
}

/** Starts a server with one bucket on loopback, and points this process and its children at it. */
export async function useLocalBucket(
  bucket: string,
  after: (stop: () => Promise<unknown>) => void,
): Promise<MinioServer> {
  await installMinio();
  const minio = await startMinio({ host: '127.0.0.1' });
  after(() => minio.stop());
  await minio.createBucket(bucket);
  Object.assign(process.env, {
    AWS_ENDPOINT_URL: minio.endpoint,
    AWS_ACCESS_KEY_ID: minio.accessKey,
    AWS_SECRET_ACCESS_KEY: minio.secretKey,
  });
  delete process.env.AWS_SESSION_TOKEN;
  return minio;
}
