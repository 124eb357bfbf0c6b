import assert from 'node:assert/strict';
import { test } from 'node:test';
import { obeying, userStopOf } from './user-stop.ts';

const reporting = (requestId) => ({ deployments: [{ report: { userStop: { requestId } } }] });
const GONE = { deployments: [] };
const HELD = { userStop: { requestId: 'a', generation: 1 } };

for (const [name, [generation, previous, observed, suspends]] of Object.entries({
  'suspends the job': [1, {}, reporting('a'), true],
  'holds when its pods have gone': [1, HELD, GONE, true],
  'ends with the next edit': [2, HELD, GONE, false],
  'ends with an edit that comes while it is under way': [2, HELD, reporting('a'), false],
  'may be followed by another': [2, HELD, reporting('b'), true],
})) {
  test(`a stop through REST ${name}`, () => {
    const target = { generation, suspend: false };
    assert.equal(obeying(userStopOf(target, previous, observed), target).suspend, suspends);
  });
}
