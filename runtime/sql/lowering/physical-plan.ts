/** Works out which columns each relation must give, which step makes them, and that step's uid. */
import type { Expression } from '../expression.ts';
import type { Relation, RelationOf } from '../planner/relation.ts';
import { locating } from '../sql-error.ts';
import { aggregateDesign, overDesign } from './aggregate-designs.ts';
import type { Design, Layout, Planning } from './design.ts';
import { type FieldPath, pathsIn } from './field-paths.ts';
import { joinDesign } from './join-design.ts';
import { lookupDesign } from './lookup-design.ts';
import { fingerprint } from './meanings.ts';
import { rankDesign } from './rank-design.ts';
import { changelogDesign, unnestDesign, windowsDesign } from './row-designs.ts';
import type { Demand } from './sources.ts';

export type StepRelation = Exclude<Relation, { kind: 'scan' | 'values' | 'project' | 'filter' | 'union' }>;

const UID_DIGITS = 10;
const LONGEST_NAME_IN_UID = 30;

export function placed<T>(rows: Relation, work: () => T): T {
  return 'at' in rows ? locating(rows.at, work) : work();
}

/** The first table that the rows come from, to call them by. */
function tableOf(rows: Relation): string {
  if (rows.kind === 'scan') return rows.table.definition.name;
  return rows.kind === 'values' ? 'values' : tableOf('inputs' in rows ? rows.inputs[0]! : rows.input);
}

function allPathsIn(expressions: Expression[]): FieldPath[] {
  return expressions.flatMap((expression) => pathsIn(expression));
}

export class PhysicalPlan {
  private readonly planning: Planning;
  private readonly demands = new Map<Relation, Demand>();
  private readonly readers = new Map<Relation, Set<object>>();
  private readonly designs = new Map<Relation, Design>();
  private readonly origins = new Map<Relation, string>();

  constructor(planning: Planning) {
    this.planning = planning;
  }

  /** Call it for every output before asking for anything else. */
  feed(layout: Pick<Layout, 'rows' | 'values' | 'clock' | 'conditions'>, reader: object, isTimed = false): void {
    const { rows, values, clock, conditions } = layout;
    const paths = allPathsIn([...values, ...conditions, ...(clock ? [clock.time] : [])]);
    this.demand(rows, paths, isTimed || (clock !== undefined && clock.time.kind !== 'literal'), reader);
  }

  demandOf(rows: Relation): Demand {
    return this.demands.get(rows)!;
  }

  isShared(rows: Relation): boolean {
    return this.readers.get(rows)!.size > 1;
  }

  designOf(rows: StepRelation): Design {
    return this.designs.get(rows)!;
  }

  /** A table read with several sets of OPTIONS has a source for each. */
  sourceUid(rows: RelationOf<'scan' | 'values'>): string {
    if (rows.kind === 'values') return `values-${this.originOf(rows).slice(0, UID_DIGITS)}`;
    const { definition, variant } = rows.table;
    const namesakes = [...this.demands.keys()].filter((one) => one.kind === 'scan' && tableOf(one) === definition.name);
    if (namesakes.length === 1) return definition.name;
    const earlier = namesakes.filter((one) => (one as typeof rows).table.variant === variant).indexOf(rows);
    return [definition.name, variant, earlier].filter(Boolean).join('-');
  }

  /** The same for two steps just when they hold the same, whether in one job or in two versions of it. */
  stepUid(rows: StepRelation): string {
    const { kind, inputs, emits } = this.designOf(rows);
    const tables = new Set(
      inputs.map((input) => tableOf(input.rows).replace(/\W/g, '_').slice(0, LONGEST_NAME_IN_UID)),
    );
    const digest = fingerprint(
      this.originOf(rows),
      inputs.map((input) => input.meanings),
      emits,
    );
    return [kind, ...tables, digest.slice(0, UID_DIGITS)].join('-');
  }

  private demand(rows: Relation, paths: FieldPath[], isTimed: boolean, reader: object): void {
    this.readers.set(rows, (this.readers.get(rows) ?? new Set()).add(reader));
    const known = this.demands.get(rows);
    const needed = [
      ...new Map([...(known?.paths ?? []), ...paths].map((path) => [JSON.stringify(path), path])).values(),
    ];
    const columns = new Set(needed.map(([column]) => column));
    const demand = { columns, paths: needed, isTimed: isTimed || !!known?.isTimed };
    if (known && known.paths.length === needed.length && known.isTimed === demand.isTimed) return;
    this.demands.set(rows, demand);
    const pass = (input: Relation, read: FieldPath[]): void => this.demand(input, read, demand.isTimed, rows);
    if (rows.kind === 'project')
      pass(
        rows.input,
        needed.flatMap(([column, ...fields]) => pathsIn(rows.expressions[column]!, fields)),
      );
    else if (rows.kind === 'filter') pass(rows.input, [...needed, ...allPathsIn(rows.conditions)]);
    else if (rows.kind === 'union') for (const input of rows.inputs) pass(input, needed);
    else if (rows.kind !== 'scan' && rows.kind !== 'values') {
      const design = placed(rows, () => this.design(rows, demand.columns));
      this.designs.set(rows, design);
      for (const input of design.inputs) this.feed(input, rows, demand.isTimed && !input.isTimeless);
    }
  }

  private design(rows: StepRelation, needed: ReadonlySet<number>): Design {
    const { planning } = this;
    switch (rows.kind) {
      case 'aggregate':
        return aggregateDesign(rows, planning);
      case 'over':
        return overDesign(rows, needed, planning);
      case 'rank':
        return rankDesign(rows, needed, planning);
      case 'windows':
        return windowsDesign(rows, needed, planning);
      case 'unnest':
        return unnestDesign(rows, needed, planning);
      case 'join': {
        if (rows.method.name === 'lookup') return lookupDesign(rows, needed, planning);
        const [left, right] = rows.inputs.map(tableOf);
        return joinDesign(
          rows,
          needed,
          planning,
          left === right ? ['the left side', 'the right side'] : [left!, right!],
        );
      }
      default:
        return changelogDesign(rows, needed, planning);
    }
  }

  /**
   * Which rows a relation has. Behind a stateful step it also covers what that step stores: if that step had to start
   * empty, it could not take back what later ones have from it.
   */
  private originOf(rows: Relation): string {
    if (!this.origins.has(rows)) this.origins.set(rows, this.deriveOrigin(rows));
    return this.origins.get(rows)!;
  }

  private deriveOrigin(rows: Relation): string {
    const { meanings } = this.planning;
    switch (rows.kind) {
      case 'scan':
        return fingerprint(this.sourceUid(rows), rows.table.source().changes);
      case 'values':
        return fingerprint(rows.rows.map((row) => row.map((value) => meanings.of(value, []))));
      case 'project':
        return this.originOf(rows.input);
      case 'filter': {
        const conditions = rows.conditions.map((condition) => meanings.of(condition, meanings.ofColumns(rows.input)));
        return fingerprint(this.originOf(rows.input), [...new Set(conditions)].sort());
      }
      case 'union':
        return fingerprint(rows.inputs.map((input) => this.originOf(input)));
      default: {
        const { kind, meaning, inputs, bound } = this.designOf(rows);
        const fed = inputs.map(({ rows: input, clock, meanings: stored }) => [
          this.originOf(input),
          input.updatedBy !== undefined,
          clock && meanings.of(clock.time, meanings.ofColumns(input)),
          bound && stored,
        ]);
        return fingerprint(kind, meaning, fed);
      }
    }
  }
}
