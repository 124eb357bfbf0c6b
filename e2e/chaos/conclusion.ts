/** The end of a run: the job finishes its input and stops, and its output and bucket are checked. */
import pWaitFor from 'p-wait-for';
import type { Checkpoint } from '../../runtime/checkpoint/manifest.ts';
import { type Backends, JOB_PREFIX } from './backends.ts';
import { checkBucket } from './check-bucket.ts';
import { checkResults } from './check-results.ts';
import { CLOSING_TIME } from './orders.ts';

const DEADLINE_MS = 180_000;

/** Whether a checkpoint has the closing orders' time as every step's watermark. */
async function hasClosed(backends: Backends): Promise<boolean> {
  const keys = (await backends.objects(`${JOB_PREFIX}checkpoints/`)).map(({ name }) => name);
  const texts = await Promise.all(keys.map((key) => backends.read(key).catch(() => '')));
  return texts.some((text) => {
    const { parts }: Checkpoint = JSON.parse(text.split('\n')[1] ?? '{"parts":[]}');
    const steps = parts.flatMap(({ watermarks }) => watermarks);
    return steps.length > 0 && steps.every(([, { current = 0 }]) => current >= CLOSING_TIME - 1);
  });
}

/** Call once the feed has ended. Prints what it finds, and tells whether all is well. */
export async function conclude(backends: Backends, stopJob: () => Promise<void>): Promise<boolean> {
  const timeout = { milliseconds: DEADLINE_MS, message: 'the job has not reached the end of its input' };
  await pWaitFor(() => hasClosed(backends), { interval: 500, timeout });
  await stopJob();
  const [tallies, strays] = await Promise.all([checkResults(backends), checkBucket(backends)]);
  console.table(tallies);
  console.log(strays.join('\n') || 'The bucket holds no leaked object and no open upload.');
  return strays.length === 0 && tallies.every(({ lost, repeated, wrong }) => lost + repeated + wrong === 0);
}
