import type { Status } from '../../api/status.ts';
import { autoscale } from '../autoscale/autoscale.ts';
import { choosePace, planActions } from './actions.ts';
import { adopt } from './adoption.ts';
import { beginAttempt, beginRelaunch, dropOutdated, endFailedAttempt } from './attempt.ts';
import { awaitCatchUp } from './catch-up.ts';
import { Draft } from './draft.ts';
import { handOver } from './hand-over.ts';
import type { Decision, Moment, Observed, Target } from './model.ts';
import { superviseProbation } from './probation.ts';
import { recordProgress } from './progress.ts';
import { followSchedule } from './schedule.ts';
import { summarise } from './summary.ts';
import { obeying, userStopOf } from './user-stop.ts';

/**
 * The whole lifecycle of a job, as a pure function. Every deployment begins as `status.attempt`, a standby.
 * When it has caught up, `status.deployment` is told to stop, and then the attempt takes its place and is activated.
 */
export function decide(target: Target, previous: Status | undefined, observed: Observed, moment: Moment): Decision {
  const userStop = userStopOf(target, previous, observed);
  const draft = new Draft(obeying(userStop, target), previous, observed, moment);
  draft.status.userStop = userStop;
  if (userStop && userStop.requestId !== previous?.userStop?.requestId)
    draft.note('StopRequested', 'Stopping with a savepoint, as was asked through REST');
  if (!previous) adopt(draft);
  recordProgress(draft);
  dropOutdated(draft);
  awaitCatchUp(draft);
  endFailedAttempt(draft);
  handOver(draft);
  beginAttempt(draft);
  superviseProbation(draft);
  autoscale(draft);
  beginRelaunch(draft);
  const savepoints = followSchedule(draft);
  summarise(draft);
  const actions = [...planActions(draft), ...savepoints];
  return { status: draft.status, actions, events: draft.events, pace: choosePace(draft) };
}
