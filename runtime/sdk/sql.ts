/** `weir/sql`: what a compiled SQL script imports. */
export { sqlJob } from '../sql/sql-job.ts';
