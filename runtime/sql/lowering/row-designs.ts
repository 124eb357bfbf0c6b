/** The steps that multiply rows, and those that change the form of a changelog. */
import { keyIdentity } from '../../codec/key-codec.ts';
import type { Operator, StepContext } from '../../dataflow/operator.ts';
import type { RowKind } from '../../sdk/connector.ts';
import { addStep, type Stream } from '../../sdk/stream.ts';
import type { Expression } from '../expression.ts';
import { compileExpression, compileKey, resolveCall } from '../expressions/index.ts';
import { literal } from '../expressions/literals.ts';
import { BOOLEAN } from '../expressions/type-families.ts';
import { allColumns, columnAt } from '../planner/expression-tree.ts';
import type { RelationOf } from '../planner/relation.ts';
import { materialize, normalize, resolveAggregate, windowAggregate, windowsOf } from '../steps/index.ts';
import type { Row, SqlType } from '../types.ts';
import { describeWindows, edgesAt } from './aggregate-designs.ts';
import { bounded, keyedBound, OF_A_TABLE, passingOf } from './bounds.ts';
import { type Design, indexesOf, Layout, type Planning, passedColumns, stepPlan } from './design.ts';

/** With a uid, the records that a checkpoint finds on their way to it are never given to another step. */
export function rowStep(input: Stream<unknown>, uid: string, create: (step: StepContext) => Operator): Stream<Row> {
  return addStep([input], { uid, name: uid, passesThrough: true, readsOnly: true, create });
}

function expanding(
  input: Stream<Row>,
  uid: string,
  expand: (row: Row, time: number, step: StepContext) => Row[],
): Stream<Row> {
  return rowStep(input, uid, (step) => ({
    push(row: Row, timestamp, kind) {
      for (const result of expand(row, timestamp, step)) step.output.push(result, timestamp, kind);
    },
  }));
}

export function windowsDesign(rows: RelationOf<'windows'>, needed: ReadonlySet<number>, planning: Planning): Design {
  const { input, of, partition } = rows;
  const { shape, time, local } = of;
  const { environment } = planning;
  const layout = new Layout(input, [...passedColumns(input, needed), ...partition], planning).timedBy(rows.time);
  const common = {
    kind: 'windows',
    inputs: [layout],
    meaning: [
      of,
      local && environment.timeZone,
      partition.map((key) => layout.meanings[layout.keys([key])[0]!.index]).sort(),
    ],
    columns: [...layout.passed(), ...edgesAt(layout.values.length, of, planning)],
    width: layout.values.length + 2,
    summary: `each row in its ${describeWindows(of)}`,
  };
  if (shape.type !== 'session') {
    const windowsAt = windowsOf(shape, local, environment);
    const expand = (row: Row, timestamp: number, { clock }: StepContext): Row[] =>
      windowsAt(time === 'event' ? timestamp : clock.now()).map((bounds) => row.concat(bounds));
    return { ...common, build: ([stream], uid) => expanding(stream!, uid, expand) };
  }
  // A session's rows are collected like an aggregate. The constant is for rows of no columns.
  const whole = resolveCall(
    'ROW',
    [...allColumns(layout.values.map(({ type }) => ({ name: '', type }))), literal(true, BOOLEAN)],
    environment,
  );
  const aggregates = [resolveAggregate('ARRAY_AGG', [whole], {}, environment)!];
  return {
    ...common,
    bound: bounded(`it keeps the rows of the open sessions, and ${passingOf(time)} closes them`),
    build([stream], uid) {
      const plan = { ...stepPlan(layout, partition, uid, planning), window: shape, time, local, aggregates };
      return expanding(windowAggregate(stream!, plan), `${uid} (rows)`, (session) =>
        (session.at(-3) as Row[]).map((row) => row.slice(0, -1).concat(session.slice(-2))),
      );
    },
  };
}

function elementsOf(type: SqlType): (collection: never) => Row[] {
  if (type.name !== 'ARRAY') return (map: Map<unknown, unknown>) => [...map];
  const { element } = type;
  if (element.name !== 'ROW') return (array: unknown[]) => array.map((value) => [value]);
  // Flink skips a NULL among rows.
  return (array: (Row | null)[]) => array.filter((row) => row !== null);
}

export function unnestDesign(rows: RelationOf<'unnest'>, needed: ReadonlySet<number>, planning: Planning): Design {
  const { input, collection, ordinality, outer } = rows;
  const layout = new Layout(input, [...passedColumns(input, needed), collection], planning);
  const added = rows.columns.slice(input.columns.length);
  const padding = added.map(() => null);
  const collectionOf = compileExpression(layout.find(collection), planning.environment);
  const elements = elementsOf(collection.type);
  const expand = (row: Row): Row[] => {
    const value = collectionOf(row);
    const all = value === null ? [] : elements(value as never);
    if (all.length === 0 && outer) return [row.concat(padding)];
    return all.map((element, i) => row.concat(element, ordinality ? [i + 1] : []));
  };
  const { meanings } = planning;
  return {
    kind: 'unnest',
    inputs: [layout],
    meaning: [meanings.of(collection, meanings.ofColumns(input)), outer, ordinality],
    columns: [
      ...layout.passed(),
      ...added.map(({ type }, i): Expression => ({ kind: 'column', index: layout.values.length + i, type })),
    ],
    width: layout.values.length + added.length,
    summary: `a row for each element of ${layout.describe(collection)}`,
    build: ([stream], uid) => expanding(stream!, uid, expand),
  };
}

type Changelog = RelationOf<'normalize' | 'upserts' | 'materialize'>;

export function changelogDesign(rows: Changelog, needed: ReadonlySet<number>, planning: Planning): Design {
  const { input, kind } = rows;
  const key = rows.key.map((index) => columnAt(input.columns, index));
  const layout = new Layout(input, [...passedColumns(input, needed), ...key], planning);
  const meaning = indexesOf(layout.keys(key)).map((index) => layout.meanings[index]);
  const common = { kind, inputs: [layout], meaning, columns: layout.passed(), width: layout.values.length };
  const names = layout.list(key);
  if (kind === 'upserts') {
    const keyOf = compileKey(layout.keys(key), planning.environment);
    const create = (step: StepContext): Operator =>
      input.paired ? dropBefore(step) : deleteUnlessReplaced(step, keyOf);
    return {
      ...common,
      summary: `changes by ${names}, without -U`,
      build: ([stream], uid) => rowStep(stream!, uid, create),
    };
  }
  const isNormalizing = kind === 'normalize';
  return {
    ...common,
    summary: isNormalizing
      ? `adds the old row to each change of ${names}`
      : `puts the changes of each ${names} in order`,
    bound: keyedBound({
      holds: `the current ${isNormalizing ? 'row' : 'rows'}${layout.forEach(key)}`,
      limit: input.finite && OF_A_TABLE,
      ttlMs: planning.settings.ttlMs,
      afterExpiry: isNormalizing ? 'an update counts as an insert, and a delete is lost' : 'a delete is lost',
      instead: "give the sink the primary key that the query's rows have, such as the columns of its GROUP BY",
    }),
    build: ([stream], uid) => (isNormalizing ? normalize : materialize)(stream!, stepPlan(layout, key, uid, planning)),
  };
}

function dropBefore({ output }: StepContext): Operator {
  return {
    push(row, timestamp, kind) {
      if (kind !== '-U') output.push(row, timestamp, kind);
    },
  };
}

/** A filter or a join may have dropped the +U of a -U, which is then a delete. The next record or barrier tells. */
function deleteUnlessReplaced({ output }: StepContext, keyOf: ReturnType<typeof compileKey>): Operator {
  let held: [row: Row, timestamp: number] | undefined;
  const release = (): void => {
    const before = held;
    held = undefined;
    if (before) output.push(before[0], before[1], '-D');
  };
  return {
    push(row: Row, timestamp, kind: RowKind) {
      if (held && kind[0] === '+' && keyIdentity(keyOf(held[0])) === keyIdentity(keyOf(row))) held = undefined;
      release();
      if (kind === '-U') held = [row, timestamp];
      else output.push(row, timestamp, kind);
    },
    release,
  };
}
