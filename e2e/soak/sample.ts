import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { JOB_PREFIX } from '../chaos/backends.ts';
import type { Site } from '../chaos/site.ts';
import type { WeirRun } from '../chaos/weir-run.ts';

const KIB = 1024;

/** The pages of programs and libraries are left out, since the kernel takes them away as it likes. */
function memoryMib(pid: number): number {
  return Number(/RssAnon:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))![1]) / KIB;
}

/** Of every file, once for all its hard links. */
function fileSizes(folder: string): number[] {
  try {
    const names = readdirSync(folder, { recursive: true, encoding: 'utf8' });
    const files = names.map((name) => statSync(join(folder, name))).filter((stats) => stats.isFile());
    return [...new Map(files.map(({ ino, size }) => [ino, size])).values()];
  } catch (error) {
    // The job removed something during the walk.
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return fileSizes(folder);
    throw error;
  }
}

function usage(place: string, sizes: number[]): Record<string, number> {
  return { [`${place}: KiB`]: sizes.reduce((sum, size) => sum + size, 0) / KIB, [`${place}: files`]: sizes.length };
}

export function processesOf({ operators, coordinators, workers }: WeirRun): Record<string, number> {
  const numbered = Object.fromEntries(workers.map((pid, index) => [`worker ${index}`, pid]));
  return { operator: operators[0]!, coordinator: coordinators[0]!, ...numbered };
}

/** Throws if one of the processes has ended. The job's output, which must grow, is not counted. */
export async function sample(
  site: Site,
  run: WeirRun,
  processes: Record<string, number>,
): Promise<Record<string, number>> {
  const ofProcesses = Object.entries(processes).flatMap(([name, pid]) => [
    [`${name}: MiB`, memoryMib(pid)],
    [`${name}: handles`, readdirSync(`/proc/${pid}/fd`).length],
  ]);
  const objectSizes = (await site.objects(JOB_PREFIX)).map(({ size }) => size);
  return {
    ...Object.fromEntries(ofProcesses),
    ...usage('disk', fileSizes(run.stateDir)),
    ...usage('bucket', objectSizes),
  };
}
