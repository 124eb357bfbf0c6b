/** Scalar expressions: their types, and their compilation to JavaScript. */
export { rowsEqual } from '../values/order.ts';
export { cast } from './cast.ts';
export { isDeterministic, resolveCall } from './catalog.ts';
export { commonType } from './common-type.ts';
export {
  compileComparator,
  compileExpression,
  compileJoinPredicate,
  compileKey,
  compilePredicate,
  compileProjection,
  constantValue,
} from './compile.ts';
export { describeExpression } from './describe.ts';
export { intervalLiteral, type LiteralKind, parseLiteral } from './literals.ts';
export { describeType } from './type-families.ts';
