/** The records that an unaligned checkpoint's barrier overtook: how they are captured and given back. */
import { ByteWriter } from '../codec/bytes.ts';
import { type Key, keyGroupOf } from '../codec/key-codec.ts';
import type { RowKind } from '../sdk/connector.ts';
import { workerOfGroup } from '../state/key-groups.ts';
import { Batch, decodeBatch, isRecord } from './batch.ts';
import type { GateTask } from './gate-task.ts';
import type { Edge } from './graph.ts';
import { InputChannel } from './input-channel.ts';
import { applySignal, combinedWatermark, type InputProgress } from './input-progress.ts';
import { type Repairs, waitingPosition } from './repairs.ts';
import { BARRIER } from './transport.ts';

/** What one channel of a step held. */
export interface InFlight {
  /** The id of the step. */
  consumer: string;
  port: number;
  /** The position of the edge among the step's inputs. */
  input: number;
  /** Absent for items that were themselves restored, whose watermarks are the step's own. */
  progress?: InputProgress;
  items: Buffer;
}

/** Resolves once the barrier has arrived on every channel. The gate may work on meanwhile. */
export async function captureInFlight(gate: GateTask): Promise<InFlight[]> {
  for (const channel of gate.restored) channel.receive(BARRIER);
  const edges = edgesOf(gate);
  const captures = [...gate.restored, ...gate.channels].map(async (channel, i): Promise<InFlight> => {
    const { edge, watermark, idle, ended } = channel;
    const progress = i < gate.restored.length ? undefined : { watermark, idle, ended };
    const out = new ByteWriter();
    await channel.overtake(out);
    return { consumer: gate.id, port: edge.port, input: edges.indexOf(edge), progress, items: out.written() };
  });
  const captured = await Promise.all(captures);
  return captured.some(({ items }) => items.length > 0) ? captured : [];
}

export interface Placement {
  workerIndex: number;
  parallelism: number;
  keyGroups: number;
}

/** One worker of the checkpoint: its watermark at this gate, and all that it had in flight. */
export interface FormerWorker {
  watermark: number;
  inFlight: readonly InFlight[];
}

interface Waiting {
  /** The step's watermark at which the record is to be processed. */
  watermark: number;
  edge: Edge;
  kind: RowKind;
  value: unknown;
  time: number;
  key: Key | undefined;
}

/**
 * Queues this worker's share of the records that were in flight to this gate. Each is processed at the watermark that
 * it would have met, even when it comes from a worker that was further ahead than another.
 */
export function restoreInFlight(
  gate: GateTask,
  formers: readonly FormerWorker[],
  placement: Placement,
  repairs: Repairs,
): void {
  const { workerIndex, parallelism, keyGroups } = placement;
  const replays = formers.map((former) => replay(gate, former));
  const mine = replays.flatMap(({ records }, former) =>
    records.filter(({ edge, key }) => {
      if (key !== undefined) return workerOfGroup(keyGroupOf(key, keyGroups), keyGroups, parallelism) === workerIndex;
      // Broadcast records go with the copy of the broadcast state that they were about to change.
      if (edge.routing.type === 'broadcast') return former === workerIndex % formers.length;
      return former % parallelism === workerIndex;
    }),
  );
  const finals = replays.map(({ watermark }) => watermark);
  const isRescaled = formers.length !== parallelism;
  // A forward edge carries the time of one worker's splits, and a rescale may bring any other worker's splits here.
  const isPerWorker = gate.channels.some(({ edge }) => edge.routing.type === 'forward');
  const ceiling = isRescaled && isPerWorker ? Math.min(...finals) : Number.POSITIVE_INFINITY;
  let batch = new Batch();
  let reached = gate.watermark;
  const advance = (edge: Edge, wanted: number): void => {
    const watermark = Math.min(wanted, ceiling);
    if (gate.restored.at(-1)?.edge !== edge) {
      batch = new Batch();
      gate.restored.push(new InputChannel(edge, () => {}));
      gate.restored.at(-1)!.receive(batch);
    }
    if (watermark > reached) batch.add('watermark', undefined, watermark, undefined);
    reached = Math.max(reached, watermark);
  };
  for (const { watermark, edge, kind, value, time, key } of mine.sort((a, b) => a.watermark - b.watermark || 0)) {
    advance(edge, watermark);
    const origin = waitingPosition(gate.id, value);
    if (!repairs.takeSkip(origin)) batch.add(kind, value, time, key, origin);
  }
  const last = isRescaled ? Math.max(...finals) : finals[workerIndex]!;
  if (last > reached) advance(gate.channels[0]!.edge, last);
}

/** Goes through what one worker held as its gate would have, and gives the records and the watermark after them. */
function replay(gate: GateTask, former: FormerWorker): { records: Waiting[]; watermark: number } {
  const edges = edgesOf(gate);
  const held = former.inFlight
    .filter(({ consumer }) => consumer === gate.id)
    .map((one) => ({ ...one, progress: one.progress && { ...one.progress } }));
  const inputs = held.flatMap(({ progress }) => progress ?? []);
  const records: Waiting[] = [];
  let { watermark } = former;
  for (const { port, input, progress, items } of held) {
    const edge = edges[input]?.port === port ? edges[input] : edges.find((candidate) => candidate.port === port);
    if (edge === undefined)
      throw new Error(`step "${gate.id}" has lost an input that the checkpoint holds records for`);
    const { kinds, values, times, keys } = decodeBatch(
      items,
      edge.routing.type === 'keyed' ? edge.routing.keyOf : undefined,
    );
    kinds.forEach((kind, i) => {
      if (isRecord(kind)) {
        records.push({ watermark, edge, kind, value: values[i], time: times[i]!, key: keys[i] });
        return;
      }
      if (progress) applySignal(progress, kind, times[i]!);
      watermark = Math.max(watermark, progress ? combinedWatermark(inputs) : times[i]!);
    });
  }
  return { records, watermark };
}

function edgesOf(gate: GateTask): Edge[] {
  return [...new Set(gate.channels.map((channel) => channel.edge))];
}
