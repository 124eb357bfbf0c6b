/** What a deployment's phase means to the operator. */
import type { DeploymentPhase } from '../../api/job-control.ts';
import type { ObservedDeployment, Trouble } from './model.ts';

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

/** How the job's own code has failed there, if it has. A killed pod or an outage would befall any version. */
export function faultOf(seen: ObservedDeployment | undefined): Trouble | undefined {
  if (seen?.report?.phase === 'Refused') return seen.report.problem;
  return seen?.trouble?.crashing ? seen.trouble : seen?.report?.fault;
}

/** It needs a person. */
export function hasGivenUp(seen: ObservedDeployment | undefined): boolean {
  return !!seen?.report && GIVEN_UP.includes(seen.report.phase);
}
