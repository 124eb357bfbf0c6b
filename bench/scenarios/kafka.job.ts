import { defineJob, kafka } from 'weir';
import { type Change, deduplicate } from './deduplicate.ts';

export default defineJob((job) => {
  const brokers = job.param('brokers');
  const changes = job.source('changes', kafka.source<Change>({ brokers, topic: job.param('in') }));
  deduplicate(changes).sink('out', kafka.sink<Change>({ brokers, topic: job.param('out'), key: ({ key }) => key }));
});
