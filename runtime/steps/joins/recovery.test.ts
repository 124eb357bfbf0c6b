/** The two inputs of a join race, and a crash reruns the race, so each model is one that no interleaving changes. */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setImmediate } from 'node:timers/promises';
import * as fc from 'fast-check';
import { defineJob } from '../../sdk/index.ts';
import { testJob } from '../../sdk/testing.ts';

const connector = { kind: 'replaced', open: assert.fail };
const SIDES = ['left', 'right'];
const KEYS = ['hot', 'hot', 'hot', 'hot', 1, 2n ** 70n, ['a', 1], 'k'.repeat(5000), 'a', 'b', 'c', 'd'];
const DISORDER = 40;

const keyOf = (row) => KEYS[row.key];
const sameKey = (left, right) => keyOf(left) === keyOf(right);
const condition = (left, right) => (left.n + right.n) % 3 !== 0;
const label = (left, right) => JSON.stringify([left && [left.id, left.n], right && [right.id, right.n]]);
/** A later step may do this, and neither state nor other results may show it. */
const scribble = (left, right) => {
  const result = label(left, right);
  for (const row of [left, right]) if (row) row.n = -1;
  return result;
};

function jobOf(join, timed = true) {
  const eventTime = timed ? { eventTime: (row) => row.time, outOfOrder: DISORDER } : undefined;
  return defineJob((job) => {
    const [left, right] = SIDES.map((side) => job.source(side, connector, eventTime).keyBy(keyOf));
    join(left, right).sink('out', connector);
  });
}

const tuning = fc.record({
  parallelism: fc.integer({ min: 1, max: 3 }),
  backend: fc.constantFrom('rocksdb', 'rocksdb', 'hashmap'),
  cache: fc.constantFrom('2Ki', '64Ki', '16Mi'),
  timersInMemory: fc.constantFrom(4, 1000),
  checkpoint: fc.record({ unalignedAfterMs: fc.constantFrom(0, undefined) }),
});
const draw = fc.record({ key: fc.nat(KEYS.length - 1), n: fc.nat(5), lag: fc.nat(DISORDER), op: fc.nat(9) });
const roundsOf = (maxLength) => {
  const draws = fc.array(draw, { maxLength, size: 'max' });
  const next = fc.constantFrom('nothing', 'checkpoint', 'checkpoint and crash', 'crash', 'restore');
  return fc.array(fc.record({ left: draws, right: draws, turns: fc.nat(3), next, tuning }), {
    minLength: 2,
    maxLength: 4,
  });
};
const settings = (seed) => ({ seed, numRuns: Number(process.env.PROPERTY_RUNS ?? 12), endOnFailure: true });

/** Disturbs the job while it works on what is pending. */
async function disturb(run, pending, { turns, next, tuning }) {
  const settled = Promise.allSettled(pending);
  for (let turn = 0; turn < turns; turn++) await setImmediate();
  if (next.startsWith('checkpoint')) await run.checkpoint();
  if (next.endsWith('crash')) await run.crash(tuning);
  if (next === 'restore') await run.restore(tuning);
  await settled;
}

/** Gives rows ids, and times that are out of order but never late. */
function stamp(sent, draws) {
  const rows = draws.map(({ key, n, lag, op }, i) => ({
    key,
    n,
    op,
    id: sent.length + i,
    time: sent.length + i - lag,
  }));
  sent.push(...rows);
  return rows;
}

function plainJoin({ left, right }, type, matches) {
  const pairs = left.flatMap((l) => right.filter((r) => sameKey(l, r) && matches(l, r)).map((r) => [l, r]));
  const padded = (side, rows) => {
    const matched = new Set(pairs.map((pair) => pair[SIDES.indexOf(side)]));
    return [side, 'full'].includes(type) ? rows.filter((row) => !matched.has(row)) : [];
  };
  return [
    ...pairs.map(([l, r]) => label(l, r)),
    ...padded('left', left).map((l) => label(l, null)),
    ...padded('right', right).map((r) => label(null, r)),
  ].sort();
}

/** Applies a draw to a table, and gives the changelog for it. */
function change(table, unique, { key, n, lag, op }) {
  const row = { key: KEYS.indexOf(KEYS[key]), id: unique === 'key' ? 0 : lag % 4, n };
  const at = table.findIndex((held) => held.key === row.key && held.id === row.id);
  const [old] = at >= 0 && (unique || op < 5) ? table.splice(at, 1) : [];
  if (old && op < 2) return [['-D', unique ? { key: old.key, id: old.id } : { n: old.n, id: old.id, key: old.key }]];
  table.push(row);
  if (!old) return [['+I', row]];
  return [...(unique && op % 2 ? [] : [['-U', old]]), ['+U', row]];
}

const type = fc.constantFrom('inner', 'left', 'right', 'full');

test("a regular join's changelog adds up to the join of its tables", async () => {
  const unique = fc.constantFrom(undefined, 'key', (row) => [row.id]);
  const shape = fc.record({
    type,
    left: fc.record({ unique }),
    right: fc.record({ unique }),
    conditional: fc.boolean(),
  });
  const property = fc.asyncProperty(shape, tuning, roundsOf(60), async ({ conditional, ...shape }, first, rounds) => {
    const on = conditional ? condition : undefined;
    const job = jobOf((left, right) => left.join('join', right, { ...shape, on, select: scribble }), false);
    await using run = await testJob(job, { ...first, maxParallelism: 12 });
    const tables = { left: [], right: [] };
    for (const round of rounds) {
      const send = (side) =>
        round[side]
          .flatMap((draw) => change(tables[side], shape[side].unique, draw))
          .map(([kind, row]) => run.send(side, [row], kind));
      await disturb(run, SIDES.flatMap(send), round);
    }
    await run.end();
    const view = [];
    for (const { kind, value } of run.events('out')) {
      if (kind.startsWith('+')) view.push(value);
      else assert.equal(view.splice(view.lastIndexOf(value), 1)[0], value, 'only what was emitted is retracted');
    }
    assert.deepEqual(view.sort(), plainJoin(tables, shape.type, on ?? (() => true)));
  });
  await fc.assert(property, settings(1));
});

test('an interval join gives the pairs within its bounds, and pads the rest', async () => {
  const shape = fc.record({ type, lower: fc.integer({ min: -20, max: 10 }), width: fc.nat(20) });
  const property = fc.asyncProperty(shape, tuning, roundsOf(500), async ({ type, lower, width }, first, rounds) => {
    const upper = lower + width;
    const options = { type, lower, upper, on: condition, select: scribble };
    const job = jobOf((left, right) => left.intervalJoin('join', right, options));
    await using run = await testJob(job, { ...first, maxParallelism: 12 });
    const sent = { left: [], right: [] };
    for (const round of rounds) {
      const pending = SIDES.map((side) => run.send(side, stamp(sent[side], round[side])));
      await disturb(run, pending, round);
    }
    await run.end();
    const matches = (l, r) => r.time >= l.time + lower && r.time <= l.time + upper && condition(l, r);
    assert.deepEqual(run.output('out').sort(), plainJoin(sent, type, matches));
  });
  await fc.assert(property, settings(2));
});

/** Sends a table's rows, of which some are deletes. */
function sendVersions(run, rows) {
  return rows.map((row) => run.send('right', [row], row.op < 2 ? '-D' : '+U'));
}

function probed(row, version, type) {
  const matched = version !== undefined && version.op >= 2 && condition(row, version);
  return matched || type === 'left' ? [label(row, matched ? version : null)] : [];
}

test('a temporal join gives each row the version of its time', async () => {
  const property = fc.asyncProperty(
    fc.constantFrom('inner', 'left'),
    tuning,
    roundsOf(500),
    async (type, first, rounds) => {
      const job = jobOf((left, right) => left.temporalJoin('join', right, { type, on: condition, select: scribble }));
      await using run = await testJob(job, { ...first, maxParallelism: 12 });
      const sent = { left: [], right: [] };
      for (const round of rounds) {
        const versions = stamp(sent.right, round.right.slice(0, 150));
        await disturb(run, [run.send('left', stamp(sent.left, round.left)), ...sendVersions(run, versions)], round);
      }
      await run.end();
      const versions = sent.right.toSorted((a, b) => a.time - b.time);
      const versionOf = (row) => versions.findLast((version) => sameKey(row, version) && version.time <= row.time);
      assert.deepEqual(run.output('out').sort(), sent.left.flatMap((row) => probed(row, versionOf(row), type)).sort());
    },
  );
  await fc.assert(property, settings(3));
});

test('a latest join loses no row to a table that is still loading, and keeps each key in order', async () => {
  const shape = fc.record({ type: fc.constantFrom('inner', 'left'), loadsIn: fc.integer({ min: 1, max: 3 }) });
  const property = fc.asyncProperty(shape, tuning, roundsOf(900), async ({ type, loadsIn }, first, rounds) => {
    const job = jobOf((left, right) => left.latestJoin('join', right, { type, on: condition, select: scribble }));
    await using run = await testJob(job, { maxParallelism: 12 });
    await run.setBacklog('right', true);
    await run.restore(first);
    const sent = { left: [], right: [] };
    for (const [index, round] of rounds.entries()) {
      const pending = [run.send('left', stamp(sent.left, round.left))];
      if (index < loadsIn) pending.push(...sendVersions(run, stamp(sent.right, round.right.slice(0, 40))));
      if (index === loadsIn) pending.push(run.setBacklog('right', false));
      await disturb(run, pending, round);
    }
    await run.end();
    const latest = (row) => sent.right.findLast((version) => sameKey(row, version));
    const keyOfResult = (result) => KEYS.indexOf(keyOf(sent.left[JSON.parse(result)[0][0]]));
    const byKey = (results) => results.sort((a, b) => keyOfResult(a) - keyOfResult(b));
    assert.deepEqual(byKey(run.output('out')), byKey(sent.left.flatMap((row) => probed(row, latest(row), type))));
  });
  await fc.assert(property, settings(4));
});
