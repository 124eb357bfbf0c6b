/** `weir doctor`. */
import { setTimeout as sleep } from 'node:timers/promises';
import { TEXT_OF } from '../api/alerts.ts';
import type { Finding, JobDiagnostics } from '../api/diagnostics.ts';
import { JOB_PATHS } from '../api/job-control.ts';
import { StateDirectory } from '../operator/local/state-directory.ts';
import { say, UsageError } from './exit.ts';
import { type ClusterJob, findJob, type JobAddress } from './job-address.ts';

/** Growth and a stalled watermark take this long to show. */
const SHORTEST_RUN_MS = 15_000;
const PATIENCE_MS = 30_000;
const POLL_MS = 500;

type Read = () => Promise<JobDiagnostics>;

function readerOfRun(directory: StateDirectory): Read {
  return async () => {
    if (!directory.isInUse())
      throw new UsageError(`No weir run is using ${directory.path}: the doctor reads a running job`);
    const control = await directory.control();
    if (!control) throw new Error('The job is starting');
    return control.diagnostics();
  };
}

function runMs({ job, time }: JobDiagnostics): number {
  return job.phase === 'Running' ? time - job.runningSince! : 0;
}

/** A job that has only just started is watched for a while, as a clean bill of health would mean nothing yet. */
async function examine(read: Read): Promise<JobDiagnostics> {
  const giveUpAt = Date.now() + PATIENCE_MS;
  for (let attempt = 0; ; attempt++) {
    const isLast = Date.now() >= giveUpAt;
    const diagnostics = await read().catch((error: unknown) => {
      if (isLast || error instanceof UsageError) throw error;
    });
    const isFailing = diagnostics?.findings[0]?.cause === 'Failing';
    if (diagnostics && (isLast || isFailing || runMs(diagnostics) >= SHORTEST_RUN_MS)) return diagnostics;
    if (attempt === 0) say(`Watching the job until it has run for ${TEXT_OF.duration(SHORTEST_RUN_MS)}`);
    await sleep(POLL_MS);
  }
}

async function examineOnCluster(job: ClusterJob): Promise<JobDiagnostics> {
  const forward = (await import('./port-forward.ts')).forwardToJob(job);
  try {
    const url = await forward.url;
    return await examine(async () => {
      const response = await fetch(url + JOB_PATHS.diagnostics, {
        redirect: 'error',
        signal: AbortSignal.timeout(10_000),
      });
      if (!response.ok) throw new Error(`The job answered ${response.status}`);
      return (await response.json()) as JobDiagnostics;
    });
  } catch (error) {
    const problem = job.job.status?.problem;
    if (problem) say(`Its status says ${problem.reason}: ${problem.message}`);
    throw error;
  } finally {
    forward.kubectl.kill();
  }
}

function section(title: string, lines: string[], mark: (index: number) => string = () => '-'): string[] {
  return lines.length === 0 ? [] : ['', `  ${title}`, ...lines.map((line, index) => `  ${mark(index)} ${line}`)];
}

function describeFinding({ summary, evidence, fixes, avoid }: Finding, position: number): string[] {
  return [
    '',
    `${position === 0 ? 'Root cause' : 'Also'}: ${summary}`,
    ...section('Evidence', evidence),
    ...section('Fixes, in order', fixes, (index) => `${index + 1}.`),
    ...section('What will not help', avoid),
  ];
}

function describe(diagnostics: JobDiagnostics): string {
  const { job, findings, alerts } = diagnostics;
  const state =
    job.phase === 'Running' ? `has run for ${TEXT_OF.duration(runMs(diagnostics))}` : `is in phase ${job.phase}`;
  const verdict =
    alerts.length > 0 ? 'The doctor has found no cause of the alerts.' : 'The doctor has found nothing wrong.';
  return [
    `${job.namespace}/${job.name} ${state}.`,
    ...alerts.map(({ name, message }) => `Alert ${name}: ${message}.`),
    ...(findings.length > 0 ? findings.flatMap(describeFinding) : [verdict]),
  ].join('\n');
}

export async function doctor(name: string | undefined, options: JobAddress & { json?: boolean }): Promise<void> {
  const found = await findJob(name, options);
  const diagnostics = await (typeof found === 'string'
    ? examine(readerOfRun(new StateDirectory(found)))
    : examineOnCluster(found));
  const { job, findings, alerts } = diagnostics;
  console.log(options.json ? JSON.stringify({ job, findings, alerts }, null, 2) : describe(diagnostics));
}
