import type { Status } from '../../api/status.ts';
import type { JobEvent, Moment, Observed, ObservedDeployment, Target } from './model.ts';

/** One decision in the making: the facts, and the copy of the status that its steps edit. */
export class Draft {
  readonly target: Target;
  readonly observed: Observed;
  readonly status: Status;
  readonly events: JobEvent[] = [];
  readonly freshId: string;
  readonly time: string;

  constructor(target: Target, previous: Status | undefined, observed: Observed, moment: Moment) {
    this.target = target;
    this.observed = observed;
    this.status = {
      phase: 'Pending',
      conditions: [],
      restarts: 0,
      ...structuredClone(previous),
      observedGeneration: target.generation,
    };
    this.freshId = moment.freshId;
    this.time = new Date(moment.now).toISOString();
  }

  seen(record: { id: string } | undefined): ObservedDeployment | undefined {
    return this.observed.deployments.find(({ id }) => id === record?.id);
  }

  msSince(time: string): number {
    return Date.parse(this.time) - Date.parse(time);
  }

  note(reason: string, message: string): void {
    this.events.push({ type: 'Normal', reason, message });
  }

  warn(reason: string, message: string): void {
    this.events.push({ type: 'Warning', reason, message });
  }
}
