/** One worker's part in the repairs that are pending when an epoch starts. */
import { hash } from 'node:crypto';
import type { RecordPosition, Repair } from '../../api/repair.ts';
import { encodeValue } from '../codec/value-codec.ts';
import type { Logger } from '../sdk/connector.ts';
import { describeRecord, WAITING } from './step-error.ts';

/** Carried out in this epoch. It becomes final with the next checkpoint. */
export interface RepairDone {
  id: string;
  type: 'RecordSkipped' | 'OffsetsSkipped';
  message: string;
}

export interface RepairPlan {
  pending: Repair[];
  /** For how long each record is to carry its position, because the job replays after a failure. */
  traceMs: number;
}

export type RedactingLogger = Logger & { redact(text: string): string };

export class Repairs {
  readonly done: RepairDone[] = [];
  /** Set while Kafka's lost offsets may be passed over. */
  readonly acceptLoss: ((message: string) => void) | undefined;
  private readonly log: RedactingLogger;
  private readonly traceMs: number;
  private tracesUntil: number | undefined;
  /** The ids of the requests, by source and position. */
  private readonly skips = new Map<string, Map<string, string[]>>();

  constructor({ pending, traceMs }: RepairPlan, log: RedactingLogger) {
    this.log = log;
    this.traceMs = traceMs;
    for (const { id, skip } of pending) {
      if (skip === undefined) continue;
      const positions = this.skips.get(skip.source) ?? new Map<string, string[]>();
      positions.set(skip.position, [...(positions.get(skip.position) ?? []), id]);
      this.skips.set(skip.source, positions);
    }
    const override = pending.find(({ skipLostOffsets }) => skipLostOffsets);
    this.acceptLoss = override && ((message) => this.note({ id: override.id, type: 'OffsetsSkipped', message }));
  }

  /** The time counts from the first record, so a long restore does not use it up. */
  get isTracing(): boolean {
    this.tracesUntil ??= performance.now() + this.traceMs;
    return performance.now() < this.tracesUntil;
  }

  hasSkips(source: string): boolean {
    return (this.skips.get(source)?.size ?? 0) > 0;
  }

  /** Whether the record is to be passed over, which uses the request up. */
  takeSkip(record: RecordPosition): boolean {
    const positions = this.skips.get(record.source);
    // A user knows the position as the status shows it.
    const position = positions?.has(record.position) ? record.position : this.log.redact(record.position);
    const ids = positions?.get(position);
    if (ids === undefined) return false;
    positions!.delete(position);
    for (const id of ids) this.note({ id, type: 'RecordSkipped', message: `Skipped ${describeRecord(record)}` });
    return true;
  }

  private note(done: RepairDone): void {
    this.log.warn(done.message);
    this.done.push({ ...done, message: this.log.redact(done.message) });
  }
}

/** A record that a checkpoint holds in a step's queue is not read from its source again, so it goes by its content. */
export function waitingPosition(step: string, value: unknown): RecordPosition {
  return { source: step, position: `${WAITING} ${hash('sha256', encodeValue(value)).slice(0, 16)}` };
}
