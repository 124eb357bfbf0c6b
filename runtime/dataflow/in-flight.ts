/** The records that an unaligned checkpoint's barrier overtook: how they are captured and given back. */
import { ByteWriter } from '../codec/bytes.ts';
import { keyGroupOf } from '../codec/key-codec.ts';
import { workerOfGroup } from '../state/key-groups.ts';
import { Batch, decodeBatch, isRecord } from './batch.ts';
import type { GateTask } from './gate-task.ts';
import { InputChannel } from './input-channel.ts';
import { BARRIER } from './transport.ts';

export interface InFlight {
  /** The id of the step that had yet to process them. */
  consumer: string;
  port: number;
  /** The position of the edge among the consumer's inputs. */
  input: number;
  sender: number;
  items: Buffer;
}

/** Resolves once the barrier has arrived on every channel. The gate may work on meanwhile. */
export async function captureInFlight(gate: GateTask): Promise<InFlight[]> {
  for (const channel of gate.restored) channel.receive(BARRIER);
  const edges = [...new Set(gate.channels.map((channel) => channel.edge))];
  const captures = [...gate.restored, ...gate.channels].map(async (channel): Promise<InFlight> => {
    const { edge, sender } = channel;
    const out = new ByteWriter();
    await channel.overtake(out);
    return { consumer: gate.id, port: edge.port, input: edges.indexOf(edge), sender, items: out.written() };
  });
  return (await Promise.all(captures)).filter(({ items }) => items.length > 0);
}

export interface Placement {
  workerIndex: number;
  parallelism: number;
  keyGroups: number;
}

/** Queues this worker's share of what each worker of the checkpoint had in flight for this gate. */
export function restoreInFlight(
  gate: GateTask,
  byWorker: readonly (readonly InFlight[])[],
  placement: Placement,
): void {
  const { workerIndex, parallelism, keyGroups } = placement;
  const rescaled = byWorker.length !== parallelism;
  const edges = [...new Set(gate.channels.map((channel) => channel.edge))];
  byWorker.forEach((all, oldWorker) => {
    for (const { port, input, sender, items } of all.filter(({ consumer }) => consumer === gate.id)) {
      const edge = edges[input]?.port === port ? edges[input] : edges.find((candidate) => candidate.port === port);
      if (edge === undefined)
        throw new Error(`step "${gate.id}" has lost the input that the checkpoint holds records for`);
      const { routing } = edge;
      // Broadcast records go with the copy of the broadcast state that they were about to change.
      const inherits =
        routing.type === 'broadcast'
          ? oldWorker === workerIndex % byWorker.length
          : oldWorker % parallelism === workerIndex;
      const live = gate.channels.find((channel) => channel.edge === edge && channel.sender === sender);
      const { kinds, values, times, keys } = decodeBatch(items, routing.type === 'keyed' ? routing.keyOf : undefined);
      const mine = new Batch();
      kinds.forEach((kind, i) => {
        const key = keys[i];
        const owned =
          key === undefined
            ? inherits
            : workerOfGroup(keyGroupOf(key, keyGroups), keyGroups, parallelism) === workerIndex;
        // After a rescale a sender's watermark no longer speaks for the same splits.
        if (owned && (isRecord(kind) || (kind === 'watermark' && live && !rescaled)))
          mine.add(kind, values[i], times[i]!, key);
      });
      if (mine.length === 0) continue;
      const channel = new InputChannel(edge, sender, () => {});
      channel.live = live ?? channel;
      channel.receive(mine);
      gate.restored.push(channel);
    }
  });
}
