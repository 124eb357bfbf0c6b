/** What a deployment's phase means to the operator. */
import type { DeploymentPhase } from '../../api/job-control.ts';
import type { ObservedDeployment } from './model.ts';

const UNCLAIMED: DeploymentPhase[] = ['Starting', 'Standby', 'Refused'];
const AT_REST: DeploymentPhase[] = ['Standby', 'Refused', 'Stopped', 'Finished', 'Failed', 'Superseded'];
const GIVEN_UP: DeploymentPhase[] = ['Refused', 'Failed', 'Superseded'];

/** It has been activated, so it has fenced those before it or is about to. */
export function hasTakenOver(seen: ObservedDeployment | undefined): boolean {
  return !!seen?.report && !UNCLAIMED.includes(seen.report.phase);
}

/** It processes nothing, and will not by itself. */
export function isAtRest(seen: ObservedDeployment | undefined): boolean {
  return !!seen?.report && AT_REST.includes(seen.report.phase);
}

/** It needs a person. */
export function hasGivenUp(seen: ObservedDeployment | undefined): boolean {
  return !!seen?.report && GIVEN_UP.includes(seen.report.phase);
}
