/** Calls the job's own functions, which take and give ordinary JavaScript values. */
import { inspect } from 'node:util';
import { messageOf } from '../../../api/errors.ts';
import type { Exact, Row, SqlType } from '../types.ts';
import { DAY_MS } from '../values/calendar.ts';
import { formatDecimal, parseDecimal } from '../values/decimal.ts';
import { exact, wrapInteger } from '../values/exact.ts';
import { formatTime, parseTime } from '../values/temporal-text.ts';
import { millisOf, timestampOf } from '../values/timestamp.ts';
import { isAssignable } from './cast.ts';
import type { Conversion } from './conversions.ts';
import { checkArguments, type Definition, mayBeNull } from './definition.ts';
import { castTo, ofType } from './parameters.ts';
import {
  describeType,
  INTEGER_BITS,
  isBinary,
  isInteger,
  isText,
  isTimestamp,
  membersOf,
  orNull,
} from './type-families.ts';

function keepingNull(convert: Conversion): Conversion {
  return (value) => (value === null || value === undefined ? null : convert(value));
}

/** Gives copies, so that a function cannot change a row. */
function toJavaScript(type: SqlType): Conversion {
  const members = membersOf(type).map((member) => keepingNull(toJavaScript(member)));
  if (isTimestamp(type)) return (value: Exact) => new Date(millisOf(value, type.precision));
  if (isBinary(type)) return (bytes: Buffer) => Buffer.from(bytes);
  switch (type.name) {
    case 'BIGINT':
      return BigInt;
    case 'DECIMAL':
      return (value: Exact) => formatDecimal(value, type.scale);
    case 'DATE':
      return (days: number) => new Date(days * DAY_MS);
    case 'TIME':
      return (millis: number) => formatTime(millis, 'shortest');
    case 'ARRAY':
      return (array: unknown[]) => array.map(members[0]!);
    case 'MAP':
      return (map: Map<unknown, unknown>) =>
        new Map([...map].map(([key, value]) => [members[0]!(key), members[1]!(value)]));
    case 'ROW':
      return (row: Row) => Object.fromEntries(type.fields.map(({ name }, i) => [name, members[i]!(row[i])]));
    default:
      return (value) => value;
  }
}

/** Throws for a value that is not of the type. */
function fromJavaScript(type: SqlType, functionName: string): Conversion {
  const convert = heldValue(
    type,
    membersOf(type).map((member) => fromJavaScript(member, functionName)),
  );
  return (value) => {
    const absent = value === null || value === undefined;
    const held = absent ? (type.nullable ? null : undefined) : convert(value);
    if (held !== undefined) return held;
    const shown = inspect(value, { depth: 1, maxStringLength: 100, maxArrayLength: 10 });
    const wanted = describeType(type) + (type.nullable ? '' : ' NOT NULL');
    throw new TypeError(`the function ${functionName} returned ${shown} where it declares ${wanted}`);
  };
}

function wholeNumber(value: unknown): Exact | undefined {
  if (typeof value === 'bigint') return exact(value);
  return Number.isSafeInteger(value) ? (value as number) + 0 : undefined;
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && [Object.prototype, null].includes(Object.getPrototypeOf(value));
}

function heldValue(type: SqlType, members: Conversion[]): (value: unknown) => unknown {
  const fromDate = (held: (millis: number) => unknown) => (value: unknown) =>
    value instanceof Date && !Number.isNaN(value.getTime()) ? held(value.getTime()) : undefined;
  if (isText(type)) return (value) => (typeof value === 'string' ? value : undefined);
  if (isBinary(type)) return (value) => (value instanceof Uint8Array ? Buffer.from(value) : undefined);
  if (isInteger(type)) {
    return (value) => {
      const whole = wholeNumber(value);
      return whole !== undefined && wrapInteger(whole, INTEGER_BITS[type.name]) === whole ? whole : undefined;
    };
  }
  if (isTimestamp(type)) return fromDate((millis) => timestampOf(millis, 0, type.precision));
  switch (type.name) {
    case 'BOOLEAN':
      return (value) => (typeof value === 'boolean' ? value : undefined);

    case 'FLOAT':
      return (value) => (typeof value === 'number' ? Math.fround(value) : undefined);
    case 'DOUBLE':
      return (value) => (typeof value === 'number' ? value : undefined);
    case 'DECIMAL':
      return (value) =>
        typeof value === 'object' ? undefined : (parseDecimal(String(value), type.precision, type.scale) ?? undefined);
    case 'DATE':
      return fromDate((millis) => Math.floor(millis / DAY_MS));
    case 'TIME':
      return (value) => (typeof value === 'string' ? parseTime(value) : undefined);
    case 'ARRAY':
      return (value) => (Array.isArray(value) ? Array.from(value, members[0]!) : undefined);
    case 'MAP':
      return (value) => {
        const entries = value instanceof Map ? [...value] : isRecord(value) ? Object.entries(value) : undefined;
        return entries && new Map(entries.map(([key, member]) => [members[0]!(key), members[1]!(member)]));
      };
    case 'ROW':
      return (value) =>
        isRecord(value)
          ? type.fields.map(({ name }, i) => members[i]!(Object.hasOwn(value, name) ? value[name] : null))
          : undefined;
    default:
      return wholeNumber;
  }
}

export const USER_FUNCTION: Definition = {
  // Never called while planning, since it may depend on where the job runs.
  isVolatile: () => true,
  resolve(name, args, environment) {
    const { parameters, returns } = environment.functions.get(name)!;
    const takes = parameters.map((type) =>
      castTo(
        type,
        ofType(describeType(type), (from) => isAssignable(from, type)),
      ),
    );
    const accepted = checkArguments(name, takes, args);
    const nullable = returns.nullable || mayBeNull(accepted.filter((_, i) => !parameters[i]!.nullable));
    return { kind: 'call', name, args: accepted, type: orNull(returns, nullable), userDefined: true };
  },
  emit({ name, args }, code) {
    const definition = code.environment.functions.get(name)!;
    const { parameters, returns } = definition;
    const atoms = args.map((arg) => code.value(arg));
    const values = atoms.map((atom, i) => code.unlessNull([atom], code.call(toJavaScript(parameters[i]!), atom)));
    const run = (...given: never[]): unknown => {
      try {
        return definition.run(...given);
      } catch (cause) {
        throw new Error(`the function ${name} failed: ${messageOf(cause)}`, { cause });
      }
    };
    const required = atoms.filter((_, i) => !parameters[i]!.nullable);
    return code.unlessNull(required, code.call(fromJavaScript(returns, name), code.call(run, ...values)));
  },
};
