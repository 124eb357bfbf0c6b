import type { VNode } from 'preact';
import type { CheckpointFigures, CheckpointPhases, JobDiagnostics } from '../../api/diagnostics.ts';
import { Chart } from './chart.tsx';
import { bytes, duration, moment } from './format.ts';
import { Badge, Card, type Column, Empty, Table, toneOf } from './parts.tsx';

const MOST_BARS = 40;
const PHASES: [key: keyof CheckpointPhases, label: string, colour: number][] = [
  ['prepareMs', 'Prepare', 5],
  ['alignmentMs', 'Align', 2],
  ['syncMs', 'Sync', 3],
  ['uploadMs', 'Upload', 0],
  ['recordMs', 'Record', 4],
  ['commitMs', 'Commit', 1],
];

const COLUMNS: Column<CheckpointFigures>[] = [
  { title: 'Id', cell: ({ id, isSavepoint }) => (isSavepoint ? `${id} (savepoint)` : id) },
  {
    title: 'Status',
    cell: ({ status, stage, cause }) => (
      <>
        <Badge tone={toneOf(status)}>{status === 'InProgress' ? `In progress: ${stage}` : status}</Badge> {cause}
      </>
    ),
  },
  { title: 'Began', cell: ({ triggeredAt }) => moment(triggeredAt) },
  { title: 'Took', cell: ({ durationMs }) => duration(durationMs), isFigure: true },
  { title: 'Uploaded', cell: ({ uploadedBytes }) => bytes(uploadedBytes), isFigure: true },
  { title: 'Full size', cell: ({ fullBytes }) => bytes(fullBytes), isFigure: true },
];

function Bar({ checkpoint, longestMs }: { checkpoint: CheckpointFigures; longestMs: number }): VNode {
  const { id, status, durationMs, phases } = checkpoint;
  const parts = phases ? PHASES.map(([key, label, colour]) => ({ ms: phases[key], label, colour })) : [];
  const lines = parts.map(({ label, ms }) => `${label} ${duration(ms)}`);
  return (
    <span
      class={toneOf(status)}
      style={{ height: `${(100 * durationMs) / longestMs}%` }}
      title={[`Checkpoint ${id}: ${status}, ${duration(durationMs)}`, ...lines].join('\n')}
    >
      {parts.map(({ ms, colour }) => (
        <i style={{ flexGrow: String(ms), background: `var(--series-${colour})` }} />
      ))}
    </span>
  );
}

function Durations({ history }: { history: CheckpointFigures[] }): VNode {
  const longestMs = Math.max(1, ...history.map(({ durationMs }) => durationMs));
  return (
    <>
      <div class="bars">
        <div class="scale muted">
          {[1, 0.5, 0].map((share) => (
            <span>{duration(longestMs * share)}</span>
          ))}
        </div>
        {history.map((checkpoint) => (
          <Bar checkpoint={checkpoint} longestMs={longestMs} />
        ))}
      </div>
      <p class="legend">
        {PHASES.map(([, label, colour]) => (
          <span>
            <i style={{ background: `var(--series-${colour})` }} />
            {label}
          </span>
        ))}
      </p>
    </>
  );
}

const NONE = <Empty>This deployment has taken no checkpoint yet.</Empty>;

export function CheckpointDurations({ checkpoints: { history }, job }: JobDiagnostics): VNode {
  return (
    <Card title="Checkpoint duration" note={`every ${duration(job.checkpoint.intervalMs)}`} width="third">
      {history.length > 0 ? <Durations history={history.slice(-MOST_BARS)} /> : NONE}
    </Card>
  );
}

export function CheckpointHistory({ checkpoints: { history, completed, failed }, job }: JobDiagnostics): VNode {
  return (
    <>
      <Card title="Checkpoints" note={`${completed} completed, ${failed} failed`} width="most">
        {history.length > 0 ? <Table columns={COLUMNS} rows={history.toReversed()} /> : NONE}
      </Card>
      <Card title="Checkpoint size" note={job.checkpoint.strategy} width="third">
        <Chart
          points={history.filter(({ status }) => status === 'Completed')}
          time={({ triggeredAt }) => triggeredAt}
          series={[
            { label: 'Full', value: ({ fullBytes }) => fullBytes },
            { label: 'Uploaded', value: ({ uploadedBytes }) => uploadedBytes },
          ]}
          format={bytes}
          scale="bytes"
        />
      </Card>
    </>
  );
}
