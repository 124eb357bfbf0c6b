/** Which aggregates there are, what they take, and their result types. */
import type { AggregateCall, Expression, ExpressionEnvironment } from '../expression.ts';
import { cast, commonType, constantValue, describeType, resolveCall } from '../expressions/index.ts';
import { arrayOf, BIGINT, DOUBLE, INT, isNumeric, STRING } from '../expressions/type-families.ts';
import { SqlError } from '../sql-error.ts';
import type { SqlType } from '../types.ts';
import { MAX_PRECISION } from '../values/decimal.ts';

export interface AggregateModifiers {
  distinct?: boolean;
  filter?: Expression;
  /** IGNORE NULLS if true, and RESPECT NULLS if false. */
  ignoreNulls?: boolean;
}

type Resolved = Pick<AggregateCall, 'args' | 'type'>;
type Resolver = (name: string, args: Expression[], environment: ExpressionEnvironment) => Resolved;

const TEXT: SqlType = { ...STRING, nullable: true };
const LEAST_AVERAGE_SCALE = 6;

const SYNONYMS = new Map([
  ['$SUM0', 'SUM0'],
  ['STDDEV', 'STDDEV_SAMP'],
  ['VARIANCE', 'VAR_SAMP'],
]);

const ALTERNATIVES = new Map([
  ['APPROX_COUNT_DISTINCT', 'COUNT(DISTINCT …)'],
  ['LEAD', 'LAG, on the later row'],
]);

const ofNumber =
  (typeOf: (type: SqlType) => SqlType): Resolver =>
  (name, args) => ({ args, type: typeOf(onlyArgument(name, args, 'a number', isNumeric)) });
const mean = ofNumber(averageType);
const extreme: Resolver = (name, args) => {
  const isOrdered = (type: SqlType): boolean => !['ARRAY', 'MAP', 'ROW', 'NULL'].includes(type.name);
  return { args, type: nullable(onlyArgument(name, args, 'a value that can be ordered', isOrdered)) };
};
const oneOfTheValues: Resolver = (name, args) => ({ args, type: nullable(onlyArgument(name, args)) });

const RESOLVERS = new Map<string, Resolver>([
  ['COUNT', (_, args) => ({ args, type: BIGINT })],
  ['SUM', ofNumber(sumType)],
  ['SUM0', ofNumber((type) => ({ ...sumType(type), nullable: false }))],
  ['AVG', mean],
  ['VAR_POP', mean],
  ['VAR_SAMP', mean],
  ['STDDEV_POP', mean],
  ['STDDEV_SAMP', mean],
  ['MIN', extreme],
  ['MAX', extreme],
  ['FIRST_VALUE', oneOfTheValues],
  ['LAST_VALUE', oneOfTheValues],
  ['ARRAY_AGG', (name, args) => ({ args, type: { name: 'ARRAY', element: onlyArgument(name, args), nullable: true } })],
  ['LISTAGG', resolveListagg],
  ['LAG', resolveLag],
  [
    'COLLECT',
    (name, args) => ({ args, type: { name: 'MAP', key: onlyArgument(name, args), value: INT, nullable: false } }),
  ],
  ['JSON_ARRAYAGG', resolveJson],
  ['JSON_OBJECTAGG', resolveJson],
  ['PERCENTILE', resolvePercentile],
]);

/** Also true for those that `resolveAggregate` refuses. */
export function isAggregate(name: string): boolean {
  return RESOLVERS.has(name) || SYNONYMS.has(name) || ALTERNATIVES.has(name);
}

/** Undefined when the name is no aggregate. */
export function resolveAggregate(
  written: string,
  args: Expression[],
  modifiers: AggregateModifiers,
  environment: ExpressionEnvironment,
): AggregateCall | undefined {
  const name = SYNONYMS.get(written) ?? written;
  if (ALTERNATIVES.has(name)) throw new SqlError(`${name} is not supported. Use ${ALTERNATIVES.get(name)}`);
  const resolved = RESOLVERS.get(name)?.(written, args, environment);
  if (resolved === undefined) return undefined;
  const { distinct = false, ignoreNulls } = modifiers;
  let { filter } = modifiers;
  if (filter !== undefined && filter.type.name !== 'BOOLEAN') {
    throw new SqlError(`FILTER needs a condition, and not ${describeType(filter.type)}`);
  }
  if (distinct && args.length === 0) throw new SqlError('COUNT(DISTINCT *) is not valid. Name the columns');
  if (name === 'LAG' && (distinct || filter !== undefined)) throw new SqlError('LAG takes no DISTINCT and no FILTER');
  const keepsNulls = name === 'ARRAY_AGG' || name === 'LAG';
  if (ignoreNulls && name === 'ARRAY_AGG') {
    const isPresent = resolveCall('NOT', [resolveCall('IS NULL', args, environment)], environment);
    filter = filter === undefined ? isPresent : resolveCall('AND', [filter, isPresent], environment);
  } else if (ignoreNulls === keepsNulls) {
    throw new SqlError(`${written} always ${keepsNulls ? 'keeps' : 'skips'} NULLs. Leave the clause about NULLS out`);
  }
  return { name, ...resolved, distinct, ...(filter && { filter }) };
}

export function sumType(type: SqlType): SqlType {
  return type.name === 'DECIMAL' ? { ...type, precision: MAX_PRECISION, nullable: true } : nullable(type);
}

function averageType(type: SqlType): SqlType {
  return sumType(type.name === 'DECIMAL' ? { ...type, scale: Math.max(type.scale, LEAST_AVERAGE_SCALE) } : type);
}

function nullable(type: SqlType): SqlType {
  return { ...type, nullable: true };
}

function onlyArgument(name: string, args: Expression[], what?: string, fits?: (type: SqlType) => boolean): SqlType {
  if (args.length !== 1) throw new SqlError(`${name} takes one argument, and not ${args.length}`);
  const { type } = args[0]!;
  if (fits?.(type) === false) throw new SqlError(`${name} takes ${what}, and not ${describeType(type)}. Use CAST`);
  return type;
}

/** Gives the value and a literal separator. */
function resolveListagg(name: string, args: Expression[], environment: ExpressionEnvironment): Resolved {
  if (args.length !== 1 && args.length !== 2) throw new SqlError('write LISTAGG(text) or LISTAGG(text, separator)');
  onlyArgument(name, args.slice(0, 1), 'text', (type) => type.name === 'CHAR' || type.name === 'VARCHAR');
  const separator = args[1] === undefined ? ',' : constantValue(args[1], environment)?.value;
  if (typeof separator !== 'string') throw new SqlError("LISTAGG's separator must be constant text, such as ', '");
  return { args: [args[0]!, { kind: 'literal', value: separator, type: TEXT }], type: TEXT };
}

/** Gives each row's own array or object, of one member or none. The first argument is the rule for NULL. */
function resolveJson(name: string, args: Expression[], environment: ExpressionEnvironment): Resolved {
  const isArray = name === 'JSON_ARRAYAGG';
  if (args.length !== (isArray ? 2 : 3)) throw new SqlError(`write ${name}(${isArray ? '' : 'KEY name VALUE '}value)`);
  const own = resolveCall(isArray ? 'JSON_ARRAY' : 'JSON_OBJECT', args, environment);
  return { args: [own], type: STRING };
}

/** Gives the value as a DOUBLE, and a literal with the share or the array of them. */
function resolvePercentile(name: string, args: Expression[], environment: ExpressionEnvironment): Resolved {
  const [value, share] = args;
  const advice = 'write PERCENTILE(value, 0.95) or PERCENTILE(value, ARRAY[0.5, 0.95]), with constants from 0 to 1';
  if (args.length !== 2) throw new SqlError(advice);
  onlyArgument(name, [value!], 'a number', isNumeric);
  const type = nullable(share!.type.name === 'ARRAY' ? arrayOf(DOUBLE) : DOUBLE);
  const shares = constantValue(cast(share!, type), environment)?.value;
  if (![shares].flat().every((one) => typeof one === 'number' && one >= 0 && one <= 1)) throw new SqlError(advice);
  return { args: [cast(value!, DOUBLE), { kind: 'literal', value: shares, type }], type };
}

/** Gives the value, a literal offset and the default. */
function resolveLag(_: string, args: Expression[], environment: ExpressionEnvironment): Resolved {
  const [value, offset, fallback] = args;
  if (value === undefined || args.length > 3) throw new SqlError('write LAG(value [, offset [, default]])');
  const rows = offset === undefined ? 1 : constantValue(offset, environment)?.value;
  const isInteger = offset === undefined || offset.type.name.endsWith('INT');
  if (!isInteger || typeof rows !== 'number' || rows < 0) {
    throw new SqlError("LAG's offset must be a constant whole number, 0 or more");
  }
  const type = nullable(value.type);
  // Only for its error, since a cast alone would also turn text into a number.
  if (fallback !== undefined) commonType([type, fallback.type]);
  const otherwise: Expression = fallback === undefined ? { kind: 'literal', value: null, type } : cast(fallback, type);
  return { args: [value, { kind: 'literal', value: rows, type: BIGINT }, otherwise], type };
}
