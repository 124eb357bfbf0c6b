import { copyValue } from '../codec/plain-data.ts';
import type { RowKind, Sink, SinkRecovery, SinkWriter } from '../sdk/connector.ts';

export type SinkEvent<T = unknown> = { value: T; timestamp: number | undefined; kind: RowKind } | { watermark: number };

/** Stands in for a sink, with transactions: what a crashed job had not checkpointed is taken back. */
export class RecordingSink implements Sink<unknown, number> {
  readonly kind = 'recording';
  /** In the order of writing. */
  private written: { event: SinkEvent; transaction: number }[] = [];
  private readonly committed = new Set<number>();
  private transactions = 0;

  get events(): SinkEvent[] {
    return this.written.map(({ event }) => event);
  }

  async recover({ pending }: SinkRecovery<number>): Promise<void> {
    for (const { transaction } of pending) this.committed.add(transaction);
    this.written = this.written.filter(({ transaction }) => this.committed.has(transaction));
  }

  async open(): Promise<SinkWriter<unknown, number>> {
    let transaction = ++this.transactions;
    return {
      write: (record, time, kind) => {
        const value = copyValue(record, (instance) => instance);
        this.written.push({ event: { value, timestamp: Number.isNaN(time) ? undefined : time, kind }, transaction });
      },
      watermark: (watermark) => void this.written.push({ event: { watermark }, transaction }),
      prepare: async () => {
        const prepared = transaction;
        transaction = ++this.transactions;
        return { transaction: prepared };
      },
      commit: async (prepared) => void this.committed.add(prepared),
    };
  }
}
