/**
 * What a column means, as a digest that ignores names, positions and layout. Uids are made of these, so whatever goes
 * into one must stay as it is for stored state to be found again.
 */
import { digest } from '../../../api/release.ts';
import type { AggregateCall, Expression } from '../expression.ts';
import { describeType, isDeterministic } from '../expressions/index.ts';
import { followsZone } from '../expressions/type-families.ts';
import { operandsOf } from '../planner/grouping.ts';
import { type Relation, WINDOW_EDGES } from '../planner/relation.ts';
import { identityOf } from '../values/order.ts';

const READS_ZONE = /^(FROM_UNIXTIME|UNIX_TIMESTAMP|CURRENT_(DATE|TIME)|LOCALTIME(STAMP)?)$/;

export function fingerprint(...parts: unknown[]): string {
  return digest(parts, 32);
}

export class Meanings {
  private readonly timeZone: string;
  /** Changes with the code of the script's function by that name. */
  private readonly versionOf: (name: string) => string;
  private readonly known = new Map<Relation, string[]>();

  constructor(timeZone: string, versionOf: Meanings['versionOf']) {
    this.timeZone = timeZone;
    this.versionOf = versionOf;
  }

  of(expression: Expression, columns: readonly string[]): string {
    if (expression.kind === 'column') return columns[expression.index]!;
    if (expression.kind === 'symbol') return expression.name;
    const type = describeType(expression.type);
    if (expression.kind === 'literal') return fingerprint(type, identityOf(expression.value));
    const { name, args, userDefined } = expression;
    const isZoned = READS_ZONE.test(name) || [expression, ...args].some((one) => followsZone(one.type));
    const operands = args.map((arg) => this.of(arg, columns));
    return fingerprint(name, type, operands, userDefined && this.versionOf(name), isZoned && this.timeZone);
  }

  ofAggregate(call: AggregateCall, columns: readonly string[]): string {
    const operands = operandsOf(call).map((operand) => this.of(operand, columns));
    return fingerprint(call.name, call.distinct, call.args.length, operands);
  }

  /** They tell apart the columns of this relation. Which rows it has is not part of them. */
  ofColumns(rows: Relation): string[] {
    if (!this.known.has(rows)) this.known.set(rows, this.derive(rows));
    return this.known.get(rows)!;
  }

  private hasMet(rows: Relation, meaning: string): boolean {
    return this.ofColumns(rows).includes(meaning) || ('input' in rows && this.hasMet(rows.input, meaning));
  }

  private derive(rows: Relation): string[] {
    if (rows.kind === 'scan') {
      const { columns } = rows.table.definition;
      return columns.map(({ name, type, metadata }) => fingerprint(name, describeType(type), metadata?.key));
    }
    if (rows.kind === 'values') return rows.columns.map((_, i) => `value ${i}`);
    if (rows.kind === 'union') {
      return rows.columns.map((_, i) => fingerprint(rows.inputs.map((input) => this.ofColumns(input)[i])));
    }
    if (rows.kind === 'join') {
      return [rows.left, rows.right].flatMap((side, port) => this.ofColumns(side).map((one) => fingerprint(port, one)));
    }
    const input = this.ofColumns(rows.input);
    const of = (expression: Expression): string => this.of(expression, input);
    const sorted = (expressions: Expression[]): string[] => expressions.map(of).sort();
    // The same UNNEST, rank or UUID() gives another column each time, whether or not the earlier one is still there.
    const unique = (meaning: string): string =>
      this.hasMet(rows.input, meaning) ? unique(fingerprint(meaning)) : meaning;
    const added = (...parts: unknown[]): string[] => [
      ...input,
      ...rows.columns.slice(input.length).map((_, i) => unique(fingerprint(rows.kind, i, ...parts))),
    ];
    switch (rows.kind) {
      case 'project':
        // Two calls of RAND() are two values.
        return rows.expressions.map((one, i, all) =>
          isDeterministic(one)
            ? of(one)
            : unique(fingerprint(of(one), all.slice(0, i).filter((other) => of(other) === of(one)).length)),
        );
      case 'aggregate':
        return [
          ...rows.groupBy.map((key) =>
            fingerprint('key', typeof key === 'string' ? WINDOW_EDGES.indexOf(key) : of(key)),
          ),
          ...rows.aggregates.map((call) => this.ofAggregate(call, input)),
        ];
      case 'over': {
        const window = [sorted(rows.partition), of(rows.time), rows.frame];
        return [...input, ...rows.aggregates.map((call) => unique(fingerprint(window, this.ofAggregate(call, input))))];
      }
      case 'rank': {
        const order = rows.order.map((key) => [of(key.expression), key.descending, key.nullsFirst]);
        return added(sorted(rows.partition), order);
      }
      case 'windows':
        return added(rows.of, of(rows.time), rows.of.local && this.timeZone);
      case 'unnest':
        return added(of(rows.collection));
      default:
        return input;
    }
  }
}
