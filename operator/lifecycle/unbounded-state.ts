/** A job whose plan shows that its state has no bound says so from its start, long before an alert could. */
import type { UnboundedStep } from '../../api/job-control.ts';
import type { Condition, Status } from '../../api/status.ts';
import { alertVerdict } from './alerts.ts';
import type { Draft } from './draft.ts';

const REASON = 'UnboundedState';
const LONGEST_MESSAGE = 2000;

function messageOf([first, ...others]: UnboundedStep[]): string | undefined {
  if (first === undefined) return undefined;
  const also = others.length > 0 ? ` Also without a bound: ${others.map(({ step }) => step).join(', ')}.` : '';
  const message = `The state of "${first.step}" is unbounded: ${first.why}. Instead: ${first.alternatives.join('; or ')}.`;
  return (message + also).slice(0, LONGEST_MESSAGE);
}

export function recordUnboundedState(draft: Draft): void {
  const { status } = draft;
  const steps = draft.seen(status.deployment)?.report?.unbounded;
  if (steps === undefined) return;
  const message = messageOf(steps);
  if (message !== undefined && message !== status.unboundedState) draft.note(REASON, message);
  status.unboundedState = message;
}

/** An alert that fires is the more urgent news. */
export function stateVerdict(status: Status): Pick<Condition, 'type' | 'status' | 'reason' | 'message'> {
  const verdict = alertVerdict(status, 'StateBounded');
  if (verdict.status === 'False' || status.unboundedState === undefined) return verdict;
  return { ...verdict, status: 'False', reason: REASON, message: status.unboundedState };
}
