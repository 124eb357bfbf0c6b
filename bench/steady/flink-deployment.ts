import { openAsBlob } from 'node:fs';
import { rename, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import getPort from 'get-port';
import { FLINK_JARS, type FlinkSettings, flinkMemory, flinkSettings, JOBS_JAR, java } from '../flink.ts';
import type { CheckpointSeen, Deployment, Setup, Site } from './deployment.ts';
import { installS3Plugin, s3Environment, s3Settings } from './flink-s3.ts';
import type { Load } from './load.ts';

const HOST = '127.0.0.1';
const JOB_MANAGER = 'org.apache.flink.runtime.entrypoint.StandaloneSessionClusterEntrypoint';
const TASK_MANAGER = 'org.apache.flink.runtime.taskexecutor.TaskManagerRunner';
const JOB_MANAGER_HEAP_MIB = 512;
const SAVEPOINT_POLL_MS = 10;

const QUICK_RECOVERY: FlinkSettings = {
  'execution.state-recovery.from-local': true,
  'restart-strategy.type': 'fixed-delay',
  'restart-strategy.fixed-delay.attempts': 100,
  // The first heartbeat that cannot be delivered gives a TaskManager up.
  'heartbeat.interval': '200ms',
  'heartbeat.rpc-failure-threshold': 1,
  'state.backend.rocksdb.rescaling.use-delete-files-in-range': true,
  // The default of 100 ms would count towards every gap and latency.
  'execution.buffer-timeout.interval': '5ms',
};

/** What Flink's start script would work out. A TaskManager does not start without it. */
function taskManagerSizes(memoryMiB: number): FlinkSettings {
  const sizes = {
    'framework.heap.size': 64,
    'task.heap.size': flinkMemory(memoryMiB, 'rocksdb').heapMiB - 64,
    'framework.off-heap.size': 128,
    'task.off-heap.size': 0,
    'network.min': 32,
    'network.max': 32,
    'jvm-metaspace.size': 256,
    'jvm-overhead.min': 192,
    'jvm-overhead.max': 192,
  };
  const entries = Object.entries(sizes).map(([name, size]) => [`taskmanager.memory.${name}`, `${size}m`]);
  return { ...Object.fromEntries(entries), 'taskmanager.cpu.cores': 1 };
}

/** A standalone session cluster with one slot to a TaskManager, driven through its REST API. */
export class FlinkDeployment implements Deployment {
  readonly #site: Site;
  readonly #taskManagers: number[] = [];
  #url = '';
  #jar?: string;
  #job?: string;
  #kills = 0;

  constructor(site: Site) {
    this.#site = site;
  }

  async deploy(load: Load, { parallelism, restartDelay }: Setup): Promise<void> {
    this.#jar ??= await this.#startCluster();
    // The old version runs on while a further TaskManager starts.
    while (this.#taskManagers.length < parallelism) this.#startTaskManager(this.#taskManagers.length);
    await this.#site.processes.until('slots', async () => (await this.#call('overview'))['slots-total'] >= parallelism);
    const savepointPath = this.#job && (await this.#stopWithSavepoint());
    const { jobid } = await this.#call(`jars/${this.#jar}/run`, {
      entryClass: 'dev.weir.bench.Steady',
      programArgsList: [`out=${this.#site.output}`, `load=${JSON.stringify(load)}`],
      flinkConfiguration: { 'restart-strategy.fixed-delay.delay': restartDelay },
      parallelism,
      savepointPath,
      claimMode: 'CLAIM',
    });
    this.#job = jobid;
    this.#kills = 0;
  }

  /** The TaskManager is started again at once, as a service manager would. */
  async killWorker(disk: 'kept' | 'lost'): Promise<number> {
    const { folder, processes } = this.#site;
    const killedAt = Date.now();
    this.#kills++;
    await processes.kill(this.#taskManagers[0]!);
    if (disk === 'lost') await rename(join(folder, 'tm_0'), join(folder, `lost-${killedAt}`));
    this.#startTaskManager(0);
    return killedAt;
  }

  async lastCheckpoint(): Promise<CheckpointSeen | undefined> {
    const { entries } = (await this.#call(`jobs/${this.#job}/exceptions`)).exceptionHistory;
    if (entries.length > this.#kills) throw new Error(`Flink's job failed: ${entries[0].stacktrace}`);
    const { completed } = (await this.#call(`jobs/${this.#job}/checkpoints`)).latest;
    if (!completed) return undefined;
    return { id: completed.id, durationMs: completed.end_to_end_duration, fullBytes: completed.state_size };
  }

  async restoreMs(): Promise<number> {
    const durations: number[] = [];
    for (const { id } of (await this.#call(`jobs/${this.#job}`)).vertices) {
      for (const subtask of (await this.#call(`jobs/${this.#job}/vertices/${id}`)).subtasks)
        durations.push(subtask['status-duration'].INITIALIZING);
    }
    return Math.max(...durations);
  }

  /** Gives the id of the uploaded jar. */
  async #startCluster(): Promise<string> {
    const { folder, memoryMiB, processes, bucket } = this.#site;
    if (bucket) await installS3Plugin();
    const [restPort, rpcPort] = [await getPort({ host: HOST }), await getPort({ host: HOST })];
    const settings = {
      ...flinkSettings(folder, 'rocksdb', memoryMiB),
      ...(bucket && s3Settings(bucket, folder)),
      ...QUICK_RECOVERY,
      ...taskManagerSizes(memoryMiB),
      'rest.port': restPort,
      'jobmanager.rpc.port': rpcPort,
      'web.tmpdir': folder,
      // Otherwise the REST API answers from a cache for 3 s.
      'web.refresh-interval': '100ms',
      // A TaskManager that is up before its JobManager would otherwise wait 10 s to try again.
      'cluster.registration.error-delay': '50ms',
      // With this and a fixed id, a TaskManager finds its slots and local state again.
      'process.working-dir': folder,
    };
    await writeFile(join(folder, 'config.yaml'), JSON.stringify(settings));
    this.#url = `http://${HOST}:${restPort}/`;
    this.#start([...java(JOB_MANAGER_HEAP_MIB, FLINK_JARS, JOB_MANAGER), '--configDir', folder]);
    this.#startTaskManager(0);
    await processes.until('the JobManager', () => this.#call('overview').catch(() => undefined));
    const form = new FormData();
    form.set('jarfile', await openAsBlob(JOBS_JAR), basename(JOBS_JAR));
    return basename((await this.#call('jars/upload', form)).filename);
  }

  #startTaskManager(index: number): void {
    const { folder, memoryMiB } = this.#site;
    const command = java(flinkMemory(memoryMiB, 'rocksdb').heapMiB, FLINK_JARS, TASK_MANAGER);
    this.#taskManagers[index] = this.#start([...command, '-c', folder, `-Dtaskmanager.resource-id=${index}`]);
  }

  #start(command: string[]): number {
    const { processes, bucket } = this.#site;
    return processes.start(bucket ? [...s3Environment(bucket), ...command] : command);
  }

  async #stopWithSavepoint(): Promise<string> {
    const { folder, processes } = this.#site;
    const request = { targetDirectory: `file://${folder}/savepoints`, formatType: 'NATIVE', drain: false };
    const { 'request-id': id } = await this.#call(`jobs/${this.#job}/stop`, request);
    const outcome = async (): Promise<{ location?: string } | undefined> =>
      (await this.#call(`jobs/${this.#job}/savepoints/${id}`)).operation ?? undefined;
    const operation = await processes.until('the savepoint', outcome, SAVEPOINT_POLL_MS);
    if (!operation.location) throw new Error(`Flink did not stop: ${JSON.stringify(operation)}`);
    return operation.location;
  }

  // biome-ignore lint/suspicious/noExplicitAny: Flink publishes no types for its REST API.
  async #call(path: string, content?: object): Promise<any> {
    const body = content instanceof FormData ? content : JSON.stringify(content);
    const response = await fetch(this.#url + path, content && { method: 'POST', body });
    if (!response.ok) throw new Error(`Flink answered ${path} with ${await response.text()}`);
    return response.json();
  }
}
