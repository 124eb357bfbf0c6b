import type { StepContext } from '../../dataflow/operator.ts';
import type { RowKind } from '../../sdk/connector.ts';
import { JoinOutput, type JoinSettings, LEFT } from './join-output.ts';

/** The output of a temporal join, where a left row meets at most one row of the table and keeps its kind and time. */
export class ProbeOutput {
  private readonly output: JoinOutput;
  private readonly outer: boolean;
  private readonly unmatched: { value: number };

  constructor(step: StepContext, settings: JoinSettings) {
    this.output = new JoinOutput(step, settings);
    this.outer = settings.type === 'left';
    this.unmatched = step.metric('counter', 'unmatched_left_rows');
  }

  /** `version` is undefined where the table has no row. */
  emit(row: unknown, version: unknown, timestamp: number, kind: RowKind): void {
    const matched = version !== undefined && this.output.matches(LEFT, row, version);
    if (!matched) this.unmatched.value++;
    if (matched || this.outer) this.output.emit(LEFT, row, matched ? version : null, timestamp, kind);
  }
}
