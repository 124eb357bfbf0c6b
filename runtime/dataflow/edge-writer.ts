import { ByteWriter } from '../codec/bytes.ts';
import { type Key, keyGroupOf } from '../codec/key-codec.ts';
import { copyValue, roughSize } from '../codec/plain-data.ts';
import type { RowKind } from '../sdk/connector.ts';
import { workerOfGroup } from '../state/key-groups.ts';
import { Batch, encodeItem, type ItemKind, isRecord, type Signal } from './batch.ts';
import type { Routing } from './graph.ts';
import type { Output } from './operator.ts';
import { inHand } from './origins.ts';
import { StepError } from './step-error.ts';
import type { Exit } from './task.ts';
import { BARRIER, type Transport } from './transport.ts';

const BATCH_ITEMS = 512;
const BATCH_BYTES = 128 * 1024;
const LEAST_CREDIT = 32;
/** Records queued within a worker are objects, which are cheap only while they die young. */
const MOST_LOCAL_CREDIT = 1024;
const MOST_REMOTE_CREDIT = 16384;
/** Of the records that are not encoded, one in this many is measured. A prime falls in with no pattern of theirs. */
const MEASURED_EVERY = 17;
/** Credit shrinks when a batch waits longer than this, so a barrier never queues behind much more work. */
const TARGET_WAIT_MS = 250;

export interface EdgeWiring {
  edge: number;
  /** The name of the step that it leads to. */
  consumer: string;
  routing: Routing;
  /** Whether the job's code may still hold, and so change, a record that is pushed here. */
  shared: boolean;
  workerIndex: number;
  parallelism: number;
  transport: Transport;
}

/** The way from one edge of this worker to one worker. */
class Lane {
  /** The last watermark that went out. */
  watermark = Number.NEGATIVE_INFINITY;
  mostBytes = Number.POSITIVE_INFINITY;
  private readonly worker: number;
  private readonly wiring: EdgeWiring;
  /** Only a lane to another worker encodes. */
  private readonly encoded: ByteWriter | undefined;
  private batch = new Batch();
  private items = 0;
  private bytes = 0;
  private recordSize = 0;
  private untilMeasured = 1;
  private credit = 256;
  private itemsInFlight = 0;
  private bytesInFlight = 0;
  private readonly inFlight: { items: number; bytes: number; sentAt: number }[] = [];

  constructor(worker: number, wiring: EdgeWiring) {
    this.worker = worker;
    this.wiring = wiring;
    this.encoded = worker === wiring.workerIndex ? undefined : new ByteWriter();
  }

  get full(): boolean {
    return this.itemsInFlight >= this.credit || this.bytesInFlight >= this.mostBytes;
  }

  add(kind: ItemKind, value: unknown, time: number, key: Key | undefined): void {
    const { encoded } = this;
    const { origin } = inHand;
    if (encoded === undefined) {
      this.batch.add(kind, this.wiring.shared ? copyValue(value) : value, time, key, origin);
      if (isRecord(kind)) this.bytes += this.estimate(value);
    } else {
      encodeItem(encoded, kind, value, time, origin);
      this.bytes = encoded.length;
    }
    const items = ++this.items;
    if (items >= BATCH_ITEMS || items * 2 >= this.credit || this.bytes >= BATCH_BYTES) this.flush();
  }

  /** Watermarks are written only ahead of what they concern, so a run of them costs a lane one item. */
  catchUp(watermark: number): void {
    if (watermark <= this.watermark) return;
    this.watermark = watermark;
    this.add('watermark', undefined, watermark, undefined);
  }

  flush(): void {
    const { encoded, items, bytes, wiring } = this;
    if (items === 0) return;
    this.inFlight.push({ items, bytes, sentAt: performance.now() });
    this.itemsInFlight += items;
    this.bytesInFlight += bytes;
    this.items = 0;
    this.bytes = 0;
    wiring.transport.send(this.worker, wiring.edge, encoded?.written() ?? this.batch);
    if (encoded === undefined) this.batch = new Batch();
    else encoded.length = 0;
  }

  barrier(): void {
    this.wiring.transport.send(this.worker, this.wiring.edge, BARRIER);
  }

  acknowledged(): void {
    const { items, bytes, sentAt } = this.inFlight.shift()!;
    const wasUsedUp = this.itemsInFlight * 2 >= this.credit;
    this.itemsInFlight -= items;
    this.bytesInFlight -= bytes;
    const most = this.encoded === undefined ? MOST_LOCAL_CREDIT : MOST_REMOTE_CREDIT;
    if (performance.now() - sentAt > TARGET_WAIT_MS) this.credit = Math.max(this.credit >> 1, LEAST_CREDIT);
    else if (wasUsedUp) this.credit = Math.min(this.credit + (items >> 1) + 1, most);
  }

  private estimate(record: unknown): number {
    if (--this.untilMeasured === 0) {
      this.untilMeasured = MEASURED_EVERY;
      this.recordSize = roughSize(record);
    }
    return this.recordSize;
  }
}

/**
 * Routes a task's records along one edge. Everything is sent at once, and credit only holds back the task. A barrier
 * therefore always reaches its receiver's queue promptly, and a blocked edge never blocks another.
 */
export class EdgeWriter implements Output, Exit {
  private readonly wiring: EdgeWiring;
  /** By worker. A forward edge has only this worker's. */
  private readonly lanes: Lane[];
  private readonly keyOf: ((record: unknown) => Key) | undefined;
  private keyGroups = 1;
  private current = Number.NEGATIVE_INFINITY;

  constructor(wiring: EdgeWiring) {
    const { routing, parallelism, workerIndex } = wiring;
    this.wiring = wiring;
    this.keyOf = routing.type === 'keyed' ? routing.keyOf : undefined;
    this.lanes = peersOf(routing, workerIndex, parallelism).map((worker) => new Lane(worker, wiring));
  }

  configure(keyGroups: number, bufferBytes: number): void {
    this.keyGroups = keyGroups;
    for (const lane of this.lanes) lane.mostBytes = Math.max(bufferBytes / this.lanes.length, BATCH_BYTES);
  }

  get blocked(): boolean {
    for (const lane of this.lanes) if (lane.full) return true;
    return false;
  }

  push(value: unknown, timestamp: number, kind: RowKind): void {
    const { lanes, keyOf, keyGroups } = this;
    if (keyOf === undefined) {
      this.toAll(kind, value, timestamp);
      return;
    }
    let key: Key;
    let group: number;
    try {
      key = keyOf(value);
      // Hashing also checks the key, which a string does not need.
      group = lanes.length === 1 && typeof key === 'string' ? 0 : keyGroupOf(key, keyGroups);
    } catch (error) {
      throw new StepError(`the keyBy of step "${this.wiring.consumer}"`, error);
    }
    const lane = lanes[workerOfGroup(group, keyGroups, lanes.length)]!;
    lane.catchUp(this.current);
    lane.add(kind, value, timestamp, Array.isArray(key) ? key.slice() : key);
  }

  watermark(time: number): void {
    this.current = time;
  }

  signal(signal: Exclude<Signal, 'watermark'>): void {
    this.toAll(signal, undefined, Number.NaN);
  }

  barrier(): void {
    this.flush();
    for (const lane of this.lanes) lane.barrier();
  }

  flush(): void {
    for (const lane of this.lanes) {
      lane.catchUp(this.current);
      lane.flush();
    }
  }

  acknowledged(worker: number): void {
    this.lanes[this.wiring.routing.type === 'forward' ? 0 : worker]!.acknowledged();
  }

  private toAll(kind: ItemKind, value: unknown, time: number): void {
    for (const lane of this.lanes) {
      lane.catchUp(this.current);
      lane.add(kind, value, time, undefined);
    }
  }
}

/** The workers that an edge connects this one with, in both directions. */
export function peersOf(routing: Routing, workerIndex: number, parallelism: number): number[] {
  return routing.type === 'forward' ? [workerIndex] : Array.from({ length: parallelism }, (_, worker) => worker);
}
