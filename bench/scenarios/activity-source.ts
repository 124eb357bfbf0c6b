import { files, type Job, type Stream } from 'weir';
import type { Activity } from './inputs.ts';

export function readActivity(job: Job): Stream<Activity> {
  const time = { eventTime: (event: Activity): number => event.time, outOfOrder: '1s' };
  return job.source('activity', files.source<Activity>({ path: job.param('in') }), time);
}
