import assert from 'node:assert/strict';
import { test } from 'node:test';
import { defineJob } from '../../sdk/index.ts';
import { testJob } from '../../sdk/testing.ts';
import { rowHash } from './row-hash.ts';

const connector = { kind: 'replaced', open: assert.fail };
const SCRIPTED_TIME = { eventTime: (row) => row.time, watermark: () => undefined };
const select = (left, right) => `(${left?.id ?? null},${right?.id ?? null})`;
const row = (id, time = 0, key = 'k') => ({ id, time, key });

function jobOf(method, options = {}, times = [SCRIPTED_TIME, SCRIPTED_TIME]) {
  return defineJob((job) => {
    const [left, right] = ['left', 'right'].map((side, i) => job.source(side, connector, times[i]).keyBy((r) => r.key));
    const joined = left[method]('join', right, { select, ...options });
    joined.sink('out', connector);
    if (options.lateRightTo === 'late') joined.sideOutput('late').sink('late', connector);
  });
}

const shown = (event) => ('watermark' in event ? `wm${event.watermark}` : event.kind + event.value);
const changelog = (run) => run.events('out').map(shown).join(' ');

async function advance(run, watermark) {
  await run.watermark('left', watermark);
  await run.watermark('right', watermark);
}

async function sendChanges(run, side, changes) {
  for (const change of changes.split(' ')) await run.send(side, [row(change.slice(2))], change.slice(0, 2));
}

async function withLoadingTable(job, options) {
  const run = await testJob(job, options);
  await run.setBacklog('right', true);
  await run.restore();
  return run;
}

for (const [type, expected] of [
  ['inner', '+I(o,a) -U(o,a) +U(o,b) -D(o,b)'],
  ['left', '+I(o,null) -D(o,null) +I(o,a) -U(o,a) +I(o,null) -D(o,null) +I(o,b) -D(o,b) +I(o,null)'],
  ['right', '+I(o,a) -D(o,a) +I(o,b) -D(o,b)'],
  ['full', '+I(o,null) -D(o,null) +I(o,a) -D(o,a) +I(o,null) -D(o,null) +I(o,b) -D(o,b) +I(o,null)'],
]) {
  test(`a regular ${type} join emits Flink's row kinds, however its rows are identified`, async () => {
    for (const unique of [undefined, 'key', (row) => row.id]) {
      await using run = await testJob(jobOf('join', { type, left: { unique }, right: { unique } }));
      await run.send('left', [row('o')]);
      await sendChanges(run, 'right', '+Ia -Ua +Ub -Db');
      assert.equal(changelog(run), expected);
      assert.equal(run.metric('join', 'unmatched_left_rows'), 1);
    }
  });
}

test('a regular join counts duplicates, and ignores the retraction of a row that it never had', async () => {
  await using run = await testJob(jobOf('join', { type: 'left' }));
  await sendChanges(run, 'right', '+Ia +Ia');
  await sendChanges(run, 'left', '+Io');
  await sendChanges(run, 'right', '-Db -Da -Da -Da');
  assert.equal(changelog(run), '+I(o,a) +I(o,a) -D(o,a) -D(o,a) +I(o,null)');
  assert.equal(run.metric('join', 'ignored_retractions'), 2);
});

test('a regular join keeps rows apart whose hashes collide', async () => {
  assert.equal(rowHash(row(true)), rowHash(row('true')));
  await using run = await testJob(jobOf('join', { select: (_left, right) => typeof right.id }));
  await run.send('right', [row(true), row('true')]);
  await run.send('right', [row('true')], '-D');
  await run.send('left', [row('o')]);
  assert.deepEqual(run.output('out'), ['boolean']);
});

test('each side of a regular join has its own TTL, and an expired row can still be retracted', async () => {
  await using run = await testJob(jobOf('join', { left: { ttl: '1s' }, right: { ttl: '1min' } }));
  await sendChanges(run, 'left', '+Io +Ip');
  await sendChanges(run, 'right', '+Ia');
  const joined = changelog(run);
  await run.advanceTime('1s');
  await sendChanges(run, 'left', '-Do +Iq');
  await sendChanges(run, 'right', '+Ib');
  assert.equal(changelog(run), `${joined} -D(o,a) +I(q,a) +I(q,b)`);
});

test('an outer interval join pads a row when it is freed, and sets late rows aside', async () => {
  await using run = await testJob(
    jobOf('intervalJoin', { type: 'full', lower: '-2ms', upper: 5, lateRightTo: 'late' }),
  );
  await run.send('left', [row('o', 10), row('p', 10, 'other')]);
  await run.send('right', [row('a', 8), row('b', 7)]);
  await advance(run, 14);
  await run.send('right', [row('c', 13)]);
  await advance(run, 15);
  assert.equal(changelog(run), '+I(o,a) +I(null,b) wm14 +I(p,null) wm15');
  assert.deepEqual(
    run.events('out').flatMap((event) => event.timestamp ?? []),
    [10, 9, 15],
  );
  assert.deepEqual(run.output('late'), [row('c', 13)]);
  const counts = ['late_records', 'unmatched_left_rows', 'unmatched_right_rows'].map((name) =>
    run.metric('join', name),
  );
  assert.deepEqual(counts, [1, 1, 1]);
});

test('an interval join can allow for lateness, join late rows and delay its watermark', async () => {
  const options = { type: 'right', lower: 0, upper: 5, allowedLateness: 2, joinLate: true, delayWatermark: true };
  await using run = await testJob(jobOf('intervalJoin', options));
  await run.send('left', [row('o', 10)]);
  await advance(run, 16);
  await run.send('right', [row('a', 14), row('b', 11), row('c', 9)]);
  assert.equal(changelog(run), 'wm9 +I(o,a) +I(o,b) +I(null,c)');
  assert.equal(run.metric('join', 'late_records'), 2);
});

test("the reads of an interval join's record do not grow with the rows of its key", async () => {
  await using run = await testJob(jobOf('intervalJoin', { lower: 0, upper: 1 }));
  await run.send(
    'left',
    Array.from({ length: 20_000 }, (_, i) => row(i, i)),
  );
  const before = run.metric('', 'state_reads');
  await run.send('right', [row('a', 9000)]);
  assert.equal(changelog(run), '+I(8999,a) +I(9000,a)');
  assert.ok(run.metric('', 'state_reads') - before <= 10);
});

test('a temporal join keeps the order of arrival, however many rows fall due at once', async () => {
  await using run = await testJob(jobOf('temporalJoin'));
  const rows = Array.from({ length: 1500 }, (_, i) => row(i, (i * 7919) % 1000));
  await run.send('right', [row('a', 0), row('b', 500)]);
  await run.send('left', rows);
  await advance(run, 899);
  const due = rows.filter(({ time }) => time < 900);
  assert.deepEqual(
    run.output('out'),
    due.map(({ id, time }) => `(${id},${time < 500 ? 'a' : 'b'})`),
  );
});

test('a late row of a temporal join meets the versions that remain', async () => {
  await using run = await testJob(jobOf('temporalJoin', { type: 'left' }));
  await run.send('right', [row('a', 1), row('b', 5), row('c', 20)]);
  await advance(run, 10);
  await run.send('left', [row('o', 2), row('p', 6)], '-D');
  await advance(run, 11);
  assert.equal(changelog(run), 'wm10 -D(o,null) -D(p,b) wm11');
});

test('idle retention spares a key whose rows still wait', async () => {
  await using run = await testJob(jobOf('temporalJoin', { idleRetention: '1s' }));
  await run.send('right', [row('a', 1), row('b', 1, 'idle')]);
  await run.send('left', [row('o', 2)]);
  await run.advanceTime('1min');
  await run.send('left', [row('p', 2, 'idle')]);
  await advance(run, 2);
  assert.equal(changelog(run), '+I(o,a) wm2');
});

test('a latest join holds rows and watermarks until its table has loaded, and again after a restart', async () => {
  await using run = await withLoadingTable(jobOf('latestJoin', {}, [SCRIPTED_TIME]));
  await run.send('left', [row('o', 5)]);
  await run.watermark('left', 7);
  await sendChanges(run, 'right', '+Ia +Ub');
  assert.equal(changelog(run), '');
  assert.equal(run.metric('join', 'table_loading'), 1);
  await run.setBacklog('right', false);
  assert.equal(changelog(run), '+I(o,b) wm7');

  await run.setBacklog('right', true);
  await run.restore();
  await run.send('left', [row('p', 8, 'new')]);
  await run.send('right', [row('c', 0, 'new')]);
  await run.setBacklog('right', false);
  assert.deepEqual(run.output('out'), ['(o,b)', '(p,c)']);
});

test('a latest join does not count as loaded for the next one while rows wait in it', async () => {
  const job = defineJob((job) => {
    const [left, middle, right] = ['left', 'middle', 'right'].map((uid) =>
      job.source(uid, connector).keyBy((r) => r.key),
    );
    const table = middle.latestJoin('first', right, { select: (a, b) => row(a.id + b.id) }).keyBy((r) => r.key);
    left.latestJoin('second', table, { select }).sink('out', connector);
  });
  await using run = await withLoadingTable(job);
  await run.send('left', [row('o')]);
  await run.send('middle', [row('m')]);
  await run.send('right', [row('a')]);
  await run.setBacklog('right', false);
  assert.equal(changelog(run), '+I(o,ma)');
});

test('once loaded, a row costs a latest join one read and no state', async () => {
  await using run = await testJob(jobOf('latestJoin', { type: 'left' }));
  await run.send('right', [row('a')]);
  await run.checkpoint();
  const before = run.metric('', 'state_reads');
  await run.send(
    'left',
    Array.from({ length: 5000 }, (_, i) => row(i)),
  );
  assert.equal(run.metric('', 'state_reads') - before, 5000);
  assert.ok((await run.checkpoint()).uploadedBytes < 2000);
});

test("a latest join's table follows retractions and idle retention", async () => {
  for (const [ignoreUpdateBefore, between] of [
    [false, null],
    [true, 'a'],
  ]) {
    await using run = await testJob(jobOf('latestJoin', { type: 'left', ignoreUpdateBefore, idleRetention: '1min' }));
    for (const change of ['+Ia', '-Ua', '+Ub', '-Db', '+Ic']) {
      await sendChanges(run, 'right', change);
      await sendChanges(run, 'left', '+Io');
    }
    for (const pause of ['59s', '59s', '1min']) {
      await run.advanceTime(pause);
      await sendChanges(run, 'left', '+Io');
    }
    assert.deepEqual(
      run.output('out'),
      ['a', between, 'b', null, 'c', 'c', 'c', null].map((id) => `(o,${id})`),
    );
  }
});

test('state is refused by a join whose meaning has changed, and starts empty once it is given up', async () => {
  const bounds = { lower: 0, upper: 1 };
  for (const [before, after] of [
    [jobOf('join'), jobOf('join', { type: 'left' })],
    [jobOf('join'), jobOf('join', { left: { unique: 'key' } })],
    [jobOf('join'), jobOf('join', { on: () => true })],
    [jobOf('intervalJoin', bounds), jobOf('intervalJoin', { ...bounds, upper: 2 })],
    [jobOf('temporalJoin'), jobOf('intervalJoin', bounds)],
    [jobOf('latestJoin'), jobOf('latestJoin', { version: 2 })],
  ]) {
    await using run = await testJob(before);
    await run.send('right', [row('a')]);
    await assert.rejects(run.restore({ job: after }), /no longer has the stored state ".*join.*" of step "join"/);
    await run.crash({ dropState: ['join'] });
    await run.send('left', [row('o')]);
    await run.end();
    assert.ok(!run.output('out').includes('(o,a)'));
  }
});

test('a table outlives a change of type or retention', async () => {
  for (const method of ['temporalJoin', 'latestJoin']) {
    await using run = await testJob(jobOf(method, { idleRetention: '1s' }));
    await run.send('right', [row('a')]);
    await run.restore({ job: jobOf(method, { type: 'left' }) });
    await run.advanceTime('1min');
    await run.send('left', [row('o')]);
    await run.end();
    assert.deepEqual(run.output('out'), ['(o,a)']);
  }
});

test('bad options are refused by name', async () => {
  for (const [method, options, message] of [
    ['join', { ttl: '1h' }, /join "join": there is no option "ttl"/],
    ['join', { left: { unique: 'id' } }, /left.unique must be 'key' or a function/],
    ['intervalJoin', { lower: '1s', upper: '-1s' }, /lower must not be greater than upper/],
    ['intervalJoin', { upper: 0 }, /lower: "undefined" is not a duration/],
    ['intervalJoin', { lower: 0, upper: 0, lateLeftTo: 'unread' }, /call sideOutput\('unread'\)/],
    ['temporalJoin', { type: 'full' }, /type must be 'inner' or 'left'/],
    ['temporalJoin', { idleRetention: { min: '2s', max: '1s' } }, /idleRetention.max: it must be at least 2000 ms/],
  ]) {
    await assert.rejects(testJob(jobOf(method, options)), message);
  }
});

test('rows that a join cannot take stop the job with the reason', async () => {
  for (const [job, kind, message] of [
    [jobOf('intervalJoin', { lower: 0, upper: 0 }), '+U', /takes only inserts, and a right row is of kind \+U/],
    [jobOf('temporalJoin', {}, []), '+I', /a right row has none: give its source an eventTime/],
  ]) {
    await using run = await testJob(job);
    await assert.rejects(
      run.send('right', [row('a')], kind).then(() => run.end()),
      message,
    );
  }
});
