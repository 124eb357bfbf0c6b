import { readFile, rm, writeFile } from 'node:fs/promises';
import type { Revision } from '../../api/revision.ts';
import type { Checkpoint, WorkerPart } from '../checkpoint/manifest.ts';
import type { RestoredTable } from '../checkpoint/state-restore.ts';
import { StateSnapshots } from '../checkpoint/state-snapshots.ts';
import type { WorkerFiles } from '../checkpoint/worker-files.ts';
import { ByteReader } from '../codec/bytes.ts';
import { encodeValue, readValue } from '../codec/value-codec.ts';
import type { GateTask, Watermarks } from '../dataflow/gate-task.ts';
import { type InFlight, restoreInFlight } from '../dataflow/in-flight.ts';
import type { Repairs } from '../dataflow/repairs.ts';
import { StepError } from '../dataflow/step-error.ts';
import { StateCensus } from '../observe/state-census.ts';
import type { Logger } from '../sdk/connector.ts';
import type { StateDescriptor } from '../state/descriptors.ts';
import type { Gradual } from '../state/entry-cache.ts';
import { ExpirySweeper } from '../state/expiry-sweeper.ts';
import { gradually } from '../state/gradually.ts';
import type { StateBinding, StateHost } from '../state/state-host.ts';
import { consumed, contentsOf, entriesOf } from '../state/state-reading.ts';
import type { StateTable } from '../state/state-table.ts';
import { EMPTY_FILE, withAppended } from '../storage/local-damage.ts';
import type { MemoryBudget } from './memory-budget.ts';
import type { EpochStart } from './protocol.ts';

/** The part of a worker's state that is not in its table. */
export interface Extras {
  operatorStates: Map<number, unknown[]>;
  inFlight: InFlight[];
}

export interface StateSurroundings {
  revision: Revision;
  workerIndex: number;
  budget: MemoryBudget;
  host: StateHost;
  gates: readonly GateTask[];
  repairs: Repairs;
  files: WorkerFiles;
  log: Logger;
}

/** All that one worker's steps remember during an epoch: restored from a checkpoint, and stored in the next ones. */
export class WorkerState {
  readonly table: StateTable;
  readonly snapshots: StateSnapshots;
  readonly sweeper: ExpirySweeper;
  readonly census: StateCensus;
  readonly descriptors: readonly StateDescriptor[];
  private readonly binding: StateBinding;
  private readonly surroundings: StateSurroundings;

  private constructor(binding: StateBinding, snapshots: StateSnapshots, surroundings: StateSurroundings) {
    this.table = binding.table;
    this.binding = binding;
    this.descriptors = binding.descriptors;
    this.census = new StateCensus(binding.table, binding.range);
    this.snapshots = snapshots;
    this.surroundings = surroundings;
    this.sweeper = new ExpirySweeper(binding, surroundings.host.clock, () => snapshots.want('compaction'));
  }

  static async restore(
    start: EpochStart,
    restored: RestoredTable,
    surroundings: StateSurroundings,
  ): Promise<WorkerState> {
    const { revision, budget, host, files, log } = surroundings;
    const { keyGroups, parallelism, checkpoint, conversions } = start;
    const descriptors = start.catalog.states;
    const {
      table,
      lineage,
      options: { range },
    } = restored;
    const stateIds = descriptors.map(({ id }) => id);
    const { strategy } = revision.checkpoint;
    const snapshots = new StateSnapshots(table, lineage, files, { strategy, range, stateIds, log });
    const binding = { table, keyGroups, range, descriptors, timersInMemory: budget.timersInMemory };
    host.bind(binding);
    const state = new WorkerState(binding, snapshots, surroundings);
    for (const { from, to } of conversions) {
      await StepError.around(`migrating state "${to.name}" of step "${to.uid}"`, () =>
        gradually(state.convert(from, to)),
      );
    }
    await state.restoreSteps(checkpoint);
    const hasDropped = checkpoint?.catalog.states.some(({ id }) => !stateIds.includes(id));
    const hasMoved =
      checkpoint && (checkpoint.parts.length !== parallelism || (lineage.bases.length > 0 && !lineage.opened));
    // Until the next base, checkpoints name files that also hold what this worker has left behind.
    if (hasDropped || hasMoved) snapshots.want('compaction');
    return state;
  }

  /** Takes the state as it is at the call, together with the records that are yet to be captured. */
  async snapshot(captured: Promise<InFlight[]>): Promise<WorkerPart> {
    const { gates, host, files } = this.surroundings;
    const watermarks = gates.map((gate): [string, Watermarks] => [gate.id, gate.watermarks]);
    const operatorStates = new Map<number, unknown[]>();
    for (const descriptor of this.binding.descriptors) {
      const elements = host.find(descriptor)?.snapshot?.();
      // The elements themselves are never changed, only replaced.
      if (elements?.length) operatorStates.set(descriptor.id, [...elements]);
    }
    const keyed = this.snapshots.snapshot();
    // The next checkpoint must not begin before this one's barriers have all arrived, even if it fails.
    await Promise.allSettled([keyed, captured]);
    const inFlight = await captured;
    const part: WorkerPart = {
      ...(await keyed),
      watermarks,
      inFlightFor: [...new Set(inFlight.map((held) => held.consumer))],
    };
    if (operatorStates.size === 0 && inFlight.length === 0) return part;
    const path = files.newPath('extras');
    try {
      const bytes = encodeValue({ operatorStates, inFlight } satisfies Extras);
      await writeFile(path, bytes);
      return { ...part, extras: await files.upload(files.newKey('extras'), path, withAppended(EMPTY_FILE, bytes)) };
    } finally {
      await rm(path, { force: true });
    }
  }

  private *convert(from: StateDescriptor, to: StateDescriptor): Gradual {
    const { table, range } = this.binding;
    const { host } = this.surroundings;
    const target = host.find(to)!;
    for (const { key, value, version } of contentsOf(
      consumed(table, entriesOf(table, range, from.id)),
      from,
      host.clock.now(),
    )) {
      target.convert!(value, key, { version, kind: from.kind });
      yield;
    }
  }

  private async restoreSteps(checkpoint: Checkpoint | undefined): Promise<void> {
    const { gates, host, revision, workerIndex, repairs } = this.surroundings;
    const { parallelism } = revision;
    const parts = checkpoint?.parts ?? [];
    const extras = await Promise.all(parts.map((part) => this.readExtras(part)));
    for (const stored of checkpoint?.catalog.states ?? []) {
      if (!this.binding.descriptors.some(({ id }) => id === stored.id)) continue;
      host.find(stored)?.restore?.(
        extras.map(({ operatorStates }) => operatorStates.get(stored.id) ?? []),
        stored.version,
      );
    }
    for (const gate of gates) {
      const all = parts.map((part) => part.watermarks.find(([step]) => step === gate.id)?.[1] ?? {});
      gate.start(this.table, parts.length === parallelism ? all[workerIndex] : leastOf(all));
      const formers = extras.map(({ inFlight }, i) => ({
        inFlight,
        watermark: all[i]!.current ?? Number.NEGATIVE_INFINITY,
      }));
      restoreInFlight(gate, formers, { workerIndex, parallelism, keyGroups: this.binding.keyGroups }, repairs);
    }
  }

  private async readExtras(part: WorkerPart): Promise<Extras> {
    if (part.extras === undefined) return { operatorStates: new Map(), inFlight: [] };
    const path = this.surroundings.files.newPath('extras');
    await this.surroundings.files.fetch(part.extras, path);
    const extras = readValue(new ByteReader(await readFile(path))) as Extras;
    await rm(path);
    return extras;
  }
}

/** Workers differ only where records were in flight, and replaying those brings the watermark up to the greatest. */
function leastOf(all: readonly Watermarks[]): Watermarks | undefined {
  if (all.length === 0) return undefined;
  const least = (field: keyof Watermarks): number =>
    Math.min(...all.map((one) => one[field] ?? Number.NEGATIVE_INFINITY));
  return { current: least('current'), emitted: least('emitted') };
}
