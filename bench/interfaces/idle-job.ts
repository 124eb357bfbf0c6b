import { defineJob, files, type JobDefinition } from 'weir';
import { STATE, uidsOf } from './shapes.ts';

/** Declares the states of a shape, and waits for input that never comes. */
export function idleJob(steps: number, input: string, output: string): JobDefinition {
  return defineJob((job) => {
    const keyed = job.source('in', files.source<string>({ path: input, follow: true })).keyBy((key) => key);
    const [first, ...others] = uidsOf(steps).map((uid) =>
      keyed.process(uid, (state) => {
        const stored = state.value(STATE);
        return { onRecord: (_, ctx) => ctx.emit(stored.value()) };
      }),
    );
    (others.length > 0 ? first!.union(...others) : first!).sink('out', files.sink({ path: output }));
  });
}
