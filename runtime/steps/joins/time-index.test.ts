import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as fc from 'fast-check';
import { SLICE, TimeIndex } from './time-index.ts';

/** An index over cells that hold copies, as state does. */
function indexOver(stored) {
  const cells = {
    get: (id) => (stored.has(id) ? JSON.parse(stored.get(id)) : undefined),
    set: (id, node) => stored.set(id, JSON.stringify(node)),
    remove: (id) => stored.delete(id),
  };
  return new TimeIndex({ namespaced: () => cells }, 'index');
}

const plain = (entry) => entry && [entry[0], entry[2]];

test('it behaves as a sorted array, and leaves nothing behind', async () => {
  const step = fc.record({ op: fc.nat(199), offset: fc.nat(300) });
  const steps = fc.array(step, { minLength: 500, maxLength: 3000, size: 'max' });
  const property = fc.property(
    steps,
    fc.constantFrom(0, 1, -1),
    fc.constantFrom(1, 20, 300),
    (steps, drift, spread) => {
      const stored = new Map();
      const index = indexOver(stored);
      const model = [];
      const take = (until) => {
        const { taken, next } = index.take(([time]) => time <= until);
        const due = Math.min(model.findLastIndex(([time]) => time <= until) + 1, SLICE);
        assert.deepEqual([taken.map(plain), plain(next)], [model.splice(0, due), model[0]]);
      };
      for (const [id, { op, offset }] of steps.entries()) {
        const time = id * drift + (offset % spread);
        const floor = model.findLastIndex(([other]) => other <= time);
        if (op === 100) take(model[offset % 40]?.[0] ?? time);
        else if (op % 20 === 7) assert.deepEqual(plain(index.lookUp(time).floor), model[floor]);
        else if (op % 40 === 9) {
          const seen = [];
          index.visit(time - 9, time, (entry) => seen.push([entry[0], ++entry[2].visits]) > 0);
          const within = model.filter(([other]) => other >= time - 9 && other <= time);
          assert.deepEqual(
            seen,
            within.map(([other, item]) => [other, ++item.visits]),
          );
        } else {
          assert.equal(index.add(time, { id, visits: 0 }), floor < 0);
          model.splice(floor + 1, 0, [time, { id, visits: 0 }]);
        }
      }
      while (model.length > 0) take(Number.POSITIVE_INFINITY);
      assert.equal(stored.size, 0);
    },
  );
  await fc.assert(property, { seed: 5, numRuns: 20, endOnFailure: true });
});
