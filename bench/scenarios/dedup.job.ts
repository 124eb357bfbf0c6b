import { defineJob, files } from 'weir';
import { type Change, deduplicate } from './deduplicate.ts';

export default defineJob((job) => {
  const changes = job.source('changes', files.source<Change>({ path: job.param('in') }));
  deduplicate(changes).sink('out', files.sink({ path: job.param('out') }));
});
