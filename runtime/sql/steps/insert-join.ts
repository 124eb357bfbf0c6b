import type { Key } from '../../codec/key-codec.ts';
import type { Operator, StepContext } from '../../dataflow/operator.ts';
import type { RowKind } from '../../sdk/connector.ts';
import type { HeldRows } from '../../steps/joins/held-rows.ts';
import { JoinOutput } from '../../steps/joins/join-output.ts';
import { type RegularJoinSettings, sidesOf } from '../../steps/joins/regular-join.ts';
import type { Row } from '../types.ts';
import { BatchingStep, weightOf } from './mini-batch.ts';

/** The rows of one key. Both lists are by port. */
interface Visit {
  key: Key;
  /** Not yet stored. */
  added: (Row[] | undefined)[];
  /** Stored or not. A side is read once the other side has a row to match with it. */
  all: (Row[] | undefined)[];
}

/**
 * An inner regular join of two streams of inserts. It emits at once, but reads and writes a key's state only once for
 * each batch, and never has to find a stored row again.
 */
export class InsertJoin extends BatchingStep<Visit> implements Operator {
  private readonly step: StepContext;
  private readonly output: JoinOutput;
  private readonly sides: ReturnType<typeof sidesOf>;

  constructor(step: StepContext, settings: RegularJoinSettings) {
    super();
    this.step = step;
    this.output = new JoinOutput(step, settings);
    this.sides = sidesOf(step, settings);
  }

  push(row: Row, timestamp: number, kind: RowKind, port: number, key: Key): void {
    const { batch, output, sides } = this;
    const { added, all } =
      batch.get(key) ?? batch.begin({ key, added: [undefined, undefined], all: [undefined, undefined] });
    let weight = weightOf(row);
    if (added[port] === undefined) added[port] = [row];
    else added[port].push(row);
    all[port]?.push(row);
    let others = all[1 - port];
    if (others === undefined) {
      others = rowsIn(sides[1 - port]!.held);
      for (const other of others) weight += weightOf(other);
      for (const other of added[1 - port] ?? []) others.push(other);
      all[1 - port] = others;
    }
    let isMatched = false;
    for (const other of others) {
      if (!output.matches(port, row, other)) continue;
      isMatched = true;
      output.emit(port, row, other, timestamp, kind);
    }
    if (!isMatched) sides[port]!.unmatched.value++;
    batch.grew(weight);
  }

  protected finish({ key, added }: Visit): void {
    this.step.keyed.scope.set(key);
    for (const { port, held } of this.sides) if (added[port] !== undefined) held.addForGood(added[port]);
  }
}

function rowsIn(held: HeldRows): Row[] {
  const rows: Row[] = [];
  for (const slot of held.all()) {
    for (const [row, copies] of slot.rows) for (let copy = 0; copy < copies; copy++) rows.push(row as Row);
  }
  return rows;
}
