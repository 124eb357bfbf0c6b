import { globSync, rmSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { weirRun, weirStatus } from '../weir.ts';
import type { CheckpointSeen, Deployment, Setup, Site } from './deployment.ts';
import type { Load } from './load.ts';

/** `weir run --watch`. A new load is an edit of the code, and a new parallelism one of the manifest. */
export class WeirDeployment implements Deployment {
  readonly #site: Site;
  readonly #state: string;
  readonly #saved = new Map<string, string>();
  #kills = 0;

  constructor(site: Site) {
    this.#site = site;
    this.#state = join(site.folder, 'state');
  }

  async deploy(load: Load, { parallelism, restartDelay }: Setup): Promise<void> {
    const { folder, output, memoryMiB, processes, bucket } = this.#site;
    const library = JSON.stringify(join(import.meta.dirname, 'steady-job.ts'));
    const spec = {
      job: { path: 'job.ts', params: { out: output } },
      parallelism,
      restart: { strategy: 'fixed-delay', attempts: 100, delay: restartDelay },
      resources: { limits: { memory: `${memoryMiB}Mi` } },
    };
    const manifest = { apiVersion: 'weir.dev/v1alpha1', kind: 'StreamJob', metadata: { name: 'steady' }, spec };
    await this.#save(
      'job.ts',
      `import { steadyJob } from ${library};\nexport default steadyJob(${JSON.stringify(load)});`,
    );
    await this.#save('job.yaml', JSON.stringify(manifest));
    if (processes.pids.length > 0) return;
    const command = [...weirRun(join(folder, 'job.yaml'), this.#state, {}), '--watch'];
    processes.start(bucket ? [...bucket.environment, ...command, '--storage', bucket.url] : command);
  }

  async killWorker(disk: 'kept' | 'lost'): Promise<number> {
    // The next worker starts at once, so the files must go first.
    if (disk === 'lost') {
      for (const copies of globSync('volumes/**/copies', { cwd: this.#state })) {
        rmSync(join(this.#state, copies), { recursive: true });
      }
    }
    this.#kills++;
    process.kill(weirStatus(this.#state)!.workers![0]!.pid, 'SIGKILL');
    return Date.now();
  }

  async lastCheckpoint(): Promise<CheckpointSeen | undefined> {
    const status = weirStatus(this.#state);
    if (status && (status.blocked || status.restarts > this.#kills || (status.problem && !status.lastCheckpoint))) {
      throw new Error(`Weir's job failed: ${(status.blocked ?? status.problem)?.message}`);
    }
    return status?.lastCheckpoint;
  }

  async downloadedBytes(): Promise<number | undefined> {
    return weirStatus(this.#state)?.lastRestore?.downloadedBytes;
  }

  async #save(name: string, text: string): Promise<void> {
    if (this.#saved.get(name) !== text) await writeFile(join(this.#site.folder, name), text);
    this.#saved.set(name, text);
  }
}
