/** Builds a script's steps with the job API. */
import type { Job } from '../../sdk/job.ts';
import { addStep, type Stream } from '../../sdk/stream.ts';
import type { Output } from '../analysis/inserts.ts';
import type { Expression } from '../expression.ts';
import { literal } from '../expressions/literals.ts';
import { quoteName, TIMESTAMP } from '../expressions/type-families.ts';
import { allColumns, columnsIn } from '../planner/expression-tree.ts';
import { inputsOf, type Relation } from '../planner/relation.ts';
import { namesOf } from '../planner/row-wise.ts';
import { locating } from '../sql-error.ts';
import type { Row } from '../types.ts';
import { type Branch, calculate, inlined, isCheap, settled, wouldRepeat } from './branches.ts';
import type { Layout, Planning } from './design.ts';
import { PhysicalPlan, placed, type StepRelation } from './physical-plan.ts';
import { tableSource, valuesSource } from './sources.ts';

type Feed = Pick<Layout, 'rows' | 'values' | 'clock' | 'conditions'>;

export function lower(job: Job, planning: Planning): void {
  const plan = new PhysicalPlan(planning);
  const feeds = new Map(planning.outputs.map((output) => [output, feedOf(output)]));
  for (const [output, feed] of feeds) locating(output.at, () => plan.feed(feed, output));
  const lowering = new Lowering(job, planning, plan);
  const streams = new Map(
    [...feeds].map(([output, feed]) => [output, locating(output.at, () => lowering.stream(feed))]),
  );
  // Tables by one name and with the same hints are one sink, unless the script has dropped and declared the name again.
  const bySink = Map.groupBy(planning.outputs, ({ definition, variant }) =>
    JSON.stringify([definition.position, variant]),
  );
  for (const outputs of bySink.values()) {
    const [first, ...others] = outputs.map((output) => withoutNulls(streams.get(output)!, output));
    const { definition, sink, fields, at } = outputs[0]!;
    const uid = lowering.freeUid(definition.name);
    locating(at, () => first!.union(...others).sink(uid, sink.create()));
    const changes = outputs.some(({ rows }) => rows.updatedBy)
      ? sink.accepts === 'upsert'
        ? 'upserts'
        : 'a changelog'
      : 'inserts';
    first!.graph.nodes.at(-1)!.summary = `${fields.map(({ name }) => quoteName(name)).join(', ')} as ${changes}`;
  }
}

/** As in Flink, a record has a timestamp if the row has one event-time attribute. */
function feedOf({ rows }: Output): Feed {
  const values = allColumns(rows.columns);
  const times = values.filter((_, i) => rows.columns[i]!.time === 'event');
  return { rows, values, conditions: [], clock: { time: times.length === 1 ? times[0]! : literal(null, TIMESTAMP) } };
}

function withoutNulls(stream: Stream<Row>, { fields, definition }: Output): Stream<Row> {
  const required = fields.flatMap(({ type }, index) => (type.nullable ? [] : [index]));
  if (required.length === 0) return stream;
  const check = (row: Row): void => {
    for (const index of required) {
      if (row[index] !== null) continue;
      throw new Error(
        `the column ${fields[index]!.name} of ${definition.name} is NOT NULL, and a row has NULL there: ` +
          "filter it out, or SET 'table.exec.sink.not-null-enforcer' = 'DROP'",
      );
    }
  };
  return addStep([stream], {
    name: 'not null',
    summary: required.map((index) => quoteName(fields[index]!.name)).join(', '),
    passesThrough: true,
    readsOnly: true,
    create: ({ output }) => ({
      push(row: Row, timestamp, kind) {
        // The delete of an upsert stream may hold only the key.
        if (kind !== '-D') check(row);
        output.push(row, timestamp, kind);
      },
    }),
  });
}

class Lowering {
  private readonly job: Job;
  private readonly planning: Planning;
  private readonly plan: PhysicalPlan;
  private readonly lowered = new Map<Relation, Branch[]>();
  /** Equal steps are built once, even where the script spells them out twice. */
  private readonly built = new Map<string, Branch>();
  private readonly uids = new Set<string>();

  constructor(job: Job, planning: Planning, plan: PhysicalPlan) {
    this.job = job;
    this.planning = planning;
    this.plan = plan;
  }

  freeUid(wanted: string): string {
    let uid = wanted;
    for (let count = 2; this.uids.has(uid); count++) uid = `${wanted}-${count}`;
    this.uids.add(uid);
    return uid;
  }

  stream({ rows, values, clock, conditions }: Feed): Stream<Row> {
    const read = [...values, ...conditions, ...(clock ? [clock.time] : [])];
    const [first, ...others] = this.ready(rows, read).map((branch) => {
      const over = (expression: Expression): Expression => inlined(branch, expression);
      const filtered = { ...branch, conditions: [...branch.conditions, ...conditions.map(over)] };
      return calculate(
        filtered,
        values.map(over),
        clock && { ...clock, time: over(clock.time) },
        this.planning.environment,
      );
    });
    return first!.union(...others);
  }

  /** The branches of a relation, in a form from which these expressions can be computed. */
  private ready(rows: Relation, expressions: Expression[]): Branch[] {
    if (!this.lowered.has(rows)) this.lowered.set(rows, this.branchesOf(rows));
    const isShared = this.plan.isShared(rows);
    const branches = this.lowered.get(rows)!.map((branch) => {
      const isWasteful = isShared ? !branch.columns.every(isCheap) : wouldRepeat(branch, expressions);
      return isWasteful ? settled(branch, namesOf(rows), this.planning.environment) : branch;
    });
    this.lowered.set(rows, branches);
    return branches;
  }

  private branchesOf(rows: Relation): Branch[] {
    const { job, plan, planning } = this;
    const demand = plan.demandOf(rows);
    switch (rows.kind) {
      case 'scan':
        return [tableSource(job, this.freeUid(plan.sourceUid(rows)), rows, demand, planning)];
      case 'values':
        return [this.once(plan.sourceUid(rows), '', (uid) => valuesSource(job, uid, rows, planning))];
      case 'union':
        return rows.inputs.flatMap((input) => this.ready(input, []).map((branch) => only(branch, demand.columns)));
      case 'project': {
        const needed = rows.expressions.map((expression, i) => (demand.columns.has(i) ? expression : undefined));
        return this.ready(
          rows.input,
          needed.filter((one) => one !== undefined),
        ).map((branch) => ({
          ...branch,
          columns: needed.map((expression) => expression && inlined(branch, expression)),
        }));
      }
      case 'filter': {
        const passed = allColumns(rows.columns).filter(
          (_, i) => demand.columns.has(i) && columnsIn(rows.conditions).includes(i),
        );
        return this.ready(rows.input, [...rows.conditions, ...passed]).map((branch) => ({
          ...only(branch, demand.columns),
          conditions: [...branch.conditions, ...rows.conditions.map((condition) => inlined(branch, condition))],
        }));
      }
      default:
        return [placed(rows, () => this.step(rows))];
    }
  }

  private step(rows: StepRelation): Branch {
    const { inputs, columns, width, summary, bound, build } = this.plan.designOf(rows);
    const branch = this.once(this.plan.stepUid(rows), JSON.stringify(hintsOf(rows)), (uid) => {
      const stream = build(
        inputs.map((input) => this.stream(input)),
        uid,
      );
      const node = stream.graph.nodes.find((one) => one.uid === uid)!;
      Object.assign(node, { summary, bound, passesThrough: true });
      return { stream, names: [], width, conditions: [], columns: [] };
    });
    return { ...only({ ...branch, columns }, this.plan.demandOf(rows).columns), names: emittedNames(rows, columns) };
  }

  private once(uid: string, variant: string, build: (uid: string) => Branch): Branch {
    const key = `${uid} ${variant}`;
    if (!this.built.has(key)) this.built.set(key, build(this.freeUid(uid)));
    return this.built.get(key)!;
  }
}

/** What uids leave out, so that it can change in an upgrade, and which yet keeps two steps from being one. */
function hintsOf(rows: Relation): unknown[] {
  const upstream = inputsOf(rows).flatMap(hintsOf);
  if (rows.kind === 'aggregate') return [rows.ttlMs, ...upstream];
  if (rows.kind !== 'join') return upstream;
  const { method, ttls = [] } = rows;
  return [ttls[0], ttls[1], method.name === 'lookup' && method.table.variant, ...upstream];
}

function only(branch: Branch, needed: ReadonlySet<number>): Branch {
  return { ...branch, columns: branch.columns.map((column, index) => (needed.has(index) ? column : undefined)) };
}

/** The names of a step's emitted columns, as far as the relation shows them. */
function emittedNames(rows: Relation, columns: (Expression | undefined)[]): string[] {
  const names: string[] = [];
  for (const [i, column] of columns.entries())
    if (column?.kind === 'column') names[column.index] ??= rows.columns[i]!.name;
  return names;
}
