import { readdirSync, readFileSync } from 'node:fs';
import { execa } from 'execa';

export interface Usage {
  wallSeconds: number;
  cpuSeconds: number;
  /** The highest sum of the processes' resident sets. A page that several of them share counts once for each. */
  peakBytes: number;
  /** The most that any one process ever had resident, as the kernel counted it. */
  largestProcessBytes: number;
}

const SAMPLE_MS = 100;
/** USER_HZ, which is the same on every Linux. */
const TICKS_PER_SECOND = 100;

/** Runs a command to its end and measures it with all its descendants, by sampling Linux's /proc. */
export async function measure([file, ...args]: string[]): Promise<Usage> {
  const started = performance.now();
  const child = execa(file!, args, { stdin: 'ignore' });
  const ticks = new Map<string, number>();
  let peakBytes = 0;
  let largestProcessBytes = 0;
  const sampler = setInterval(() => {
    const processes = sampleTree(String(child.pid));
    for (const process of processes) ticks.set(process.pid, process.ticks);
    peakBytes = Math.max(peakBytes, sum(processes.map((process) => process.bytes)));
    largestProcessBytes = Math.max(largestProcessBytes, ...processes.map((process) => process.mostBytes));
  }, SAMPLE_MS);
  await child.finally(() => clearInterval(sampler));
  const wallSeconds = (performance.now() - started) / 1000;
  return { wallSeconds, cpuSeconds: sum([...ticks.values()]) / TICKS_PER_SECOND, peakBytes, largestProcessBytes };
}

function sampleTree(pid: string): { pid: string; ticks: number; bytes: number; mostBytes: number }[] {
  const read = (name: string): string => readFileSync(`/proc/${pid}/${name}`, 'utf8');
  const [own] = unlessGone(() => {
    // The process's name may hold spaces, so fields are counted from its end.
    const [user, system] = read('stat').split(') ').at(-1)!.split(' ').slice(11, 13);
    const status = read('status');
    const bytesOf = (field: string): number => Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)?.[1] ?? 0) * 1024;
    return [{ pid, ticks: Number(user) + Number(system), bytes: bytesOf('VmRSS'), mostBytes: bytesOf('VmHWM') }];
  });
  const threads = unlessGone(() => readdirSync(`/proc/${pid}/task`));
  const children = threads.flatMap((thread) => unlessGone(() => read(`task/${thread}/children`).match(/\d+/g) ?? []));
  return own ? [own, ...children.flatMap(sampleTree)] : [];
}

/** A process or thread can end at any moment while it is being read. */
function unlessGone<T>(read: () => T[]): T[] {
  try {
    return read();
  } catch (error) {
    if (['ENOENT', 'ESRCH'].includes((error as NodeJS.ErrnoException).code ?? '')) return [];
    throw error;
  }
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
