/** The operator's list of all jobs. */
import { render, type VNode } from 'preact';
import { JOB_LIST_PATH, type JobList, type ListedJob } from '../../api/job-list.ts';
import { ago, bytes } from './format.ts';
import { useLive } from './live.ts';
import { Badge, Card, type Column, Empty, Frame, Table, Tile, toneOf } from './parts.tsx';

function needsAttention({ isReady, phase, alerts }: ListedJob): boolean {
  return alerts.length > 0 || (!isReady && phase !== 'Suspended');
}

function Trouble(job: ListedJob): VNode {
  return (
    <>
      {job.alerts.map((name) => (
        <>
          <Badge tone="warn">{name}</Badge>{' '}
        </>
      ))}
      {needsAttention(job) && !job.isReady && job.message}
    </>
  );
}

function Jobs({ jobs, time }: JobList): VNode {
  const columns: Column<ListedJob>[] = [
    { title: 'Namespace', cell: ({ namespace }) => namespace },
    { title: 'Job', cell: ({ name }) => <strong>{name}</strong> },
    { title: 'Phase', cell: ({ phase }) => <Badge tone={toneOf(phase)}>{phase}</Badge> },
    { title: 'Trouble', cell: Trouble },
    { title: 'Workers', cell: ({ parallelism }) => parallelism, isFigure: true },
    { title: 'Restarts', cell: ({ restarts }) => restarts, isFigure: true },
    {
      title: 'Checkpoint',
      cell: ({ lastCheckpoint: last }) => last && ago(Date.parse(last.time), time),
      isFigure: true,
    },
    { title: 'Size', cell: ({ lastCheckpoint }) => bytes(lastCheckpoint?.fullBytes), isFigure: true },
  ];
  const [troubled, calm] = [jobs.filter(needsAttention), jobs.filter((job) => !needsAttention(job))];
  const hint = (
    <>
      For a job's own dashboard: <code>kubectl weir dashboard JOB -n NAMESPACE</code>
    </>
  );
  return (
    <>
      <div class="tiles wide">
        <Tile label="Jobs" value={String(jobs.length)} />
        <Tile label="Running" value={String(jobs.filter(({ phase }) => phase === 'Running').length)} />
        <Tile label="Need attention" value={String(troubled.length)} />
        <Tile label="Workers" value={String(jobs.reduce((sum, job) => sum + job.parallelism, 0))} />
      </div>
      <Card title="All jobs" note={hint} width="wide">
        {jobs.length > 0 ? (
          <Table columns={columns} rows={[...troubled, ...calm]} />
        ) : (
          <Empty>There is no StreamJob.</Empty>
        )}
      </Card>
    </>
  );
}

function Page(): VNode {
  const live = useLive<JobList>(JOB_LIST_PATH);
  return (
    <Frame live={live} heading={<h1>Weir</h1>}>
      {live.data && <Jobs {...live.data} />}
    </Frame>
  );
}

render(<Page />, document.body);
