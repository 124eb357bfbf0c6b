/** What the job keeps, and how evenly its keys spread. */
import type { VNode } from 'preact';
import type { JobDiagnostics, NodeFigures, Sample, StateFigures } from '../../api/diagnostics.ts';
import { Chart } from './chart.tsx';
import { bytes, count, duration } from './format.ts';
import { Badge, Card, type Column, Empty, Meter, Table } from './parts.tsx';

const MOST_LINES = 6;
const MOST_KEYS = 3;
const NOTABLE_SKEW = 1.5;
const NOTABLE_SHARE = 0.2;
const NO_STATE = <Empty>No step holds any state.</Empty>;

/** Undefined while the job restarts, when nothing is measured. */
function bytesOf({ states }: Sample, step: string): number | undefined {
  if (!Object.hasOwn(states, step)) return undefined;
  return Object.values(states[step]!).reduce((sum, state) => sum + state.bytes, 0);
}

export function StateSizes({ graph, samples, states }: JobDiagnostics): VNode {
  const stateful = graph.nodes.filter(({ id }) => states.some(({ step }) => step === id));
  const largest = stateful.toSorted((a, b) => b.stateBytes - a.stateBytes).slice(0, MOST_LINES);
  const series = stateful
    .filter((node) => largest.includes(node))
    .map(({ id, name }) => ({ label: name, value: (sample: Sample) => bytesOf(sample, id) }));
  return (
    <Card title="State size" note="by step" width="third">
      {series.length > 0 ? (
        <Chart points={samples} time={({ time }) => time} series={series} format={bytes} scale="bytes" />
      ) : (
        NO_STATE
      )}
    </Card>
  );
}

export function States({ graph, states }: JobDiagnostics): VNode {
  const about = ({ isEstimate }: StateFigures): string => (isEstimate ? '≈ ' : '');
  const columns: Column<StateFigures>[] = [
    { title: 'Step', cell: ({ step }) => graph.nodes.find(({ id }) => id === step)?.name ?? step },
    { title: 'State', cell: ({ name }) => name },
    { title: 'Kind', cell: ({ kind }) => kind },
    { title: 'TTL', cell: ({ ttlMs }) => duration(ttlMs), isFigure: true },
    { title: 'Entries', cell: (state) => about(state) + count(state.entries), isFigure: true },
    { title: 'Size', cell: (state) => about(state) + bytes(state.bytes), isFigure: true },
  ];
  return (
    <Card title="States" note="largest first">
      {states.length > 0 ? <Table columns={columns} rows={states.toSorted((a, b) => b.bytes - a.bytes)} /> : NO_STATE}
    </Card>
  );
}

function KeysOfStep({ name, skew, hotKeys = [] }: NodeFigures): VNode {
  return (
    <div class="keys">
      <h3>
        {name}{' '}
        {skew !== undefined && <Badge tone={skew >= NOTABLE_SKEW ? 'warn' : 'plain'}>skew {skew.toFixed(2)}×</Badge>}
      </h3>
      {hotKeys.slice(0, MOST_KEYS).map(({ key, share, worker }) => (
        <p>
          <code title={key}>{key}</code>
          <span class="muted">worker {worker}</span>
          <Meter share={share} tone={share >= NOTABLE_SHARE ? 'warn' : 'plain'} />
        </p>
      ))}
      {hotKeys.length === 0 && <p class="muted">No key stands out.</p>}
    </div>
  );
}

export function HotKeys({ graph }: JobDiagnostics): VNode {
  const keyed = graph.nodes.filter(({ skew, hotKeys }) => skew !== undefined || hotKeys?.length);
  return (
    <Card title="Hot keys" note="Skew is the busiest worker's records over the mean">
      <div class="scroll">
        {keyed
          .toSorted((a, b) => (b.skew ?? 0) - (a.skew ?? 0))
          .map((node) => (
            <KeysOfStep {...node} />
          ))}
      </div>
      {keyed.length === 0 && <Empty>No keyed step has had records lately.</Empty>}
    </Card>
  );
}
