/** A job, its graph and its exceptions, in the shapes of Flink's REST replies. */
import { hash } from 'node:crypto';
import type { EdgeShape, JobFigures, NodeFigures } from '../../api/diagnostics.ts';
import type { DeploymentPhase } from '../../api/job-control.ts';

const JOB_STATES = [
  'INITIALIZING',
  'CREATED',
  'RUNNING',
  'RESTARTING',
  'FAILING',
  'FAILED',
  'CANCELLING',
  'CANCELED',
  'FINISHED',
  'SUSPENDED',
  'RECONCILING',
] as const;
const TASK_STATES = [
  'CREATED',
  'SCHEDULED',
  'DEPLOYING',
  'INITIALIZING',
  'RUNNING',
  'FINISHED',
  'CANCELING',
  'CANCELED',
  'FAILED',
  'RECONCILING',
] as const;

type JobState = (typeof JOB_STATES)[number];
type TaskState = (typeof TASK_STATES)[number];

const STATES: Record<DeploymentPhase, [job: JobState, tasks: TaskState]> = {
  Starting: ['INITIALIZING', 'CREATED'],
  Standby: ['CREATED', 'SCHEDULED'],
  Refused: ['FAILED', 'FAILED'],
  Restoring: ['INITIALIZING', 'INITIALIZING'],
  Running: ['RUNNING', 'RUNNING'],
  Restarting: ['RESTARTING', 'CANCELED'],
  Stopping: ['RUNNING', 'RUNNING'],
  // It is making way for an upgrade or a suspension. A script must not take that for the job's end.
  Stopped: ['SUSPENDED', 'CANCELED'],
  Finished: ['FINISHED', 'FINISHED'],
  Failed: ['FAILED', 'FAILED'],
  Superseded: ['SUSPENDED', 'CANCELED'],
};
const SHIP_STRATEGIES: Record<EdgeShape['routing'], string> = {
  forward: 'FORWARD',
  keyed: 'HASH',
  broadcast: 'BROADCAST',
};
/** Flink's word for a figure that it does not have. */
const UNKNOWN = 'NaN';

function idOf(name: string): string {
  return hash('sha256', name).slice(0, 32);
}

/** Flink's vertex is a chain of fused steps, which is what a task is. */
function chainsOf({ graph }: JobFigures): [task: string, nodes: NodeFigures[]][] {
  return [...Map.groupBy(graph.nodes, ({ task }) => task)];
}

function labelOf({ type, name }: NodeFigures): string {
  return { source: 'Source: ', step: '', sink: 'Sink: ' }[type] + name;
}

function taskCounts({ job }: JobFigures, vertices: number): Record<string, number> {
  const [, state] = STATES[job.phase];
  return Object.fromEntries(TASK_STATES.map((name) => [name, name === state ? vertices * job.parallelism : 0]));
}

function lastChange({ job, timeline }: JobFigures): number {
  return timeline.at(-1)?.time ?? job.startedAt;
}

function lifetime(figures: JobFigures, start: number): Record<string, number> {
  const hasEnded = ['FINISHED', 'FAILED'].includes(jobState(figures));
  const end = hasEnded ? Math.max(lastChange(figures), start) : undefined;
  return { 'start-time': start, 'end-time': end ?? -1, duration: (end ?? figures.time) - start };
}

function vertexOf(figures: JobFigures, task: string, nodes: NodeFigures[]): object {
  const { job } = figures;
  const head = nodes[0]!;
  const [read, written] = head.type === 'source' ? [false, true] : [true, false];
  return {
    id: idOf(task),
    slotSharingGroupId: job.jobId,
    name: nodes.map(labelOf).join(' -> '),
    maxParallelism: job.keyGroups ?? -1,
    parallelism: job.parallelism,
    status: STATES[job.phase][1],
    ...lifetime(figures, job.runningSince ?? job.startedAt),
    tasks: taskCounts(figures, 1),
    metrics: {
      'read-bytes': 0,
      'read-bytes-complete': false,
      'write-bytes': 0,
      'write-bytes-complete': false,
      'read-records': read ? (head.records ?? 0) : 0,
      'read-records-complete': true,
      'write-records': written ? (head.records ?? 0) : 0,
      'write-records-complete': written,
      'accumulated-backpressured-time': 0,
      'accumulated-idle-time': 0,
      'accumulated-busy-time': UNKNOWN,
    },
  };
}

/** Flink's descriptions are HTML, and its tools show them as such. */
function escapeHtml(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

function planNodeOf({ job, graph }: JobFigures, task: string, nodes: NodeFigures[]): object {
  const inputs = graph.edges
    .filter(({ to }) => to === task)
    .map(({ from, routing }, num) => ({
      id: idOf(graph.nodes.find(({ id }) => id === from)!.task),
      num,
      exchange: 'pipelined_bounded',
      ship_strategy: SHIP_STRATEGIES[routing],
    }));
  return {
    id: idOf(task),
    operator: '',
    parallelism: job.parallelism,
    operator_strategy: '',
    description: nodes.map((node) => `${escapeHtml(labelOf(node))}<br/>`).join('+- '),
    optimizer_properties: {},
    inputs: inputs.length > 0 ? inputs : undefined,
  };
}

export function jobState({ job }: JobFigures): JobState {
  return STATES[job.phase][0];
}

export function jobOverview(figures: JobFigures): object {
  const { job } = figures;
  const vertices = chainsOf(figures).length;
  const counts = Object.entries(taskCounts(figures, vertices)).map(([name, count]) => [name.toLowerCase(), count]);
  return {
    jid: job.jobId,
    name: job.name,
    ...lifetime(figures, job.startedAt),
    state: jobState(figures),
    'last-modification': lastChange(figures),
    tasks: { ...Object.fromEntries(counts), total: vertices * job.parallelism },
    'pending-operators': 0,
  };
}

export function jobDetails(figures: JobFigures): object {
  const { job, timeline } = figures;
  const { jobId: jid, name } = job;
  const chains = chainsOf(figures);
  const state = jobState(figures);
  const entered: Partial<Record<JobState, number>> = {
    [state]: lastChange(figures),
    INITIALIZING: job.startedAt,
    CREATED: job.startedAt,
    RUNNING: job.runningSince,
    RESTARTING: timeline.findLast(({ type }) => type === 'Restarted')?.time,
  };
  return {
    jid,
    name,
    isStoppable: false,
    state,
    'job-type': 'STREAMING',
    ...lifetime(figures, job.startedAt),
    maxParallelism: job.keyGroups ?? -1,
    now: figures.time,
    timestamps: Object.fromEntries(JOB_STATES.map((each) => [each, entered[each] ?? 0])),
    vertices: chains.map(([task, nodes]) => vertexOf(figures, task, nodes)),
    'status-counts': Object.fromEntries(
      TASK_STATES.map((each) => [each, each === STATES[job.phase][1] ? chains.length : 0]),
    ),
    plan: { jid, name, type: 'STREAMING', nodes: chains.map(([task, nodes]) => planNodeOf(figures, task, nodes)) },
    'pending-operators': 0,
  };
}

export function jobExceptions({ job, exceptions }: JobFigures): object {
  const entries = exceptions.toReversed().map(({ time, reason, message }) => ({
    exceptionName: reason,
    stacktrace: message,
    timestamp: time,
    failureLabels: {},
    taskName: job.name,
    endpoint: job.deployment,
    taskManagerId: job.deployment,
    concurrentExceptions: [],
  }));
  return { exceptionHistory: { entries, truncated: false } };
}
