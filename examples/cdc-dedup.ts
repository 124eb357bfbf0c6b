// Drops the change events that a CDC connector repeats after a restart, and those that a newer one has overtaken.
// weir run examples/cdc-dedup.ts --param in=changes --param out=unique-changes
import { defineJob, files } from 'weir';

interface Change {
  table: string;
  id: number;
  /** The position in the database's log. */
  lsn: number;
  /** Null for a delete. */
  after: object | null;
}

export default defineJob((job) => {
  // A repeat that comes later than this gets through, so it must exceed the connector's longest outage.
  const ttl = job.param('ttl', '24h');
  job
    .source('changes', files.source<Change>({ path: job.param('in'), follow: true }))
    .keyBy((change) => [change.table, change.id])
    .process<Change>('dedup', (state, step) => {
      const newest = state.value<number>('newest', { ttl });
      const dropped = step.counter('dropped');
      return {
        onRecord(change, ctx) {
          if (change.lsn <= (newest.value() ?? -1)) return dropped.inc();
          // A delete is remembered too, or a repeated insert would bring the row back.
          newest.update(change.lsn);
          ctx.emit(change);
        },
      };
    })
    .sink('out', files.sink({ path: job.param('out') }));
});
