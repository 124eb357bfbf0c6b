import { isDeepStrictEqual } from 'node:util';
import type { AggregateCall, ExpressionEnvironment } from '../expression.ts';
import type { Row } from '../types.ts';
import type { AggregateFunction, Sign } from './aggregate-function.ts';
import { argumentOf, dependsOnOrder, filterOf, isExtreme, type Reader } from './calls.ts';
import { heapIdentity } from './selections.ts';

/** A value, and for each of the set's filters how many rows have passed it with that value. */
export type Tally = [value: unknown, ...counts: number[]];
export type Tallies = Map<unknown, Tally>;

export interface Member {
  call: AggregateCall;
  function: AggregateFunction;
  at: number;
  /** Where in a tally its filter's count is. */
  count: number;
}

/** The different values of one argument, for the DISTINCT calls on it, or for a MIN and MAX that take values back. */
export class ValueSet {
  readonly members: Member[] = [];
  private readonly environment: ExpressionEnvironment;
  private readonly argument: Reader;
  private readonly filters: (((row: Row) => boolean) | undefined)[] = [];
  private readonly blank: Tally = [null];

  constructor(first: AggregateCall, environment: ExpressionEnvironment) {
    this.environment = environment;
    this.argument = argumentOf(first, environment);
  }

  get isOrdered(): boolean {
    return isExtreme(this.members[0]!.call);
  }

  canServe(call: AggregateCall): boolean {
    const other = this.members[0]!.call;
    if (dependsOnOrder(call) || dependsOnOrder(other) || isExtreme(call) !== isExtreme(other)) return false;
    return (
      isDeepStrictEqual(call.args, other.args) && (!isExtreme(call) || isDeepStrictEqual(call.filter, other.filter))
    );
  }

  serve(member: Omit<Member, 'count'>): void {
    let count = this.members.find(({ call }) => isDeepStrictEqual(call.filter, member.call.filter))?.count;
    if (count === undefined) {
      count = this.filters.push(filterOf(member.call, this.environment));
      this.blank.push(0);
    }
    this.members.push({ ...member, count });
  }

  /** The argument is computed only for a row that passes a filter, since a filter may be what keeps it from failing. */
  add(tallies: Tallies, row: Row, sign: Sign): void {
    const { filters } = this;
    let tally: Tally | undefined;
    for (let i = 0; i < filters.length; i++) {
      if (filters[i]?.(row) === false) continue;
      tally ??= this.tallyOf(tallies, this.argument(row));
      if (tally === undefined) return;
      (tally[i + 1] as number) += sign;
    }
    if (sign < 0 && tally !== undefined && isSpent(tally)) tallies.delete(heapIdentity(tally[0]));
  }

  merge(tallies: Tallies, later: Tallies): void {
    for (const [identity, tally] of later) {
      const own = tallies.get(identity);
      if (own === undefined) {
        tallies.set(identity, tally);
        continue;
      }
      for (let i = 1; i < own.length; i++) (own[i] as number) += tally[i] as number;
      if (isSpent(own)) tallies.delete(identity);
    }
  }

  private tallyOf(tallies: Tallies, value: unknown): Tally | undefined {
    if (value === undefined) return undefined;
    const identity = heapIdentity(value);
    let tally = tallies.get(identity);
    if (tally === undefined) {
      tally = this.blank.slice() as Tally;
      tally[0] = value;
      tallies.set(identity, tally);
    }
    return tally;
  }
}

function isSpent(tally: Tally): boolean {
  for (let i = 1; i < tally.length; i++) if (tally[i] !== 0) return false;
  return true;
}
