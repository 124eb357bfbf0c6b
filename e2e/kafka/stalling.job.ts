// Numbers each key's records. Once the file named by `stall` exists, it holds a commit back until the file is gone.
import { existsSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { defineJob, kafka } from 'weir';

export default defineJob((job) => {
  const [brokers, stall] = [job.param('brokers'), job.param('stall')];
  const sink = kafka.sink({
    brokers,
    topic: job.param('out'),
    key: ({ n }) => n % 7,
    transactionTimeout: job.param('timeout'),
  });
  async function open(context) {
    const writer = await sink.open(context);
    const commit = writer.commit.bind(writer);
    writer.commit = async (transaction) => {
      if (!existsSync(stall)) return commit(transaction);
      writeFileSync(stall, JSON.stringify({ pids: [process.pid, process.ppid], transaction }));
      while (existsSync(stall)) await sleep(20);
      await commit(transaction).catch((error) => {
        writeFileSync(`${stall}.outcome`, JSON.stringify(error.code));
        throw error;
      });
    };
    return writer;
  }
  job
    .source('in', kafka.source({ brokers, topic: job.param('in') }))
    .keyBy((n) => n % 7)
    .process('count', (state) => {
      const seen = state.value('seen');
      return {
        onRecord(n, ctx) {
          seen.update((seen.value() ?? 0) + 1);
          ctx.emit({ n, seen: seen.value() });
        },
      };
    })
    .sink('out', { ...sink, open });
});
