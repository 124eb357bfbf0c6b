/** The way to a job's own port on a cluster, where reads from loopback need no token. */
import { type ChildProcess, spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { podName } from '../operator/kubernetes/names.ts';
import { JOB_PORT } from '../operator/kubernetes/objects.ts';
import { UsageError } from './exit.ts';
import type { ClusterJob } from './job-address.ts';

export interface Forward {
  kubectl: ChildProcess;
  pod: string;
  /** Rejects if kubectl ends before it listens. */
  url: Promise<string>;
}

/** To the pod of the job's coordinator, from this port or any free one. The caller ends kubectl. */
export function forwardToJob({ job: { metadata, status } }: ClusterJob, port?: number): Forward {
  if (!status?.deployment || status.phase === 'Finished')
    throw new UsageError(`The job is ${status?.phase ?? 'Pending'}, so it has no pod to ask`);
  const pod = `pod/${podName(metadata, status.deployment.id, 0)}`;
  const args = [`--namespace=${metadata.namespace}`, '--address=127.0.0.1', pod, `${port ?? ''}:${JOB_PORT}`];
  const kubectl = spawn('kubectl', ['port-forward', ...args], { stdio: ['ignore', 'pipe', 'inherit'] });
  const url = new Promise<string>((resolve, reject) => {
    kubectl.on('error', (error: NodeJS.ErrnoException) =>
      reject(error.code === 'ENOENT' ? new UsageError('This command needs kubectl on the PATH') : error),
    );
    kubectl.on('close', () => reject(new Error(`kubectl could not forward a port to ${pod}`)));
    createInterface({ input: kubectl.stdout }).on('line', (line) => {
      const address = /^Forwarding from (\S+) ->/.exec(line)?.[1];
      if (address !== undefined) resolve(`http://${address}`);
    });
  });
  return { kubectl, pod, url };
}
