import { avroConfluent, defineJob, kafka } from 'weir';
import { type Change, deduplicate } from './deduplicate.ts';

export default defineJob((job) => {
  const brokers = job.param('brokers');
  const format = () =>
    job.param('scenario') === 'kafka-avro'
      ? avroConfluent<Change>({ url: job.param('registry'), schema: JSON.parse(job.param('schema')) })
      : 'json';
  const changes = job.source('changes', kafka.source<Change>({ brokers, topic: job.param('in'), format: format() }));
  deduplicate(changes).sink(
    'out',
    kafka.sink<Change>({ brokers, topic: job.param('out'), format: format(), key: ({ key }) => key }),
  );
});
