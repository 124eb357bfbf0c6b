import { existsSync } from 'node:fs';
import { choosePlatform } from './choose-platform.ts';
import { setUp, tearDown } from './environment.ts';
import { Kubectl } from './kubectl.ts';
import type { Platform } from './platform.ts';
import { failStepsOnSignal } from './programs.ts';

/** Sets a cluster up and uses it. After a failure or an interruption it shows what the cluster knew, and removes it. */
export async function withNewCluster(name: string, use: (platform: Platform) => Promise<void>): Promise<void> {
  const platform = await choosePlatform(name);
  if (existsSync(platform.folder))
    throw new Error(`${platform.folder} holds a cluster: run npm run cluster:down first`);
  console.error(`Starting Kubernetes with ${platform.description}`);
  failStepsOnSignal();
  try {
    await setUp(platform);
    await use(platform);
  } catch (error) {
    console.error(await new Kubectl(platform).diagnose().catch(() => 'The cluster could not be asked for its logs.'));
    await tearDown(platform);
    throw error;
  }
}
