/**
 * A look-up is two steps with a queue between them. The first starts each record's call, and the second takes a record
 * from the queue once its call has ended. Records that wait are therefore the queue's to order and to checkpoint.
 */
import { type Key, keyIdentity } from '../codec/key-codec.ts';
import { copyValue } from '../codec/plain-data.ts';
import { type Batch, isRecord } from '../dataflow/batch.ts';
import type { StepNode } from '../dataflow/graph.ts';
import type { Operator, StepContext } from '../dataflow/operator.ts';
import type { RowKind } from '../sdk/connector.ts';
import { type Call, type CallSettings, type Calls, openCalls } from './lookup-calls.ts';
import { synchronous } from './stateless.ts';

export interface LookupPlan extends CallSettings {
  uid: string;
  key(record: unknown): Key;
  join(record: unknown, value: unknown): unknown;
}

type Step = Omit<StepNode, 'type' | 'inputs'>;

export function lookupSteps(plan: LookupPlan): { starter: Step; joiner: Step } {
  const { uid } = plan;
  let joiner: LookupOperator;
  return {
    starter: {
      name: `${uid} (calls)`,
      passesThrough: true,
      create: ({ output }) => ({
        push(record, timestamp, kind) {
          joiner.expect(record);
          output.push(record, timestamp, kind);
        },
      }),
    },
    joiner: {
      uid,
      name: uid,
      queued: true,
      create(step) {
        joiner = new LookupOperator(step, plan);
        return joiner;
      },
    },
  };
}

class LookupOperator implements Operator {
  private readonly step: StepContext;
  private readonly plan: LookupPlan;
  private calls!: Calls;
  /** The calls of the queued records behind the current batch, in order. The edge's credit bounds them. */
  private readonly started: Call[] = [];
  private batch: Batch | undefined;
  /** The calls of the current batch, by the index of their records. */
  private current: (Call | undefined)[] = [];
  private position = 0;

  constructor(step: StepContext, plan: LookupPlan) {
    this.step = step;
    this.plan = plan;
  }

  async open(): Promise<void> {
    this.calls = await openCalls(this.step, this.plan);
  }

  /** The record is about to enter the queue. */
  expect(record: unknown): void {
    const key = this.plan.key(record);
    this.started.push(this.calls.request(key, keyIdentity(key)));
  }

  ready(batch: Batch, from: number): number {
    if (batch !== this.batch) {
      this.batch = batch;
      this.current = batch.kinds.map((kind, i) => (isRecord(kind) ? this.callOf(batch.values[i]) : undefined));
    }
    const { current } = this;
    this.position = from;
    let end = from;
    while (end < current.length && (current[end] === undefined || current[end]!.settledAt !== undefined)) end++;
    return end;
  }

  push(record: unknown, timestamp: number, kind: RowKind): void {
    let call: Call | undefined;
    while (call === undefined) call = this.current[this.position++];
    if (call.error !== undefined) throw call.error;
    const joined = synchronous(this.plan.join(record, copyValue(call.value)), "a look-up's join function");
    this.step.output.push(joined, timestamp, kind);
  }

  /** A record that a checkpoint has put back in the queue comes ahead of the others, and has no call yet. */
  private callOf(record: unknown): Call {
    const key = this.plan.key(record);
    const id = keyIdentity(key);
    return this.started[0]?.id === id ? this.started.shift()! : this.calls.request(key, id);
  }
}
