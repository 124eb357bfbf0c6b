import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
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

/** A Secret's shorter values are such as a port or a flag, and redacting them would garble every message. */
const SHORTEST_SECRET = 6;

function secretsIn(folder: string): string[] {
  const values = globSync('*', { cwd: folder }).map((file) => readFileSync(join(folder, file), 'utf8'));
  return values.filter((value) => value.trim().length >= SHORTEST_SECRET);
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
  const assignment = JSON.parse(required(POD_ENV.assignment)) as PodAssignment;
  return {
    revision,
    assignment,
    address: env[POD_ENV.address] ?? '127.0.0.1',
    token,
    params: Object.fromEntries(
      params.map(([name, value]) => [name, typeof value === 'string' ? value : required(value.env)]),
    ),
    secrets: [
      ...fromSecrets,
      ...(assignment.secretFolders ?? []).flatMap(secretsIn),
      token,
      env.AWS_SECRET_ACCESS_KEY ?? '',
      env.AWS_SESSION_TOKEN ?? '',
    ]
      .map((secret) => secret.trim())
      .filter(Boolean),
  };
}
