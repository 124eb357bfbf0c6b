/** A new savepoint in the making. Each edit is checked at once, and all are carried out in order by `write`. */
import { randomBytes } from 'node:crypto';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Checkpoint, WorkerPart } from '../checkpoint/manifest.ts';
import { encodeValue } from '../codec/value-codec.ts';
import { checkChoice, checkFunction, checkName, checkOptionNames } from '../sdk/options.ts';
import { changeCatalog, type StateDescriptor, type StateKind, sameState } from '../state/descriptors.ts';
import { gradually } from '../state/gradually.ts';
import { groupsOfWorker } from '../state/key-groups.ts';
import { checkStateOptions } from '../state/state-options.ts';
import type { ObjectStore } from '../storage/object-store.ts';
import { openStore } from '../storage/open-store.ts';
import type { Extras } from '../worker/worker-state.ts';
import { writeSavepoint } from './export.ts';
import { locationOf, SavepointError } from './location.ts';
import { type Upload, writeSegments } from './portable-parts.ts';
import type { Access, Savepoint } from './savepoint.ts';
import { temporaryFolder } from './scratch-files.ts';
import { findState, readExtras } from './state-rows.ts';
import { mergeTable } from './stored-parts.ts';
import { type Change, type Rows, Workbench } from './workbench.ts';

const KINDS: readonly StateKind[] = [
  'value',
  'list',
  'map',
  'reducing',
  'aggregating',
  'timers',
  'split list',
  'union list',
  'broadcast',
];

export interface BootstrapOptions {
  /** `value` unless given, or that of the state if the savepoint has it. */
  kind?: StateKind;
  /** As the job declares the state. 0 unless given, or that of the state if the savepoint has it. */
  version?: number;
}

export class SavepointDraft {
  private readonly original: Checkpoint;
  /** Absent when it began empty. */
  private readonly store: ObjectStore | undefined;
  private readonly access: Access;
  private readonly checkpoint: Checkpoint;
  private readonly edits: ((bench: Workbench) => void | Promise<void>)[] = [];
  private isWritten = false;

  constructor(source: { checkpoint: Checkpoint; store?: ObjectStore }, access: Access) {
    this.original = source.checkpoint;
    this.store = source.store;
    this.access = access;
    this.checkpoint = structuredClone(source.checkpoint);
  }

  /**
   * Replaces each value, list element or map value with what `change` gives for it, and removes it if that is undefined.
   * With `version` the state is at that version afterwards, so the job needs no `migrate` for older ones.
   */
  change<Old, New = Old>(
    uid: string,
    name: string,
    change: Change<Old, New>,
    options: { version?: number } = {},
  ): this {
    const state = findState(this.checkpoint.catalog, uid, name);
    const { version } = options;
    checkFunction('the third argument of change', change);
    checkStateOptions(name, options, ['version']);
    if (state.kind === 'timers') throw new SavepointError('timers cannot be changed: drop them and bootstrap others');
    const before = { ...state };
    this.edits.push((bench) => bench.change(before, change as Change, version));
    if (version !== undefined) Object.assign(state, { version, oldestVersion: version });
    return this;
  }

  /** Without a name it drops all of the step: its states and timers, a source's positions, and records that wait for it. */
  drop(uid: string, name?: string): this {
    const { catalog } = this.checkpoint;
    if (name === undefined) return this.moveStep(uid, undefined);
    catalog.states.splice(catalog.states.indexOf(findState(catalog, uid, name)), 1);
    return this;
  }

  /** Gives all of a step or a source to another uid. */
  renameStep(uid: string, newUid: string): this {
    checkName('the new uid', newUid);
    if (this.uids.includes(newUid)) throw new SavepointError(`the savepoint already has a step "${newUid}"`);
    return this.moveStep(uid, newUid);
  }

  renameState(uid: string, name: string, newName: string): this {
    const { catalog } = this.checkpoint;
    const state = findState(catalog, uid, name);
    checkName('the new name', newName);
    if (catalog.states.some((other) => sameState(other, { uid, name: newName })))
      throw new SavepointError(`step "${uid}" already has a state "${newName}"`);
    state.name = newName;
    return this;
  }

  /**
   * Adds rows of the shape that `read` gives, to a new state or to one that is there. A value replaces the key's, a
   * map's entries are put, and a list's elements are appended.
   */
  bootstrap(uid: string, name: string, rows: Rows, options: BootstrapOptions = {}): this {
    checkName('the uid', uid);
    checkStateOptions(name, { version: options.version });
    checkOptionNames('bootstrap', options, ['kind', 'version']);
    checkChoice('bootstrap: kind', options.kind, KINDS);
    const state = { ...this.stateFor(uid, name, options) };
    this.edits.push((bench) => bench.add(state, rows));
    return this;
  }

  /** Writes it to a new or empty folder or `s3://` prefix, and gives that path. After a failure nothing is left there. */
  async write(target: string, { onProgress }: Pick<Savepoint, 'onProgress'> = {}): Promise<string> {
    const path = locationOf(target);
    const sourceUrl = this.store && locationOf(this.store.url);
    if (sourceUrl && `${path}/`.startsWith(`${sourceUrl}/`))
      throw new SavepointError(`${path} lies in ${sourceUrl}, and the source is never touched: choose another place`);
    if (this.isWritten) throw new SavepointError('a draft is written once, since its rows can be read only once');
    await using scratch = await temporaryFolder();
    const storage = { ...this.access, url: sourceUrl ?? path };
    const order = { storage, target: path, scratch: scratch.path, origin: randomBytes(8).toString('hex') };
    await writeSavepoint(order, async (upload) => {
      this.isWritten = true;
      const store = this.store ?? (await openStore(storage));
      return { ...this.checkpoint, parts: await this.writeParts({ store, onProgress }, scratch.path, upload) };
    });
    return path;
  }

  private get uids(): string[] {
    const { catalog, sources, parts } = this.checkpoint;
    const stored = [...catalog.states, ...sources].map(({ uid }) => uid);
    return [...new Set([...stored, ...parts.flatMap((part) => part.inFlightFor)])];
  }

  private moveStep(uid: string, to: string | undefined): this {
    const { checkpoint, uids } = this;
    if (!uids.includes(uid))
      throw new SavepointError(`the savepoint has no step "${uid}". Its steps: ${uids.join(', ') || 'none'}`);
    const moved = <T>(all: T[], field: keyof T): T[] =>
      all.flatMap((one) => (one[field] !== uid ? [one] : to === undefined ? [] : [{ ...one, [field]: to }]));
    checkpoint.catalog.states = moved(checkpoint.catalog.states, 'uid');
    checkpoint.sources = moved(checkpoint.sources, 'uid');
    for (const part of checkpoint.parts) {
      part.watermarks = part.watermarks.flatMap(([step, marks]): WorkerPart['watermarks'] =>
        step !== uid ? [[step, marks]] : to === undefined ? [] : [[to, marks]],
      );
      part.inFlightFor = part.inFlightFor.flatMap((step) => (step === uid ? (to ?? []) : step));
    }
    this.edits.push((bench) => {
      for (const extras of bench.extras) extras.inFlight = moved(extras.inFlight, 'consumer');
    });
    return this;
  }

  private stateFor(uid: string, name: string, { kind, version }: BootstrapOptions): StateDescriptor {
    const { catalog } = this.checkpoint;
    const stored = catalog.states.find((state) => sameState(state, { uid, name }));
    if (stored && ((kind ?? stored.kind) !== stored.kind || (version ?? stored.version) !== stored.version)) {
      throw new SavepointError(
        `state "${name}" of step "${uid}" is ${stored.kind} state at version ${stored.version}: drop it first`,
      );
    }
    if (stored) return stored;
    const declaration = { uid, name, kind: kind ?? 'value', version: version ?? 0, migrates: false };
    const added = changeCatalog(catalog, [declaration], Date.now()).catalog;
    catalog.states.push(...added.states);
    catalog.nextId = added.nextId;
    return added.states[0]!;
  }

  private async writeParts(
    { store, onProgress }: Omit<Savepoint, 'checkpoint'>,
    scratch: string,
    upload: Upload,
  ): Promise<WorkerPart[]> {
    const { checkpoint, original } = this;
    const { keyGroups, parts } = original;
    const extras: Extras[] = [];
    for (const part of parts) extras.push(await readExtras(store, part, scratch));
    const ids = checkpoint.catalog.states.map(({ id }) => id);
    const whole = { parts, range: { from: 0, to: keyGroups }, stateIds: ids };
    const table = await mergeTable(store, whole, join(scratch, 'merged'));
    try {
      const bench = new Workbench(table, extras, keyGroups, Date.parse(original.time));
      for (const edit of this.edits) await edit(bench);
      await gradually(table.cache.drain());
      const written: WorkerPart[] = [];
      const path = join(scratch, 'outgoing');
      for (const [worker, part] of checkpoint.parts.entries()) {
        const range = groupsOfWorker(worker, keyGroups, parts.length);
        const segments = await writeSegments({ table, range }, { checkpoint, onProgress }, path, upload);
        const { operatorStates, inFlight } = extras[worker]!;
        const kept = new Map([...operatorStates].filter(([id]) => ids.includes(id)));
        await writeFile(path, encodeValue({ operatorStates: kept, inFlight } satisfies Extras));
        written.push({ ...part, bases: [], segments, extras: await upload('extras', path) });
        await rm(path);
      }
      return written;
    } finally {
      table.store!.close();
    }
  }
}
