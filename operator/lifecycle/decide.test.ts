import assert from 'node:assert/strict';
import { test } from 'node:test';
import { conditionOf } from '../../api/status.ts';
import { DIRECT_DEADLINE_MS } from './actions.ts';
import { ROOM_DEADLINE_MS, SILENCE_DEADLINE_MS } from './catch-up.ts';
import { decide } from './decide.ts';
import { SILENT_STOP_DEADLINE_MS, STOP_DEADLINE_MS } from './hand-over.ts';

const NOW = Date.parse('2030-01-01T00:00:00Z');
const ago = (ms) => new Date(NOW - ms).toISOString();

const STANDBY_DEADLINE_MS = 300_000;
const PROBATION_MS = 300_000;
const UPGRADE = { mode: 'savepoint', rollback: true, probation: PROBATION_MS, deadline: STANDBY_DEADLINE_MS };

const want = (revision, more = {}) => ({
  generation: 2,
  suspend: false,
  version: {
    revision,
    request: revision,
    parallelism: 1,
    storageUrl: 's3://a',
    upgrade: { ...UPGRADE, ...more.upgrade },
    ...more.version,
  },
  ...more.target,
});
const SUSPEND = want('v1', { target: { suspend: true } });
const DRAIN = want('v1', { target: { suspend: true, drain: true } });
const FROM_B = want('v1', { version: { fromSavepoint: 'b' } });

const OLD = { id: 'old', revision: 'v1', parallelism: 1, purpose: 'Apply', since: ago(1e6), progress: 'Checkpointed' };
const FROM_A = { ...OLD, fromSavepoint: 'a' };
const NEW = {
  id: 'new',
  revision: 'v2',
  request: 'v2',
  parallelism: 1,
  purpose: 'Apply',
  since: ago(0),
  deadlineMs: STANDBY_DEADLINE_MS,
  waitingFor: 'Pods',
};
const FOLLOWER = { ...NEW, waitingFor: 'CatchUp', standbySince: ago(0) };
const AUTHORISED = { ...NEW, waitingFor: 'HandOver' };
const ON_PROBATION = {
  deployment: { ...OLD, checkpointedAt: ago(0) },
  lastGood: { id: 'good', revision: 'v0', parallelism: 1 },
};
const PROMOTED = { ...ON_PROBATION, deployment: { ...OLD, progress: 'Authorised' } };
const ROLLING_BACK = {
  ...ON_PROBATION,
  attempt: { ...NEW, revision: 'v0', purpose: 'Rollback', fallback: 'NotRunning' },
  blocked: { request: 'v1', generation: 1, reason: 'RolledBack', message: '' },
};
const stopping = (ms) => ({ ...OLD, stop: { requestId: 'request', since: ago(ms) } });

function seen({ id, revision, since }, phase, more = {}) {
  const report = phase && {
    deployment: id,
    phase,
    parallelism: 1,
    restarts: 0,
    hasCheckpointed: false,
    workers: [],
    ...more.report,
  };
  return { id, revision, createdAt: since, complete: true, ...more, report };
}
const problem = (reason) => ({ report: { problem: { reason, message: reason, time: ago(0), occurrences: 1 } } });
const BAD_IMAGE = { trouble: { reason: 'ImagePullBackOff', message: 'no such tag', fatal: true } };
const RUNNING = seen(OLD, 'Running');
const STANDBY = seen(NEW, 'Standby');
const BEHIND = seen(NEW, 'Standby', { report: { following: 'Restoring' } });
const CAUGHT_UP = seen(NEW, 'Standby', { report: { following: 'CaughtUp' } });
const NO_ROOM = seen(NEW, undefined, { trouble: { reason: 'Unschedulable', message: 'full', noRoom: true } });
const DRAINING = seen(OLD, 'Running', { mustMove: 'its node is being drained' });
function faulty(phase, occurrences) {
  const fault = { reason: 'WorkerFailed', message: 'no luck', time: ago(0), occurrences };
  return seen(OLD, phase, { report: { fault, problem: fault } });
}

/** Each expects the phase, the reason of Ready, and the actions. */
const SITUATIONS = {
  'a new job is launched': [want('v1'), undefined, [], 'Pending Starting: deploy fresh'],
  'a first standby is activated': [want('v2'), { attempt: NEW }, [STANDBY], 'Pending Starting: activate new'],
  'a first launch waits for its image': [
    want('v2'),
    { attempt: { ...NEW, since: ago(STANDBY_DEADLINE_MS) } },
    [seen(NEW, undefined, BAD_IMAGE)],
    'Pending ImagePullBackOff: ',
  ],
  'a first launch that is refused fails': [
    want('v2'),
    { attempt: NEW },
    [seen(NEW, 'Refused', problem('CodeInvalid'))],
    'Failed CodeInvalid: remove new',
  ],
  'a job is not ready before a checkpoint': [
    want('v1'),
    { deployment: { ...OLD, progress: 'Started' } },
    [RUNNING],
    'Running AwaitingCheckpoint: ',
  ],
  'a healthy job is left alone': [want('v1'), { deployment: OLD }, [RUNNING], 'Running Running: '],
  'lost pods return as the same deployment': [want('v1'), { deployment: OLD }, [], 'Restarting Restarting: deploy old'],
  'an edit starts a standby': [want('v2'), { deployment: OLD }, [RUNNING], 'Upgrading Upgrading: deploy fresh'],
  'nothing stops before the standby is ready': [
    want('v2'),
    { deployment: OLD, attempt: NEW },
    [RUNNING, seen(NEW, 'Starting')],
    'Upgrading Upgrading: ',
  ],
  'a ready standby follows the old version': [
    want('v2'),
    { deployment: OLD, attempt: NEW },
    [RUNNING, STANDBY],
    'Upgrading Upgrading: follow new',
  ],
  'nothing stops while it is behind': [
    want('v2'),
    { deployment: OLD, attempt: FOLLOWER },
    [RUNNING, BEHIND],
    'Upgrading Upgrading: ',
  ],
  'nor for one report that is missed': [
    want('v2'),
    { deployment: OLD, attempt: FOLLOWER },
    [seen(OLD), BEHIND],
    'Upgrading Upgrading: ',
  ],
  'one that has caught up is authorised': [
    want('v2'),
    { deployment: OLD, attempt: FOLLOWER },
    [RUNNING, CAUGHT_UP],
    'Upgrading Upgrading: follow new fresh',
  ],
  'the operator steps in if nothing comes of that': [
    want('v2'),
    { deployment: stopping(DIRECT_DEADLINE_MS), attempt: AUTHORISED },
    [RUNNING, CAUGHT_UP],
    'Upgrading Upgrading: stop old request',
  ],
  'one that cannot catch up stops the old version first': [
    want('v2'),
    { deployment: OLD, attempt: { ...FOLLOWER, standbySince: ago(STANDBY_DEADLINE_MS) } },
    [RUNNING, BEHIND],
    'Upgrading Upgrading: stop old fresh',
  ],
  'a job that stays silent is not followed': [
    want('v2'),
    { deployment: OLD, attempt: { ...FOLLOWER, aloneSince: ago(SILENCE_DEADLINE_MS) } },
    [seen(OLD), BEHIND],
    'Upgrading Upgrading: ',
  ],
  'room is waited for': [
    want('v2'),
    { deployment: OLD, attempt: NEW },
    [RUNNING, NO_ROOM],
    'Upgrading Unschedulable: ',
  ],
  'and then made': [
    want('v2'),
    { deployment: OLD, attempt: { ...NEW, since: ago(ROOM_DEADLINE_MS) } },
    [RUNNING, NO_ROOM],
    'Upgrading Unschedulable: stop old fresh',
  ],
  'by removing the old pods at once': [
    want('v2'),
    { deployment: stopping(0), attempt: { ...AUTHORISED, fallback: 'NoRoom' } },
    [seen(OLD, 'Stopped'), NO_ROOM],
    'Upgrading Unschedulable: remove old',
  ],
  'a job that must move gets new pods': [
    want('v1'),
    { deployment: OLD },
    [DRAINING],
    'Upgrading Upgrading: deploy fresh',
  ],
  'but not again at once if they failed': [
    want('v1'),
    { deployment: { ...OLD, failedRelaunch: { cause: DRAINING.mustMove, time: ago(0) } } },
    [DRAINING],
    'Running Running: ',
  ],
  'a fault before the first checkpoint is rolled back': [
    want('v1'),
    PROMOTED,
    [faulty('Restarting', 1)],
    'RollingBack RolledBack: deploy fresh',
  ],
  'so is a version that never starts, whatever the spec says': [
    want('v1', { upgrade: { rollback: false } }),
    PROMOTED,
    [seen(OLD, undefined, BAD_IMAGE)],
    'RollingBack RolledBack: deploy fresh',
  ],
  'one fault on probation is not': [want('v1'), ON_PROBATION, [faulty('Restarting', 1)], 'Restarting WorkerFailed: '],
  'but the second is': [want('v1'), ON_PROBATION, [faulty('Restarting', 2)], 'RollingBack RolledBack: deploy fresh'],
  'and one that ends the job': [
    want('v1'),
    ON_PROBATION,
    [faulty('Failed', 1)],
    'RollingBack RolledBack: deploy fresh',
  ],
  'unless rollback is off': [
    want('v1', { upgrade: { rollback: false } }),
    ON_PROBATION,
    [faulty('Restarting', 2)],
    'Restarting WorkerFailed: ',
  ],
  'an outage is not rolled back': [
    want('v1'),
    PROMOTED,
    [seen(OLD, 'Starting', problem('StorageUnreachable'))],
    'Pending StorageUnreachable: ',
  ],
  'nor a killed worker': [
    want('v1'),
    ON_PROBATION,
    [seen(OLD, 'Failed', problem('WorkerKilled'))],
    'Failed WorkerKilled: ',
  ],
  'a rollback that is refused stops the job': [
    want('v1'),
    ROLLING_BACK,
    [RUNNING, seen(NEW, 'Refused', problem('StateIncompatible'))],
    'Failed RollbackFailed: stop old fresh, remove new',
  ],
  'a fix replaces a rollback': [
    want('v3'),
    ROLLING_BACK,
    [RUNNING, seen(NEW, 'Starting')],
    'Upgrading Upgrading: remove new, deploy fresh',
  ],
  'an edit to something else does not retry a rolled-back version': [
    want('v2'),
    { deployment: OLD, blocked: { request: 'v2', generation: 1, reason: 'RolledBack', message: '' } },
    [RUNNING],
    'Running RolledBack: ',
  ],
  'a new restartNonce retries a failed job': [
    want('v1', { version: { restartNonce: '2' } }),
    { deployment: OLD, applied: { revision: 'v1', restartNonce: '1' } },
    [seen(OLD, 'Failed')],
    'Upgrading Upgrading: deploy fresh',
  ],
  'removing it restarts nothing': [
    want('v1'),
    { deployment: OLD, applied: { revision: 'v1', restartNonce: '1' } },
    [RUNNING],
    'Running Running: ',
  ],
  'last-state takes over without a stop': [
    want('v2', { upgrade: { mode: 'last-state' } }),
    { deployment: OLD, attempt: NEW },
    [RUNNING, CAUGHT_UP],
    'Upgrading Upgrading: activate new',
  ],
  'a slow savepoint is waited for': [
    want('v2'),
    { deployment: stopping(STOP_DEADLINE_MS - 1), attempt: AUTHORISED },
    [seen(OLD, 'Stopping'), STANDBY],
    'Upgrading Upgrading: ',
  ],
  'a stuck savepoint is not': [
    want('v2'),
    { deployment: stopping(STOP_DEADLINE_MS), attempt: AUTHORISED },
    [seen(OLD, 'Stopping'), STANDBY],
    'Upgrading Upgrading: activate new',
  ],
  'nor is a job that does not answer': [
    want('v2'),
    { deployment: stopping(SILENT_STOP_DEADLINE_MS), attempt: AUTHORISED },
    [seen(OLD), STANDBY],
    'Upgrading Upgrading: activate new',
  ],
  'a failed job is replaced at once': [
    want('v2'),
    { deployment: OLD, attempt: NEW },
    [seen(OLD, 'Failed'), STANDBY],
    'Upgrading Upgrading: activate new',
  ],
  'orphaned state blocks the upgrade': [
    want('v2'),
    { deployment: OLD, attempt: NEW },
    [RUNNING, seen(NEW, 'Refused', problem('StateOrphaned'))],
    'Running StateOrphaned: remove new',
  ],
  'a bad image blocks it': [
    want('v2'),
    { deployment: OLD, attempt: NEW },
    [RUNNING, seen(NEW, undefined, BAD_IMAGE)],
    'Running ImagePullBackOff: remove new',
  ],
  'the deadline blocks it': [
    want('v2'),
    { deployment: OLD, attempt: { ...NEW, since: ago(STANDBY_DEADLINE_MS) } },
    [RUNNING, seen(NEW, 'Starting')],
    'Running DeadlineExceeded: remove new',
  ],
  'an invalid spec blocks it': [
    { generation: 3, suspend: false, invalid: { reason: 'SpecInvalid', message: 'spec.x: unknown field' } },
    { deployment: OLD, attempt: NEW },
    [RUNNING, STANDBY],
    'Running SpecInvalid: remove new',
  ],
  'other storage blocks it': [
    want('v2', { version: { storageUrl: 's3://empty' } }),
    { deployment: OLD, storageUrl: 's3://a' },
    [RUNNING],
    'Running StorageMoved: ',
  ],
  'a blocked version is not tried again': [
    want('v2'),
    { deployment: OLD, blocked: { request: 'v2', generation: 2, reason: 'StateOrphaned', message: '' } },
    [RUNNING],
    'Running StateOrphaned: ',
  ],
  'until the spec changes, if only by dropState': [
    want('v2'),
    { deployment: OLD, blocked: { request: 'v2', generation: 1, reason: 'StateOrphaned', message: '' } },
    [RUNNING],
    'Upgrading Upgrading: deploy fresh',
  ],
  'a newer spec replaces an attempt': [
    want('v3'),
    { deployment: OLD, attempt: NEW },
    [RUNNING, STANDBY],
    'Upgrading Upgrading: remove new, deploy fresh',
  ],
  'going back ends an attempt': [
    want('v1'),
    { deployment: OLD, attempt: NEW },
    [RUNNING, STANDBY],
    'Running Running: remove new',
  ],
  'a stopped job is not left waiting for an unchecked version': [
    want('v3'),
    { deployment: stopping(0), attempt: NEW },
    [seen(OLD, 'Stopped'), STANDBY],
    'Upgrading Upgrading: activate new, deploy fresh',
  ],
  'a new fromSavepoint alone starts a standby': [
    FROM_B,
    { deployment: FROM_A },
    [RUNNING],
    'Upgrading Upgrading: deploy fresh',
  ],
  'also for a job that has finished': [
    FROM_B,
    { deployment: { ...OLD, progress: 'Finished' } },
    [],
    'Upgrading Upgrading: deploy fresh',
  ],
  'the same one does not': [FROM_B, { deployment: { ...OLD, fromSavepoint: 'b' } }, [RUNNING], 'Running Running: '],
  'nor with the status lost': [
    FROM_B,
    undefined,
    [seen(OLD, 'Running', { report: { fromSavepoint: 'b', hasCheckpointed: true } })],
    'Running Running: ',
  ],
  'nor does removing it': [want('v1'), { deployment: FROM_A }, [RUNNING], 'Running Running: '],
  'a drain outlasts the deadline of a stop': [
    DRAIN,
    { deployment: stopping(STOP_DEADLINE_MS) },
    [seen(OLD, 'Stopping')],
    'Running Suspending: ',
  ],
  "so does a user's stop, whose report may come late": [
    want('v1'),
    { deployment: stopping(STOP_DEADLINE_MS), userStop: { requestId: 'request', generation: 2 } },
    [seen(OLD, undefined)],
    'Restarting Suspending: ',
  ],
  'a drain finishes the job': [
    DRAIN,
    { deployment: stopping(0) },
    [seen(OLD, 'Finished')],
    'Finished Finished: remove old',
  ],
  'suspending stops first': [SUSPEND, { deployment: OLD }, [RUNNING], 'Running Suspending: stop old fresh'],
  'and then removes': [SUSPEND, { deployment: stopping(0) }, [seen(OLD, 'Stopped')], 'Suspended Suspended: remove old'],
  'resuming in the middle launches anew': [
    want('v1'),
    { deployment: stopping(0) },
    [seen(OLD, 'Stopped')],
    'Pending Starting: remove old, deploy fresh',
  ],
  'a finished job frees its pods': [
    want('v1'),
    { deployment: OLD },
    [seen(OLD, 'Finished')],
    'Finished Finished: remove old',
  ],
  'and is not run again': [want('v1'), { deployment: { ...OLD, progress: 'Finished' } }, [], 'Finished Finished: '],
  'a fenced job does not fight back': [
    want('v1'),
    { deployment: OLD },
    [seen(OLD, 'Superseded')],
    'Failed Superseded: ',
  ],
  'a lost status restarts nothing': [
    want('v2'),
    undefined,
    [seen(OLD, 'Stopped'), seen(NEW, 'Running', { report: { hasCheckpointed: true } })],
    'Running Running: remove old',
  ],
};

for (const [name, [target, saved, deployments, expected]] of Object.entries(SITUATIONS)) {
  test(name, () => {
    const previous = saved && { phase: 'Pending', observedGeneration: 1, conditions: [], restarts: 0, ...saved };
    const untouched = structuredClone(previous);
    const { status, actions } = decide(
      target,
      previous,
      { deployments, spareVolumes: [] },
      { now: NOW, freshId: 'fresh' },
    );
    const ready = conditionOf(status, 'Ready');
    const steps = actions
      .map(({ kind, deployment, requestId = '' }) => `${kind} ${deployment} ${requestId}`.trim())
      .join(', ');
    assert.equal(`${status.phase} ${ready.reason}: ${steps}`, expected);
    assert.equal(ready.status === 'True', ['Running', 'Finished'].includes(ready.reason));
    assert.equal(ready.observedGeneration, target.generation);
    assert.deepEqual(previous, untouched);
  });
}

test('spare volumes are freed only once the job has settled', () => {
  const freed = (target, saved) =>
    decide(
      target,
      { conditions: [], restarts: 0, ...saved },
      { deployments: [RUNNING], spareVolumes: ['disk'] },
      { now: NOW },
    ).actions.some(({ kind }) => kind === 'freeVolume');
  assert.equal(freed(want('v1'), { deployment: OLD }), true);
  assert.equal(freed(want('v2'), { deployment: OLD, attempt: NEW }), false);
  assert.equal(freed(SUSPEND, {}), false);
});

test('scheduled savepoints go on where the state is, after the default storage has changed', () => {
  const savepoints = { interval: 1000, retain: { count: 2 } };
  const target = want('v1', { version: { storageUrl: 's3://other', jobUrl: 's3://other/shop/totals', savepoints } });
  const saved = { deployment: OLD, storageUrl: 's3://a', savepoints: { scheduledAt: ago(5000), kept: [] } };
  const observed = { deployments: [RUNNING], spareVolumes: [] };
  const { actions } = decide(target, { conditions: [], restarts: 0, ...saved }, observed, { now: NOW, freshId: 'id' });
  assert.match(actions.find(({ kind }) => kind === 'savepoint').request.target, /^s3:\/\/a\/shop\/totals\//);
});
