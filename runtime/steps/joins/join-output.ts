import type { Output, StepContext } from '../../dataflow/operator.ts';
import type { RowKind } from '../../sdk/connector.ts';
import type { JoinType } from '../../sdk/join-options.ts';
import { synchronous } from '../stateless.ts';

export const LEFT = 0;
export const RIGHT = 1;
export const SIDES = ['left', 'right'] as const;

/** What all joins are told. */
export interface JoinSettings {
  type: JoinType;
  on: ((left: unknown, right: unknown) => unknown) | undefined;
  select: ((left: unknown, right: unknown) => unknown) | undefined;
  /**
   * Names all that the stored rows depend on. It is part of each state's name, so a job in which it has changed no
   * longer has the stored states, and is refused.
   */
  meaning: string;
}

export function isOuter(type: JoinType, port: number): boolean {
  return type === 'full' || type === SIDES[port];
}

export function isRetraction(kind: RowKind): boolean {
  return kind === '-U' || kind === '-D';
}

export function checkTimestamp(timestamp: number, port: number): void {
  if (!Number.isNaN(timestamp)) return;
  throw new TypeError(`this join goes by event time, and a ${SIDES[port]} row has none: give its source an eventTime`);
}

/** Compares and emits pairs, given the row of one port and the other side's. */
export class JoinOutput {
  private readonly output: Output;
  private readonly on: JoinSettings['on'];
  private readonly select: JoinSettings['select'];

  constructor(step: StepContext, settings: JoinSettings) {
    this.output = step.output;
    this.on = settings.on;
    this.select = settings.select;
  }

  matches(port: number, row: unknown, other: unknown): boolean {
    const { on } = this;
    if (on === undefined) return true;
    return Boolean(synchronous(port === LEFT ? on(row, other) : on(other, row), "a join's on function"));
  }

  /** Later steps may change both rows, so the caller passes a copy of any that it still needs. Null is padding. */
  emit(port: number, row: unknown, other: unknown, timestamp: number, kind: RowKind): void {
    const { select } = this;
    const left = port === LEFT ? row : other;
    const right = port === LEFT ? other : row;
    const result = select ? synchronous(select(left, right), "a join's select function") : { left, right };
    this.output.push(result, timestamp, kind);
  }
}
