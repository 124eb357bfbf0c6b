/** Makes a job stop part of the way through its input, so that a test can crash it there. */
import { isDeepStrictEqual } from 'node:util';
import type { Graph } from '../runtime/dataflow/graph.ts';
import type { Source, SourceBatch } from '../runtime/sdk/connector.ts';

/** Of one worker's share of a source. */
export interface Halt {
  reader: string;
  /** How many records a completed checkpoint holds, once it has halted, and how many are never given. */
  counts?: { checkpointed: number; withheld: number };
}

/** The records from `from` up to `to`, counted over all batches. Each split is reported, and none is finished. */
function slice(batches: SourceBatch<unknown>[], from: number, to: number): SourceBatch<unknown>[] {
  let before = 0;
  return batches.flatMap((batch) => {
    const [start, end] = [Math.max(from - before, 0), Math.min(to - before, batch.records.length)];
    before += batch.records.length;
    if (start >= end) return [];
    const [records, kinds] = [batch.records.slice(start, end), batch.kinds?.slice(start, end)];
    return [
      {
        split: batch.split,
        records,
        kinds,
        position: batch.positionAfter?.(end - 1) ?? batch.position,
        status: 'behind',
      },
    ];
  });
}

/** Gives half of the input, waits for a checkpoint that holds it, gives a quarter more, and then nothing for ever. */
function halting(source: Source<unknown>, report: (halt: Halt) => void): Source<unknown> {
  return {
    ...source,
    async open(context) {
      const reader = `${context.uid}-${context.workerIndex}`;
      report({ reader });
      const inner = await source.open(context);
      const batches: SourceBatch<unknown>[] = [];
      for (let read = await inner.read(new Set()); read; read = await inner.read(new Set())) batches.push(...read);
      await inner.close?.();
      const kinds = batches.flatMap((batch) => batch.records.map((_, i) => batch.kinds?.[i]));
      // One line of a changelog gives both a -U and a +U.
      const cutAt = (share: number): number => {
        const count = Math.ceil(kinds.length * share);
        return kinds[count - 1] === '-U' ? count + 1 : count;
      };
      const [half, most] = [cutAt(0.5), cutAt(0.75)];
      const first = slice(batches, 0, half);
      const due = [first];
      let isHalted = false;
      return {
        async read() {
          if (kinds.length === 0) return undefined;
          if (due.length === 0) await new Promise((resolve) => setTimeout(resolve, 5));
          return due.shift() ?? [];
        },
        async checkpointed(positions) {
          const last = first.at(-1);
          if (isHalted || (last && !isDeepStrictEqual(positions.get(last.split), last.position))) return;
          isHalted = true;
          due.push(slice(batches, half, most));
          report({ reader, counts: { checkpointed: half, withheld: kinds.length - most } });
        },
      };
    },
  };
}

/** For sources that end, and that have one split each. `report` is called as each reader opens, and as it halts. */
export function withHaltingSources(graph: Graph, report: (halt: Halt) => void): Graph {
  for (const node of graph.nodes) if (node.type === 'source') node.source = halting(node.source, report);
  return graph;
}

/** Whether all readers have halted. Throws if that is not between a checkpoint with records and the end. */
export function hasHaltedMidway(reports: Halt[]): boolean {
  const halts = [...new Map(reports.map(({ reader, counts }) => [reader, counts])).values()];
  if (halts.length === 0 || halts.includes(undefined)) return false;
  if (halts.some((counts) => counts!.checkpointed > 0 && counts!.withheld > 0)) return true;
  throw new Error('the input is too short to halt in its middle');
}
