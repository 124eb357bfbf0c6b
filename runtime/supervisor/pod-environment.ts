import { readFileSync } from 'node:fs';
import { POD_ENV, type PodAssignment, type Revision } from '../../api/revision.ts';

/** What the operator has given this pod. The supervisor and each of its workers read it alike. */
export interface PodEnvironment {
  revision: Revision;
  assignment: PodAssignment;
  address: string;
  token: string;
  params: Record<string, string>;
  /** Values that must not appear in logs or status. */
  secrets: string[];
}

export function readPodEnvironment(env: NodeJS.ProcessEnv): PodEnvironment {
  const required = (name: string): string => {
    const value = env[name];
    if (value === undefined) throw new Error(`${name} is not set: this program is started by the Weir operator`);
    return value;
  };
  const revision = JSON.parse(readFileSync(required(POD_ENV.revisionFile), 'utf8')) as Revision;
  const params = Object.entries(revision.params);
  const token = required(POD_ENV.token);
  const fromSecrets = params.flatMap(([, value]) => (typeof value === 'string' ? [] : required(value.env)));
  return {
    revision,
    assignment: JSON.parse(required(POD_ENV.assignment)) as PodAssignment,
    address: env[POD_ENV.address] ?? '127.0.0.1',
    token,
    params: Object.fromEntries(
      params.map(([name, value]) => [name, typeof value === 'string' ? value : required(value.env)]),
    ),
    secrets: [...fromSecrets, token, env.AWS_SECRET_ACCESS_KEY ?? '', env.AWS_SESSION_TOKEN ?? '']
      .map((secret) => secret.trim())
      .filter(Boolean),
  };
}

/** The root of the job's objects. */
export function jobStorage({
  storage,
  namespace,
  name,
}: Pick<Revision, 'storage' | 'namespace' | 'name'>): Revision['storage'] {
  return { ...storage, url: `${storage.url.replace(/\/+$/, '')}/${namespace}/${name}` };
}
