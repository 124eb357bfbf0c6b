import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as fc from 'fast-check';
import { SortedIndex } from './sorted-index.ts';

/** An index over cells that hold copies, as state does, each with the time of its last write. */
function indexOver(stored, clock, ttlMs) {
  const cells = {
    get: (id) =>
      !stored.has(id) || stored.get(id).at + ttlMs <= clock.now ? undefined : JSON.parse(stored.get(id).text),
    set: (id, node) => stored.set(id, { text: JSON.stringify(node), at: clock.now }),
    remove: (id) => stored.delete(id),
  };
  const shape = { keyWidth: 1, compare: (a, b) => a[0] - b[0], leafEntries: 2, ttlMs };
  return new SortedIndex({ namespaced: () => cells }, 'index', shape);
}

function all(entries) {
  const found = [];
  entries.ascend(undefined, (entry) => found.push(entry) < 0);
  return found;
}

const step = fc.record({ key: fc.nat(400), op: fc.nat(9) });
const rounds = fc.array(fc.array(step, { maxLength: 60, size: 'max' }), { maxLength: 40, size: 'max' });

test('it behaves as a sorted map, and leaves nothing behind', async () => {
  const property = fc.property(rounds, (rounds) => {
    const stored = new Map();
    const index = indexOver(stored, { now: 0 }, undefined);
    let model = [];
    for (const [round, steps] of rounds.entries()) {
      const entries = index.open();
      for (const { key, op } of steps) {
        assert.deepEqual(
          entries.first([key]),
          model.find(([other]) => other >= key),
        );
        assert.deepEqual(
          entries.last([key]),
          model.findLast(([other]) => other <= key),
        );
        model = model.filter(([other]) => other !== key);
        if (op < 3) entries.remove([key]);
        else entries.put([key, round]);
        if (op >= 3) model.splice(model.findLastIndex(([other]) => other < key) + 1, 0, [key, round]);
      }
      entries.save();
    }
    const entries = index.open();
    assert.deepEqual(all(entries), model);
    for (const entry of model) entries.remove(entry);
    entries.save();
    assert.equal(stored.size, 0);
  });
  await fc.assert(property, { seed: 1, numRuns: 30 });
});

test('under a TTL no entry goes early or comes back, and all go in the end', async () => {
  const TTL = 4;
  const property = fc.property(rounds, (rounds) => {
    const clock = { now: 0 };
    const index = indexOver(new Map(), clock, TTL);
    const written = new Map();
    for (const steps of rounds) {
      const entries = index.open();
      for (const { key: offset, op } of steps) {
        const key = offset + 100 * (clock.now % 16);
        if (op < 3) entries.remove([key]);
        else entries.put([key, clock.now]);
        written.set(key, op < 3 ? undefined : clock.now);
      }
      entries.save();
      clock.now++;
      const found = all(index.open());
      const isRecent = ([, at]) => at + TTL > clock.now;
      assert.deepEqual(
        found.filter(isRecent),
        [...written].filter(isRecent).sort((a, b) => a[0] - b[0]),
      );
      for (const [key, at] of found) assert.equal(at, written.get(key));
    }
    clock.now += TTL;
    assert.deepEqual(all(index.open()), []);
  });
  await fc.assert(property, { seed: 2, numRuns: 30 });
});
