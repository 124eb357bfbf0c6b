/** Makes and walks expressions. */
import { type Position, SqlError } from '../sql-error.ts';
import type { Call, Term } from './ast.ts';

const TALLEST = 250;
const LARGEST = 50_000;

/** Later passes recurse over the tree, and BETWEEN and CASE repeat an operand, so its height and size are limited. */
export function call(name: string, args: Term[], at: Position): Call {
  let [height, size] = [1, 1];
  for (const arg of args) {
    height = Math.max(height, arg.kind === 'call' ? arg.height + 1 : 2);
    size += arg.kind === 'call' ? arg.size : 1;
  }
  if (height > TALLEST || size > LARGEST) {
    const limit = `${TALLEST} levels or ${LARGEST} parts`;
    throw new SqlError(`this expression has more than ${limit}: compute parts of it in a view`, at);
  }
  return { kind: 'call', name, args, at, height, size };
}

export function symbol(name: string, at: Position): Term {
  return { kind: 'symbol', name, at };
}

export function nullTerm(at: Position): Term {
  return { kind: 'literal', type: 'null', text: 'NULL', at };
}

/** The term and all that is below it, short of subqueries. */
export function* partsOf(term: Term): Generator<Term> {
  yield term;
  if (term.kind !== 'call') return;
  const { args, filter, over } = term;
  const window = over && 'order' in over ? [...over.partition, ...over.order.map((item) => item.term)] : [];
  for (const part of [...args, ...(filter ? [filter] : []), ...window]) yield* partsOf(part);
}

export function conjunctsOf(term: Term | undefined): Term[] {
  if (term === undefined) return [];
  return term.kind === 'call' && term.name === 'AND' ? term.args.flatMap(conjunctsOf) : [term];
}
