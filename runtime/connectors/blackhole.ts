import type { Sink } from '../sdk/connector.ts';

/** Discards every record. */
export function blackhole<T = unknown>(): Sink<T> {
  return { kind: 'blackhole', open: async () => ({ write() {}, prepare: async () => undefined }) };
}
