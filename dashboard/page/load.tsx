/** How much flows, and how hard the workers work. */
import type { VNode } from 'preact';
import type { JobDiagnostics, Sample, WorkerFigures } from '../../api/diagnostics.ts';
import { Chart } from './chart.tsx';
import { ago, bytes, count, duration, percent, plural, rate } from './format.ts';
import { Card, type Column, Empty, Meter, Table, Tile } from './parts.tsx';

const WORKER_COLUMNS: Column<WorkerFigures>[] = [
  { title: 'Worker', cell: ({ index }) => index },
  { title: 'Busy', cell: ({ busy }) => <Meter share={busy} /> },
  { title: 'Keyed records', cell: (worker) => rate(worker.keyedRecordsPerSecond), isFigure: true },
  { title: 'Memory', cell: (worker) => bytes(worker.memoryBytes), isFigure: true },
  {
    title: 'Cache',
    cell: (worker) => `${bytes(worker.cacheBytes)} of ${bytes(worker.cacheLimitBytes)}`,
    isFigure: true,
  },
  { title: 'Misses', cell: (worker) => percent(worker.cacheMissShare), isFigure: true },
  { title: 'Volume', cell: (worker) => percent(worker.volumeUsedBytes / worker.volumeBytes || 0), isFigure: true },
];

const timeOf = ({ time }: Sample): number => time;

export function Headlines({ time, job, samples, states, checkpoints, workers }: JobDiagnostics): VNode {
  const latest = workers.length > 0 ? samples.at(-1) : undefined;
  const total = (field: 'bytes' | 'entries'): number => states.reduce((sum, state) => sum + state[field], 0);
  const last = checkpoints.history.findLast(({ status }) => status === 'Completed');
  const lag = latest?.watermarkLagMs;
  return (
    <div class="tiles wide">
      <Tile label="Read" value={rate(latest?.readPerSecond)}>
        {latest?.backlog === undefined ? `${count(latest?.recordsRead)} records` : `${count(latest.backlog)} waiting`}
      </Tile>
      <Tile label="Written" value={rate(latest?.writtenPerSecond)}>
        {count(latest?.recordsWritten)} records
      </Tile>
      <Tile label="State" value={bytes(total('bytes'))}>
        {count(total('entries'))} entries
      </Tile>
      <Tile label="Last checkpoint" value={duration(last?.durationMs)}>
        {checkpoints.lastCompletedAt === undefined ? 'none yet' : ago(checkpoints.lastCompletedAt, time)}
      </Tile>
      {lag !== undefined && (
        <Tile label="Watermark" value={duration(lag)}>
          behind the clock
        </Tile>
      )}
      <Tile label="Running for" value={duration(latest && job.runningSince && time - job.runningSince)}>
        {plural(job.restarts, 'restart')}
      </Tile>
    </div>
  );
}

export function Throughput({ samples }: JobDiagnostics): VNode {
  const series = [
    { label: 'Read', value: (sample: Sample) => sample.readPerSecond },
    { label: 'Written', value: (sample: Sample) => sample.writtenPerSecond, dash: [5, 5] },
  ];
  return (
    <Card title="Throughput" note="records a second" width="third">
      <Chart points={samples} time={timeOf} series={series} format={count} />
    </Card>
  );
}

export function Workers({ samples, workers, job }: JobDiagnostics): VNode {
  const series = [
    { label: 'Busy', value: (sample: Sample) => sample.busy },
    { label: 'Held back', value: (sample: Sample) => sample.backPressured, colour: 2 },
  ];
  return (
    <>
      <Card title="Workers" note={job.keyGroups && `${job.keyGroups} key groups`} width="most">
        {workers.length > 0 ? <Table columns={WORKER_COLUMNS} rows={workers} /> : <Empty>No worker is running.</Empty>}
      </Card>
      <Card title="Load" note="of the busiest worker" width="third">
        <Chart points={samples} time={timeOf} series={series} format={percent} scale="share" />
      </Card>
    </>
  );
}
