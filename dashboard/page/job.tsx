/** The dashboard of one job. */
import { render, type VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { JobDiagnostics, JobSummary } from '../../api/diagnostics.ts';
import { JOB_PATHS } from '../../api/job-control.ts';
import { CheckpointDurations, CheckpointHistory } from './checkpoints.tsx';
import { Exceptions, Health, Timeline } from './events.tsx';
import { plural } from './format.ts';
import { JobGraph } from './graph.tsx';
import { useLive } from './live.ts';
import { Headlines, Throughput, Workers } from './load.tsx';
import { Badge, Frame, toneOf } from './parts.tsx';
import { HotKeys, StateSizes, States } from './state.tsx';

const SECTIONS = [
  Headlines,
  Health,
  JobGraph,
  Throughput,
  CheckpointDurations,
  StateSizes,
  HotKeys,
  Timeline,
  CheckpointHistory,
  Workers,
  States,
  Exceptions,
];

function Heading({ name, namespace, phase, parallelism, backend, checkpoint, revision }: JobSummary): VNode {
  useEffect(() => {
    document.title = `${name} · ${phase} · Weir`;
  }, [name, phase]);
  return (
    <>
      <h1>
        <span class="muted">{namespace} /</span> {name}
      </h1>
      <Badge tone={toneOf(phase)}>{phase}</Badge>
      <span class="muted">
        {[plural(parallelism, 'worker'), backend, checkpoint.mode, `revision ${revision}`].join(' · ')}
      </span>
    </>
  );
}

function Dashboard(): VNode {
  const live = useLive<JobDiagnostics>(JOB_PATHS.diagnostics);
  const { data } = live;
  return (
    <Frame live={live} heading={data ? <Heading {...data.job} /> : <h1>Weir</h1>}>
      {data && SECTIONS.map((Section) => <Section {...data} />)}
    </Frame>
  );
}

render(<Dashboard />, document.body);
