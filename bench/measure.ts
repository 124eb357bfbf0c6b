import { readdirSync, readFileSync, readlinkSync, realpathSync } from 'node:fs';
import { execa } from 'execa';

export interface Usage {
  /** In epoch milliseconds. */
  startedAt: number;
  wallSeconds: number;
  cpuSeconds: number;
  /** The highest sum of the processes' resident sets. A page that several of them share counts once for each. */
  peakBytes: number;
  /** The most that any one process ever had resident, as the kernel counted it. */
  largestProcessBytes: number;
}

const SAMPLE_MS = 100;
const START_UP_SAMPLE_MS = 25;
/** USER_HZ, which is the same on every Linux. */
const TICKS_PER_SECOND = 100;

/**
 * Runs a command to its end and measures it with all its descendants, by sampling Linux's /proc. With `input`, time
 * counts from when one of them first has a file below that folder open, which leaves start-up out.
 */
export async function measure([file, ...args]: string[], input?: string): Promise<Usage> {
  const child = execa(file!, args, { stdin: 'ignore' });
  const ticks = new Map<string, number>();
  let start = input === undefined ? { time: Date.now(), ticks: 0 } : undefined;
  let peakBytes = 0;
  let largestProcessBytes = 0;
  let sampler: NodeJS.Timeout;
  const sample = (): void => {
    const processes = sampleTree(String(child.pid));
    for (const process of processes) ticks.set(process.pid, process.ticks);
    peakBytes = Math.max(peakBytes, sum(processes.map((process) => process.bytes)));
    largestProcessBytes = Math.max(largestProcessBytes, ...processes.map((process) => process.mostBytes));
    if (!start && processes.some(({ pid }) => hasOpen(pid, `${realpathSync(input!)}/`))) {
      start = { time: Date.now(), ticks: sum([...ticks.values()]) };
    }
    sampler = setTimeout(sample, start ? SAMPLE_MS : START_UP_SAMPLE_MS);
  };
  sample();
  await child.finally(() => clearTimeout(sampler));
  if (!start) throw new Error(`${input} was read too quickly to be timed`);
  return {
    startedAt: start.time,
    wallSeconds: (Date.now() - start.time) / 1000,
    cpuSeconds: (sum([...ticks.values()]) - start.ticks) / TICKS_PER_SECOND,
    peakBytes,
    largestProcessBytes,
  };
}

/**
 * What the processes and their descendants have used so far, and hold now. They all run one program, so `distinctBytes`
 * counts the pages of files, which they share, only for the process that has most.
 */
export function usageOf(pids: number[]): { cpuSeconds: number; residentBytes: number; distinctBytes: number } {
  const processes = pids.map(String).flatMap(sampleTree);
  return {
    cpuSeconds: sum(processes.map(({ ticks }) => ticks)) / TICKS_PER_SECOND,
    residentBytes: sum(processes.map(({ bytes }) => bytes)),
    distinctBytes:
      sum(processes.map(({ bytes, fileBytes }) => bytes - fileBytes)) +
      Math.max(...processes.map(({ fileBytes }) => fileBytes)),
  };
}

export function hasOpen(pid: string, prefix: string): boolean {
  return unlessGone(() => readdirSync(`/proc/${pid}/fd`))
    .flatMap((descriptor) => unlessGone(() => [readlinkSync(`/proc/${pid}/fd/${descriptor}`)]))
    .some((path) => path.startsWith(prefix));
}

interface ProcessSample {
  pid: string;
  ticks: number;
  bytes: number;
  fileBytes: number;
  mostBytes: number;
}

function sampleTree(pid: string): ProcessSample[] {
  const read = (name: string): string => readFileSync(`/proc/${pid}/${name}`, 'utf8');
  const [own] = unlessGone(() => {
    // The process's name may hold spaces, so fields are counted from its end.
    const [user, system] = read('stat').split(') ').at(-1)!.split(' ').slice(11, 13);
    const status = read('status');
    const bytesOf = (field: string): number => Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)?.[1] ?? 0) * 1024;
    const ticks = Number(user) + Number(system);
    return [{ pid, ticks, bytes: bytesOf('VmRSS'), fileBytes: bytesOf('RssFile'), mostBytes: bytesOf('VmHWM') }];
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
