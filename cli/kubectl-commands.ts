/** `weir logs` and `weir dashboard`, which leave the streaming to kubectl. */
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { JOB_CONTAINER, LABELS } from '../operator/kubernetes/names.ts';
import { say, UsageError } from './exit.ts';
import { type ClusterJob, findJob, type JobAddress } from './job-address.ts';
import { forwardToJob } from './port-forward.ts';

const MOST_PODS_FOLLOWED = 256;

/** A signal ends kubectl, and that is a good end. */
async function untilExit(kubectl: ChildProcess): Promise<void> {
  let isEnded = false;
  for (const signal of ['SIGINT', 'SIGTERM'] as const) {
    process.on(signal, () => {
      isEnded = true;
      kubectl.kill(signal);
    });
  }
  const [code] = await once(kubectl, 'close').catch((error: NodeJS.ErrnoException) => {
    throw error.code === 'ENOENT' ? new UsageError('This command needs kubectl on the PATH') : error;
  });
  if (code !== 0 && !isEnded) throw new Error('kubectl failed');
}

export async function logs(
  name: string,
  options: { namespace?: string; follow?: boolean; previous?: boolean; tail?: number },
): Promise<void> {
  const { metadata } = ((await findJob(name, options)) as ClusterJob).job;
  const args = [
    `--namespace=${metadata.namespace}`,
    `--selector=${LABELS.job}=${metadata.name}`,
    `--container=${JOB_CONTAINER}`,
    '--prefix',
    `--tail=${options.tail ?? -1}`,
    `--follow=${options.follow === true}`,
    `--previous=${options.previous === true}`,
    `--max-log-requests=${MOST_PODS_FOLLOWED}`,
  ];
  await untilExit(spawn('kubectl', ['logs', ...args], { stdio: ['ignore', 'inherit', 'inherit'] }));
}

export async function dashboard(
  name: string | undefined,
  options: JobAddress & { port?: number; json?: boolean },
): Promise<void> {
  const found = await findJob(name, options);
  const print = (url: string): void => console.log(options.json ? JSON.stringify({ url }) : url);
  if (typeof found === 'string') {
    if (options.port !== undefined) throw new UsageError('--port is for a job on the cluster: weir run has its own');
    const url = await new (await import('../operator/local/state-directory.ts')).StateDirectory(found).url();
    if (url === undefined) throw new UsageError(`No weir run is using ${found}`);
    return print(`${url}/`);
  }
  const { kubectl, pod, url } = forwardToJob(found, options.port);
  const announce = (address: string): void => {
    print(`${address}/`);
    say(`Forwarding to ${pod} until Ctrl-C. An upgrade replaces that pod: run this again then`);
  };
  await Promise.all([untilExit(kubectl), url.then(announce)]);
}
