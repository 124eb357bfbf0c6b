import type { RowKind } from '../sdk/connector.ts';
import type { Operator, Output } from './operator.ts';
import { StepError } from './step-error.ts';

/** Calls a fused step, and names it if the error is its own. */
export class FusedCall implements Output {
  private readonly operator: Operator;
  private readonly where: string;

  constructor(operator: Operator, where: string) {
    this.operator = operator;
    this.where = where;
  }

  push(value: unknown, timestamp: number, kind: RowKind): void {
    try {
      this.operator.push(value, timestamp, kind);
    } catch (error) {
      throw error instanceof StepError ? error : new StepError(this.where, error);
    }
  }
}
