import type { Batch } from './batch.ts';

export const BARRIER = 'barrier';

/** A batch travels as objects within a worker and as bytes between workers. */
export type Delivery = Batch | Buffer | typeof BARRIER;

/** Carries each edge's deliveries to a worker in order, and its acknowledgements back. It never refuses either. */
export interface Transport {
  send(worker: number, edge: number, delivery: Delivery): void;
  /** Says that the oldest batch that `worker` sent on this edge has been processed. */
  acknowledge(worker: number, edge: number): void;
}

/** The receiving end of a transport. `worker` is the sender. */
export interface TransportListener {
  receive(worker: number, edge: number, delivery: Delivery): void;
  acknowledged(worker: number, edge: number): void;
}
