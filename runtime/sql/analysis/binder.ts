import type { AggregateCall, Expression, ExpressionEnvironment, SortKey } from '../expression.ts';
import { cast, constantValue, describeType, intervalLiteral, parseLiteral, resolveCall } from '../expressions/index.ts';
import { BOOLEAN, NULL } from '../expressions/type-families.ts';
import { locating, SqlError } from '../sql-error.ts';
import { isAggregate, resolveAggregate } from '../steps/index.ts';
import type { Call, OrderItem, Term } from '../syntax/ast.ts';
import type { Scope } from './scope.ts';

const MISPLACED_SUBQUERY = {
  scalar: 'a subquery cannot stand for a value here: select it in a subquery of FROM, and use its column',
  in: 'IN (SELECT ...) must be one of the conditions that AND joins in WHERE. Elsewhere, use a LEFT JOIN',
  exists: 'EXISTS must be one of the conditions that AND joins in WHERE. Elsewhere, use a LEFT JOIN',
};

/** Turns terms into typed expressions over the columns of a scope. */
export class Binder {
  readonly environment: ExpressionEnvironment;
  private readonly scope: Scope;
  /** Has the first word on each term, which is how aggregates and group keys become columns. */
  private readonly intercept: (term: Term) => Expression | undefined;

  constructor(environment: ExpressionEnvironment, scope: Scope, intercept: Binder['intercept'] = () => undefined) {
    this.environment = environment;
    this.scope = scope;
    this.intercept = intercept;
  }

  intercepting(first: Binder['intercept']): Binder {
    return new Binder(this.environment, this.scope, (term) => first(term) ?? this.intercept(term));
  }

  bind(term: Term): Expression {
    return locating(term.at, () => this.intercept(term) ?? this.resolve(term));
  }

  condition(term: Term): Expression {
    const expression = this.bind(term);
    if (expression.type.name === 'BOOLEAN' || expression.type.name === 'NULL') return cast(expression, BOOLEAN);
    throw new SqlError(
      `this is ${describeType(expression.type)} and not a condition: compare it with something`,
      term.at,
    );
  }

  sortKeys(order: OrderItem[]): SortKey[] {
    return order.map(({ term, descending, nullsFirst }) => {
      const expression = this.bind(term);
      // Only for its error, if the type has no order.
      locating(term.at, () => this.call('<', [expression, expression]));
      return { expression, descending, nullsFirst };
    });
  }

  /** The length of a constant INTERVAL. */
  milliseconds(term: Term): number {
    const expression = this.bind(term);
    const isDuration = expression.type.name === 'INTERVAL_DAY_TIME' || expression.type.name === 'TIME';
    const value = isDuration ? constantValue(expression, this.environment)?.value : undefined;
    if (typeof value === 'number') return value;
    throw new SqlError("write a constant interval of days or less here, such as INTERVAL '5' MINUTE", term.at);
  }

  isAggregate({ name }: Call): boolean {
    return isAggregate(name) && !this.environment.functions.has(name);
  }

  aggregate(term: Call): AggregateCall {
    const { name, distinct, ignoreNulls } = term;
    const args = term.args.map((arg) => this.bind(arg));
    const filter = term.filter && this.condition(term.filter);
    return locating(term.at, () => resolveAggregate(name, args, { distinct, filter, ignoreNulls }, this.environment)!);
  }

  call(name: string, args: Expression[]): Expression {
    return resolveCall(name, args, this.environment);
  }

  field(row: Expression, name: string): Expression {
    return this.call('FIELD', [row, parseLiteral('string', name)]);
  }

  private resolve(term: Term): Expression {
    switch (term.kind) {
      case 'name': {
        if (term.index !== undefined) return this.scope.column(term.index);
        const { column, fields } = this.scope.resolve(term.parts);
        return fields.reduce((row, field) => this.field(row, field), column);
      }
      case 'literal':
        return parseLiteral(term.type, term.text);
      case 'interval':
        return intervalLiteral(term.text, term.from, term.to);
      case 'symbol':
        return { kind: 'symbol', name: term.name, type: NULL };
      case 'call':
        return this.resolveCall(term);
      case 'subquery':
        throw new SqlError(MISPLACED_SUBQUERY[term.form]);
      default:
        throw new SqlError('* stands only by itself after SELECT: name a column here');
    }
  }

  private resolveCall(term: Call): Expression {
    const { name, args } = term;
    const target = args[1];
    if (target?.kind === 'type') return cast(this.bind(args[0]!), target.type, { tryCast: name === 'TRY_CAST' });
    if (term.over) throw new SqlError('OVER cannot be used here: select it in a subquery, and use its column');
    if (this.isAggregate(term)) {
      throw new SqlError(`the aggregate ${name} cannot be used here: put it in SELECT or HAVING, or into a subquery`);
    }
    const { distinct, filter, ignoreNulls } = term;
    if (distinct || filter || ignoreNulls !== undefined) {
      throw new SqlError(`${name} is no aggregate, so leave out DISTINCT, FILTER and IGNORE NULLS`);
    }
    if (/^(ROW_NUMBER|RANK|DENSE_RANK)$/.test(name)) throw new SqlError('write ROW_NUMBER() OVER (ORDER BY ...)');
    if (name === 'CURRENT_WATERMARK')
      throw new SqlError(`${name} is not supported: the counter late_records shows late rows`);
    if (/^(TUMBLE|HOP|SESSION)(_(START|END|ROWTIME|PROCTIME))?$/.test(name)) {
      throw new SqlError(`${name} needs GROUP BY ${name.split('_')[0]}(...) with the same arguments`);
    }
    return this.call(
      name,
      args.map((arg) => this.bind(arg)),
    );
  }
}
