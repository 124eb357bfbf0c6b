/** Which source record the work in hand stems from. Working that out costs time, so it is mostly unknown. */
import type { RecordPosition } from '../../api/repair.ts';
import type { RowKind } from '../sdk/connector.ts';
import type { Operator, Output } from './operator.ts';
import { StepError } from './step-error.ts';

/** A task sets it around the plain calls that handle one record, and the edges that those reach take it along. */
export const inHand: { origin: RecordPosition | undefined } = { origin: undefined };

/** Calls a fused step, and names it if the error is its own. */
export class FusedCall implements Output {
  private readonly operator: Operator;
  private readonly where: string;
  /** What a step that holds records back emits may stem from any of them. */
  private readonly holdsRecords: boolean;

  constructor(operator: Operator, where: string) {
    this.operator = operator;
    this.where = where;
    this.holdsRecords = operator.release !== undefined;
  }

  push(value: unknown, timestamp: number, kind: RowKind): void {
    const { origin } = inHand;
    if (origin !== undefined && this.holdsRecords) inHand.origin = undefined;
    try {
      this.operator.push(value, timestamp, kind);
    } catch (error) {
      throw error instanceof StepError ? error : new StepError(this.where, error);
    }
    if (origin !== undefined) inHand.origin = origin;
  }
}
