import { defineJob, files } from 'weir';

export default defineJob((job) => {
  job
    .source('changes', files.source<{ key: string; version: number }>({ path: job.param('in') }))
    .keyBy((change) => change.key)
    .process('dedup', (state) => {
      const latest = state.value<number>('version');
      return {
        onRecord(change, ctx) {
          const version = latest.value();
          if (version !== undefined && change.version <= version) return;
          latest.update(change.version);
          ctx.emit(change);
        },
      };
    })
    .sink('out', files.sink({ path: job.param('out') }));
});
