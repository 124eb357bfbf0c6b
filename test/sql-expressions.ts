/** Evaluates one SQL expression over one row, without planning a query. */
import type { Expression, ExpressionEnvironment } from '../runtime/sql/expression.ts';
import {
  cast,
  compileExpression,
  intervalLiteral,
  parseLiteral,
  resolveCall,
} from '../runtime/sql/expressions/index.ts';
import type { Term } from '../runtime/sql/syntax/ast.ts';
import { parseTerm } from '../runtime/sql/syntax/operator-syntax.ts';
import { Reader } from '../runtime/sql/syntax/reader.ts';
import { tokenize } from '../runtime/sql/syntax/tokens.ts';
import type { Row } from '../runtime/sql/types.ts';

export class OneRow {
  readonly environment: ExpressionEnvironment;
  readonly names: string[] = [];
  readonly row: Row = [];
  readonly #columns: Expression[] = [];

  /** Each column is given as a constant expression. All are nullable. */
  constructor(columns: Record<string, string> = {}, environment: Partial<ExpressionEnvironment> = {}) {
    this.environment = { timeZone: 'UTC', functions: new Map(), ...environment };
    for (const [name, sql] of Object.entries(columns)) {
      this.#columns.push({
        kind: 'column',
        index: this.row.length,
        type: { ...this.resolve(sql).type, nullable: true },
      });
      this.row.push(this.value(sql));
      this.names.push(name);
    }
  }

  resolve(sql: string): Expression {
    return this.#bind(parseTerm(new Reader(tokenize(sql, () => undefined))));
  }

  /** The held value. */
  value(sql: string): unknown {
    return compileExpression(this.resolve(sql), this.environment)(this.row);
  }

  text(sql: string): unknown {
    return this.value(`CAST((${sql}) AS STRING)`);
  }

  #bind(term: Term): Expression {
    switch (term.kind) {
      case 'literal':
        return parseLiteral(term.type, term.text);
      case 'interval':
        return intervalLiteral(term.text, term.from, term.to);
      case 'symbol':
        return { kind: 'symbol', name: term.name, type: { name: 'NULL', nullable: true } };
      case 'name': {
        const [name, ...fields] = term.parts;
        const start = this.#columns[this.names.indexOf(name!)] ?? resolveCall(name!, [], this.environment);
        return fields.reduce(
          (row, field) => resolveCall('FIELD', [row, parseLiteral('string', field)], this.environment),
          start,
        );
      }
      case 'call': {
        const [value, target] = term.args;
        if (target?.kind === 'type')
          return cast(this.#bind(value!), target.type, { tryCast: term.name === 'TRY_CAST' });
        return resolveCall(
          term.name,
          term.args.map((arg) => this.#bind(arg)),
          this.environment,
        );
      }
      default:
        throw new Error(`a ${term.kind} is no scalar expression`);
    }
  }
}
