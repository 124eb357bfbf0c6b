/** Runs SQL's relational steps on generated rows, through checkpoints, crashes and rescales. */
import assert from 'node:assert/strict';
import { setImmediate } from 'node:timers/promises';
import * as fc from 'fast-check';
import { defineJob } from '../runtime/sdk/index.ts';
import { addStep } from '../runtime/sdk/stream.ts';
import { testJob } from '../runtime/sdk/testing.ts';
import { parseLiteral, resolveCall } from '../runtime/sql/expressions/index.ts';
import { resolveAggregate } from '../runtime/sql/steps/index.ts';

export const environment = { timeZone: 'UTC', functions: new Map() };
export const DISORDER = 20;

const TEXT = { name: 'VARCHAR', length: 100, nullable: true };
const INT = { name: 'INT', nullable: true };
const inputTypes = [TEXT, { name: 'TIMESTAMP', precision: 3, nullable: false }, INT, TEXT, INT];
/** The columns of a generated row. */
export const [KEY, TIME, NUMBER, WORD, ID] = [0, 1, 2, 3, 4];

export const column = (index, type = inputTypes[index]) => ({ kind: 'column', index, type });
export const aggregate = (name, args, modifiers = {}) => resolveAggregate(name, args, modifiers, environment);
export const planOf = (plan) => ({
  ...{ uid: 'step', name: 'step', environment, inputTypes, updating: false, keys: [column(KEY)] },
  ...plan,
});

const present = (rows, index) => rows.map((row) => row[index]).filter((value) => value !== null);
const large = (rows) => rows.filter((row) => row[NUMBER] > 10);
const isLarge = resolveCall('>', [column(NUMBER), parseLiteral('number', '10')], environment);
const unique = (values) => [...new Set(values)];
const total = (values) => values.reduce((sum, value) => sum + value, 0);
const orNull = (values, compute) => (values.length === 0 ? null : compute(values));
const [number, word] = [[column(NUMBER)], [column(WORD)]];

const MODELS = [
  [aggregate('COUNT', []), (rows) => rows.length],
  [aggregate('COUNT', number, { distinct: true }), (rows) => unique(present(rows, NUMBER)).length],
  [aggregate('SUM', number, { filter: isLarge }), (rows) => orNull(present(large(rows), NUMBER), total)],
  [aggregate('MIN', number), (rows) => orNull(present(rows, NUMBER), (all) => Math.min(...all))],
  [aggregate('MAX', number), (rows) => orNull(present(rows, NUMBER), (all) => Math.max(...all))],
  [aggregate('MAX', word, { filter: isLarge }), (rows) => present(large(rows), WORD).sort().at(-1) ?? null],
  [aggregate('AVG', number), (rows) => orNull(present(rows, NUMBER), (all) => Math.trunc(total(all) / all.length))],
  [
    aggregate('SUM0', number, { distinct: true, filter: isLarge }),
    (rows) => total(unique(present(large(rows), NUMBER))),
  ],
  [aggregate('COUNT', word, { distinct: true, filter: isLarge }), (rows) => unique(present(large(rows), WORD)).length],
];
const ORDERED_MODELS = [
  [aggregate('FIRST_VALUE', [column(ID)]), (rows) => rows[0][ID]],
  [aggregate('LAST_VALUE', [column(ID)], { filter: isLarge }), (rows) => large(rows).at(-1)?.[ID] ?? null],
  [aggregate('ARRAY_AGG', [column(ID)]), (rows) => present(rows, ID)],
];

/** Aggregate calls, and their plain computation over a group's rows. */
export function aggregatesUnderTest({ ordered, distinct = true }) {
  const models = (ordered ? [...MODELS, ...ORDERED_MODELS] : MODELS).filter(([call]) => distinct || !call.distinct);
  return { aggregates: models.map(([call]) => call), resultsOf: (rows) => models.map(([, model]) => model(rows)) };
}

/** Its source takes `[row, kind]`, where the kind may be left out. */
export function jobOf(step, plan, watermarks = { outOfOrder: DISORDER }) {
  const connector = { kind: 'replaced', open: assert.fail };
  return defineJob((job) => {
    const changes = job.source('in', connector, { eventTime: ([row]) => row[TIME], ...watermarks });
    const create = ({ output }) => ({ push: ([row, kind = '+I'], time) => output.push(row, time, kind) });
    step(addStep([changes], { name: 'rows', create }), planOf(plan)).sink('out', connector);
  });
}

/** For a test that sends the watermarks itself. */
export async function started(step, plan) {
  const run = await testJob(jobOf(step, plan, { watermark: () => undefined }));
  let seen = 0;
  return Object.assign(run, {
    add: (...rows) =>
      run.send(
        'in',
        rows.map((row) => [row]),
      ),
    /** What has gone out since the last call, each row after its kind. */
    news() {
      const all = run.events('out').flatMap((event) => ('value' in event ? [[event.kind, ...event.value]] : []));
      const news = all.slice(seen);
      seen = all.length;
      return news;
    },
  });
}

const tuning = fc.record({
  parallelism: fc.integer({ min: 1, max: 3 }),
  backend: fc.constantFrom('rocksdb', 'hashmap'),
  cache: fc.constantFrom('2Ki', '16Mi'),
  timersInMemory: fc.constantFrom(4, 1000),
  checkpoint: fc.record({ unalignedAfterMs: fc.constantFrom(0, undefined) }),
});
const draw = fc.record({
  key: fc.constantFrom('hot', 'hot', 'hot', 'a', 'b', null),
  number: fc.option(fc.nat(60)),
  word: fc.constantFrom('x', 'y', 'z', null),
  gap: fc.constantFrom(0, 0, 1, 1, 2, 9),
  lag: fc.nat(DISORDER),
  choice: fc.nat(999),
});
const round = fc.record({
  draws: fc.array(draw, { maxLength: 200, size: 'max' }),
  turns: fc.nat(3),
  next: fc.constantFrom('nothing', 'checkpoint and crash', 'checkpoint and crash', 'crash', 'restore'),
  tuning,
});

/** The changes of each round, none of them late, and the rows that are left in the end, in order of arrival. */
function generate(rounds, updating) {
  const rows = [];
  let [clock, id] = [1000, 0];
  const changes = rounds.map(({ draws }) =>
    draws.map(({ key, number, word, gap, lag, choice }) => {
      const retractable = updating ? rows.filter((row) => row[TIME] >= clock - updating.withinMs) : [];
      if (choice % 5 < 2 && retractable.length > 0) {
        return [rows.splice(rows.indexOf(retractable[choice % retractable.length]), 1)[0], choice % 2 ? '-U' : '-D'];
      }
      clock += gap;
      rows.push([key, clock - lag, number, word, id++]);
      return [rows.at(-1), '+I'];
    }),
  );
  return { changes, rows };
}

/** Gives `verify` the sink's events, the rows that are left, and all the changes. */
export function checkStep(step, plan, verify, retractWithinMs = Number.POSITIVE_INFINITY) {
  const property = fc.asyncProperty(tuning, fc.array(round, { minLength: 2, maxLength: 3 }), async (first, rounds) => {
    const { changes, rows } = generate(rounds, plan.updating && { withinMs: retractWithinMs });
    await using run = await testJob(jobOf(step, plan), first);
    for (const [index, { turns, next, tuning }] of rounds.entries()) {
      const sent = Promise.allSettled([run.send('in', changes[index])]);
      for (let turn = 0; turn < turns; turn++) await setImmediate();
      if (next.startsWith('checkpoint')) await run.checkpoint();
      if (next.endsWith('crash')) await run.crash(tuning);
      if (next === 'restore') await run.restore(tuning);
      await sent;
    }
    await run.end();
    verify(
      run.events('out').filter((event) => 'value' in event),
      rows,
      changes.flat(),
    );
  });
  const seed = JSON.stringify(plan).length;
  return fc.assert(property, { seed, numRuns: Number(process.env.PROPERTY_RUNS ?? 3), endOnFailure: true });
}

/** Applies a retract stream, which may take back only what it has given, and compares what is left. */
export function assertTable(events, expected) {
  const table = [];
  for (const { value, kind } of events) {
    const text = JSON.stringify(value);
    if (kind.startsWith('+')) table.push(text);
    else if (table.includes(text)) table.splice(table.indexOf(text), 1);
    else assert.fail(`${text} is taken back without having been given`);
  }
  assert.deepEqual(table.sort(), expected.map((row) => JSON.stringify(row)).sort());
}

export const groupsOf = (rows) => [...Map.groupBy(rows, (row) => row[KEY]).values()];
export const byTime = (rows) => rows.toSorted((a, b) => a[TIME] - b[TIME]);
