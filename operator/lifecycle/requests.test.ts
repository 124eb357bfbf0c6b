import assert from 'node:assert/strict';
import { test } from 'node:test';
import { decideDeletion, FINAL_STOP_DEADLINE_MS, PURGE_DEADLINE_MS } from './deletion.ts';
import { ACCEPTANCE_DEADLINE_MS, decideSavepoint } from './savepoint-request.ts';

const RUNNING = { deployment: { progress: 'Checkpointed' }, storageUrl: 's3://a', lastCheckpoint: { id: 3 } };
const STOPPED = { ...RUNNING, deployment: undefined, lastSavepoint: { checkpointId: 3, path: 'there' } };
const PURGING = { status: STOPPED, deletesState: true };

for (const [name, [facts, expected]] of Object.entries({
  'waits for its stop': [{ status: RUNNING }, /^Wait$/],
  'but not for ever': [{ status: RUNNING, elapsedMs: FINAL_STOP_DEADLINE_MS }, /No final savepoint/],
  'names its last savepoint': [{ status: STOPPED }, /kept, with the savepoint there/],
  'needs no status': [{}, /No final savepoint/],
  'deletes no state under running pods': [{ ...PURGING, hasPods: true }, /^Wait$/],
  'deletes it when asked': [PURGING, /^Purge$/],
  'unless it never wrote there': [{ ...PURGING, status: {} }, /checkpoints are kept/],
  'goes once that is done': [{ ...PURGING, purge: 'Done' }, /state is deleted/],
  'or cannot be done': [{ ...PURGING, purge: { cannotRun: 'terminating' } }, /Could not delete.*terminating/],
  'or takes too long': [{ ...PURGING, elapsedMs: PURGE_DEADLINE_MS }, /Could not delete.*10 minutes/],
})) {
  test(`a deleted job ${name}`, () => {
    const step = decideDeletion({ elapsedMs: 0, deletesState: false, hasPods: false, ...facts });
    assert.match(step.message ?? step, expected);
  });
}

const answer = (state) => ({ job: { phase: 'Running' }, progress: { state, target: 'there', cause: 'full' } });

for (const [name, [facts, expected]] of Object.entries({
  'waits for its job': [{}, /^Pending There is no such StreamJob/],
  'but not for ever': [{ ageMs: ACCEPTANCE_DEADLINE_MS }, /^Failed .* no such StreamJob/],
  'may wait longer for its turn': [{ ...answer('Pending'), ageMs: ACCEPTANCE_DEADLINE_MS }, /^Pending /],
  'even if an answer is missed': [{ job: { phase: 'Running' }, ageMs: ACCEPTANCE_DEADLINE_MS }, /^Pending /],
  'has no path before it is complete': [answer('Exporting'), /^InProgress It is being written$/],
  'and then has one': [answer('Completed'), /^Completed there$/],
  'says why it failed': [answer('Failed'), /^Failed full$/],
  'of a suspended job fails at once': [{ job: { phase: 'Suspended' } }, /^Failed The job is suspended/],
  'unless it has begun': [{ job: { phase: 'Suspended' }, previous: { phase: 'InProgress' } }, /^InProgress /],
})) {
  test(`a Savepoint ${name}`, () => {
    const { phase, path, message } = decideSavepoint({ ageMs: 0, ...facts });
    assert.match(`${phase} ${path ?? message}`, expected);
  });
}
