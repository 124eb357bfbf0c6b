import type { Expression } from '../expression.ts';
import { SqlError } from '../sql-error.ts';
import type { SqlType } from '../types.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../values/calendar.ts';
import { MAX_PRECISION } from '../values/decimal.ts';
import { exactFromDigits, wrapInt, wrapLong } from '../values/exact.ts';
import { parseDate, parseTime, parseTimestamp } from '../values/temporal-text.ts';
import { BIGINT, BOOLEAN, DATE, DOUBLE, decimalType, INT, NULL, orNull } from './type-families.ts';

export type LiteralKind = 'number' | 'string' | 'boolean' | 'null' | 'binary' | 'date' | 'time' | 'timestamp';

export function literal(value: unknown, type: SqlType): Expression {
  return { kind: 'literal', value, type: orNull(type, value === null) };
}

/** `text` is without quotes and escapes: the hex digits for a binary literal. A number may have a sign. */
export function parseLiteral(kind: LiteralKind, text: string): Expression {
  const checked = (value: unknown, type: SqlType, example: string): Expression => {
    if (value === undefined) throw new SqlError(`'${text}' is no valid ${kind} literal. Write one like ${example}`);
    return literal(value, type);
  };
  const precision = text.split('.')[1]?.length ?? 0;
  switch (kind) {
    case 'number':
      return numberLiteral(text);
    case 'string':
      return literal(text, { name: 'CHAR', length: text.length, nullable: false });
    case 'boolean':
      return literal(text.toUpperCase() === 'UNKNOWN' ? null : text.toUpperCase() === 'TRUE', BOOLEAN);
    case 'null':
      return literal(null, NULL);
    case 'binary': {
      const bytes = /^(?:[\da-f]{2})*$/i.test(text) ? Buffer.from(text, 'hex') : undefined;
      return checked(bytes, { name: 'BINARY', length: text.length / 2, nullable: false }, "x'0aff'");
    }
    case 'date':
      return checked(parseDate(text), DATE, "DATE '2024-02-29'");
    case 'time':
      return checked(parseTime(text), { name: 'TIME', precision, nullable: false }, "TIME '13:04:05'");
    case 'timestamp': {
      const type = { name: 'TIMESTAMP', precision, nullable: false } as const;
      return checked(parseTimestamp(text, precision), type, "TIMESTAMP '2024-02-29 13:04:05.120'");
    }
  }
}

function numberLiteral(text: string): Expression {
  if (/e/i.test(text)) {
    if (!Number.isFinite(Number(text))) throw new SqlError(`${text} is beyond the range of DOUBLE`);
    return literal(Number(text), DOUBLE);
  }
  const [whole = '', fraction = ''] = text.split('.');
  const value = exactFromDigits(whole + fraction);
  if (fraction === '' && wrapLong(value) === value) return literal(value, wrapInt(value, 32) === value ? INT : BIGINT);
  const precision = whole.replace(/^[+-]/, '').length + fraction.length;
  if (precision > MAX_PRECISION) {
    throw new SqlError(`${text} has more than ${MAX_PRECISION} digits. Write it with an exponent to get a DOUBLE`);
  }
  return literal(value, decimalType(precision, fraction.length));
}

/** In months or in milliseconds. `before` separates a field from the one before it in a literal. */
const INTERVAL_UNITS: readonly { unit: string; size: number; months?: true; before?: string }[] = [
  { unit: 'QUARTER', size: 3, months: true },
  { unit: 'YEAR', size: 12, months: true },
  { unit: 'MONTH', size: 1, months: true, before: '-' },
  { unit: 'WEEK', size: 7 * DAY_MS },
  { unit: 'DAY', size: DAY_MS },
  { unit: 'HOUR', size: HOUR_MS, before: ' ' },
  { unit: 'MINUTE', size: MINUTE_MS, before: ':' },
  { unit: 'SECOND', size: SECOND_MS, before: ':' },
  { unit: 'MILLISECOND', size: 1 },
];

export const INTERVAL_UNIT_NAMES = INTERVAL_UNITS.map(({ unit }) => unit);

export function intervalLiteral(text: string, fromUnit: string, toUnit = fromUnit): Expression {
  const [from, to] = [fromUnit, toUnit].map((unit) =>
    INTERVAL_UNIT_NAMES.indexOf(unit.toUpperCase().replace(/S$/, '')),
  );
  const fields = INTERVAL_UNITS.slice(from, to! + 1);
  const units = fromUnit === toUnit ? fromUnit : `${fromUnit} TO ${toUnit}`;
  if (from === -1 || fields.length === 0 || fields.slice(1).some((field) => !field.before)) {
    throw new SqlError(`${units} is no unit of an interval. Use YEAR, MONTH, DAY, HOUR, MINUTE or SECOND`);
  }
  const shape = (field: string): string => fields.map(({ before }, i) => (i ? before : '') + field).join('');
  const fraction = fields.at(-1)!.unit === 'SECOND' ? String.raw`(?:\.(\d*))?` : '';
  const match = new RegExp(`^([+-]?)${shape(String.raw`(\d+)`)}${fraction}$`).exec(text.trim());
  const parts = fields.map(({ size }, i) => Number(match?.[i + 2]) * size);
  const total = parts.reduce((a, b) => a + b, Number((match?.[fields.length + 2] ?? '').padEnd(3, '0').slice(0, 3)));
  if (!Number.isSafeInteger(total) || parts.some((part, i) => i > 0 && part >= fields[i - 1]!.size)) {
    throw new SqlError(`'${text}' is no valid interval. Write one like INTERVAL '${shape('10')}' ${units}`);
  }
  const name = fields[0]!.months ? 'INTERVAL_YEAR_MONTH' : 'INTERVAL_DAY_TIME';
  return literal(match![1] === '-' ? 0 - total : total, { name, nullable: false });
}
