/** Runs the lifecycle over a fake platform under faults, and checks the invariants before each of its side effects. */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as fc from 'fast-check';
import { conditionOf } from '../../api/status.ts';
import { FakePlatform, runningJob } from '../../test/fake-platform.ts';

const QUICK = { upgrade: { deadline: '20s', probation: '30s' } };
const STATELESS = { upgrade: { ...QUICK.upgrade, mode: 'stateless' } };
const CANNOT_START = ['broken', 'bad pod', 'renamed'];
/** Longer than any chain of deadlines. */
const SETTLING_TICKS = 150;

function watchInvariants(platform) {
  platform.check = () => {
    const { ledger, status } = platform;
    const writers = [...platform.deployments.values()].filter((job) => job.isWriting);
    assert.ok(writers.length <= 1, 'there are two writers');
    assert.equal(ledger.claimants.size, ledger.activations.length, 'a deployment has taken over twice');
    assert.ok(
      !ledger.activations.some((code) => code.endsWith('broken')),
      'a version that cannot start has taken over',
    );
    assert.ok(platform.deployments.size <= 4, 'deployments pile up');
    const ready = conditionOf(status, 'Ready');
    if (ready) assert.ok(ready.reason && ready.message, 'a wait has no reason');
    if (ready?.status === 'True') assert.equal(conditionOf(status, 'UpgradeBlocked').status, 'False');
  };
}

async function assertAtRest(platform) {
  const { phase, attempt, deployment } = platform.status;
  assert.deepEqual([attempt, deployment?.stop], [undefined, undefined], 'a wait has outlasted its deadline');
  assert.equal(platform.deployments.size, phase === 'Suspended' || phase === 'Failed' ? 0 : 1, 'pods are left behind');
  const { writes } = platform;
  await platform.run(5);
  assert.equal(platform.writes, writes, 'the status is written although nothing changes');
}

const edit = (code, spec) => (platform) => platform.apply(code, { ...QUICK, ...spec });
const cramped = (change) => (platform) => change(Object.assign(platform, { room: 1 }));
function drain(platform) {
  if (platform.inCharge) platform.inCharge.mustMove = 'its node is being drained';
}

/** What is done to a running v1, the code that then runs, and the code that may start empty. */
const TRANSITIONS = {
  upgrade: [edit('v2'), 'v2'],
  'last-state upgrade': [edit('v2', { upgrade: { mode: 'last-state' } }), 'v2'],
  'stateless upgrade': [edit('v2', STATELESS), 'v2', 'v2'],
  reset: [edit('v1', { upgrade: { reset: 'once' } }), 'v1', 'v1'],
  retry: [edit('v1', { ...STATELESS, restartNonce: 1 }), 'v1'],
  rescale: [edit('v1', { parallelism: 2 }), 'v1'],
  move: [(platform) => [edit('v1', STATELESS), drain].map((step) => step(platform)), 'v1'],
  'slow catch-up': [edit('v2 slow'), 'v2 slow'],
  'upgrade without room': [cramped(edit('v2')), 'v2'],
  'refused upgrade': [edit('v2 broken'), 'v1'],
  'refused upgrade without room': [cramped(edit('v2 broken')), 'v1'],
  rollback: [edit('v2 crashes'), 'v1'],
  'rollback on probation': [edit('v2 sours'), 'v1'],
  'rollback of a stateless upgrade': [edit('v2 sours', STATELESS), 'v1', 'v2 sours'],
  'rollback without room': [cramped(edit('v2 sours')), 'v1'],
  suspension: [edit('v1', { suspend: true }), undefined],
};

const FAULTS = {
  'nothing else': () => {},
  'its last reply lost': (platform) => {
    platform.losesReply = () => platform.effectsLeft === 0;
  },
  'the status lost': (platform) => {
    platform.onKill = () => {
      platform.status = undefined;
    };
  },
  'all pods restarted': (platform) => {
    platform.onKill = () => [...platform.deployments.keys()].map((id) => platform.restartPods(id));
  },
  'all pods deleted': (platform) => {
    platform.onKill = () => platform.deployments.clear();
  },
};

for (const [name, [begin, survivor, empty]] of Object.entries(TRANSITIONS)) {
  test(`${name}: the operator is killed after each step`, async () => {
    for (const [fault, arm] of Object.entries(FAULTS)) {
      for (let step = 1, isOver = false; !isOver; step++) {
        const platform = await runningJob('v1', QUICK);
        watchInvariants(platform);
        arm(platform);
        begin(platform);
        platform.effectsLeft = step;
        await platform.runUntilQuiet(SETTLING_TICKS);
        isOver = platform.effectsLeft !== Number.POSITIVE_INFINITY;
        platform.effectsLeft = Number.POSITIVE_INFINITY;
        const where = `after step ${step}, with ${fault}: ${platform.events}`;
        const { emptyStarts, activations } = platform.ledger;
        assert.ok(emptyStarts.length <= 1 && emptyStarts.every((code) => code === empty), `started empty ${where}`);
        // The way back is recorded in the status alone. Without it a failing version stays, and its state is safe.
        if (fault === 'the status lost' && /rollback|refused.*room/.test(name) && platform.running[0] !== 'v1')
          continue;
        assert.equal(platform.running[0], survivor, where);
        if (name === 'refused upgrade') assert.deepEqual(activations, ['v1'], `a healthy job was stopped ${where}`);
        if (empty && fault !== 'the status lost') assert.equal(emptyStarts.length, 1, `kept its state ${where}`);
        await assertAtRest(platform);
      }
    }
  });
}

const EVENTS = fc.oneof(
  fc
    .tuple(
      fc.constantFrom('v1', 'v2', 'v3 slow', 'v4 crashes', 'v5 sours', ...CANNOT_START),
      fc.record(
        { suspend: fc.boolean(), parallelism: fc.constantFrom(1, 2), restartNonce: fc.nat(2) },
        { requiredKeys: [] },
      ),
    )
    .map(([code, spec]) => ['apply', code, spec]),
  fc.tuple(
    fc.constantFrom('kill', 'loseReplies', 'loseStatus', 'restartPods', 'deletePods', 'drain', 'outage', 'room'),
    fc.nat(4),
  ),
);

const HAPPENINGS = {
  apply: (platform, code, spec) => edit(code, spec)(platform),
  kill: (platform, effectsLeft) => Object.assign(platform, { effectsLeft }),
  loseReplies: (platform, count) => Object.assign(platform, { losesReply: () => count-- > 0 }),
  loseStatus: (platform) => Object.assign(platform, { status: undefined }),
  restartPods: (platform, n) =>
    [...platform.deployments.keys()].slice(n % 2, (n % 2) + 1).map((id) => platform.restartPods(id)),
  deletePods: (platform, n) => platform.deployments.delete([...platform.deployments.keys()][n % 2]),
  drain,
  outage: (platform, n) => Object.assign(platform.ledger, { isReachable: n % 2 === 0 }),
  room: (platform, n) => Object.assign(platform, { room: n + 1 }),
};

test('after any history of edits and faults, no state is lost and a good version comes to run', async () => {
  const histories = fc.array(fc.tuple(EVENTS, fc.nat(25)), { minLength: 4, maxLength: 14 });
  const holds = fc.asyncProperty(histories, async (history) => {
    const platform = new FakePlatform();
    watchInvariants(platform);
    edit('v1')(platform);
    for (const [[kind, ...details], ticks] of history) {
      HAPPENINGS[kind](platform, ...details);
      await platform.run(ticks);
    }
    Object.assign(platform, { room: Number.POSITIVE_INFINITY, losesReply: () => false });
    platform.ledger.isReachable = true;
    edit('last')(platform);
    await platform.runUntilQuiet(SETTLING_TICKS);
    assert.deepEqual([platform.running, platform.ledger.emptyStarts], [['last'], []], `${platform.events}`);
    assert.equal(conditionOf(platform.status, 'Ready').status, 'True');
    await assertAtRest(platform);
  });
  await fc.assert(holds, { seed: Number(process.env.WEIR_SEED ?? 4), numRuns: 150 });
});
