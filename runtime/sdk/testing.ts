/** `weir/testing`: runs a job in the test's own process, with scripted input and time. */
import { JobUnderTest, type TestOptions } from '../testing/job-under-test.ts';
import type { JobDefinition } from './job.ts';

export type { JobUnderTest, RestartOptions, TestOptions } from '../testing/job-under-test.ts';
export type { SinkEvent } from '../testing/recording-sink.ts';

/** Close the result, or declare it with `await using`. */
export function testJob(job: JobDefinition, options?: TestOptions): Promise<JobUnderTest> {
  return JobUnderTest.start(job, options);
}
