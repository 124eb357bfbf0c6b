import type { JobFigures } from '../../api/diagnostics.ts';
import { downstreamOf } from './graph-shape.ts';

interface Watched {
  watermark: number | undefined;
  records: number;
  /** When records first and last arrived since the watermark moved. */
  arrivals?: { first: number; last: number };
}

/** Times each watermark's standstill by the records that arrive during it, so that an idle job has none. */
export class WatermarkWatch {
  private readonly nodes = new Map<string, Watched>();

  note({ nodes, edges }: JobFigures['graph'], now: number): void {
    const sources = nodes.filter(({ hasEventTime }) => hasEventTime).map(({ id }) => id);
    const timed = downstreamOf(edges, sources);
    for (const { id, task, watermark, records } of nodes) {
      if (!timed.has(id) || task !== id) continue;
      const known = this.nodes.get(id);
      if (records === undefined) this.nodes.delete(id);
      else if (known === undefined || known.watermark !== watermark) this.nodes.set(id, { watermark, records });
      else if (records !== known.records)
        this.nodes.set(id, { watermark, records, arrivals: { first: known.arrivals?.first ?? now, last: now } });
    }
  }

  /** Undefined for a node that has no event time of its own. */
  stalledMs(id: string): number | undefined {
    const watched = this.nodes.get(id);
    return watched && (watched.arrivals ? watched.arrivals.last - watched.arrivals.first : 0);
  }
}
