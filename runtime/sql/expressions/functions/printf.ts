/** PRINTF, with the usual conversions of Java's String.format. */
import { SqlError } from '../../sql-error.ts';
import type { Exact, SqlType } from '../../types.ts';
import { decimalFromNumber, formatDecimal, rescale } from '../../values/decimal.ts';
import type { TimeZone } from '../../values/time-zone.ts';
import { type Definitions, scalar } from '../definition.ts';
import { anything, nullable, optional, prepared, repeated } from '../parameters.ts';
import { INTEGER_BITS, isFloat, isInteger, orNull, STRING } from '../type-families.ts';
import { printerOf } from '../value-text.ts';

interface Specifier {
  argument: number;
  flags: string;
  width: number;
  precision: number | undefined;
  conversion: string;
}

const DIGITS_OF_LARGEST_DOUBLE = 309;

function parseFormat(format: string): (string | Specifier)[] {
  let next = 0;
  const pieces = format.matchAll(/[^%]+|%(?:(\d+)\$)?([-+0,]*)(\d{1,4})?(?:\.(\d\d?))?(.?)/gs);
  return [...pieces].map(([piece, index, flags = '', width, precision, conversion]) => {
    if (conversion === undefined) return piece;
    if (conversion === '%' || conversion === 'n') return conversion === 'n' ? '\n' : '%';
    if (!/[sdfxb]/.test(conversion)) throw new SqlError(`PRINTF does not support ${piece}. Use %s, %d, %f, %x or %b`);
    const argument = index ? Number(index) - 1 : next++;
    return {
      argument,
      flags,
      width: Number(width ?? 0),
      precision: precision ? Number(precision) : undefined,
      conversion,
    };
  });
}

/** Undefined when the conversion does not fit the type. */
function numberText(value: Exact, type: SqlType, { conversion, precision = 6 }: Specifier): string | undefined {
  if (conversion === 'f' && type.name === 'DECIMAL')
    return formatDecimal(rescale(value, type.scale, precision), precision);
  if (conversion === 'f' && isFloat(type)) {
    const decimal = decimalFromNumber(Number(value), DIGITS_OF_LARGEST_DOUBLE + precision, precision);
    return decimal === undefined ? String(value) : formatDecimal(decimal!, precision);
  }
  if (conversion === 'f' || !isInteger(type)) return undefined;
  return conversion === 'd' ? String(value) : BigInt.asUintN(INTEGER_BITS[type.name], BigInt(value)).toString(16);
}

function fieldText(value: unknown, type: SqlType, specifier: Specifier, zone: TimeZone): string | undefined {
  const { conversion, flags, width, precision } = specifier;
  if (conversion === 'b') return String(value !== null && value !== false);
  if (value === null || conversion === 's') {
    return (value === null || type.name === 'BOOLEAN' ? String(value) : printerOf(type, zone)(value)).slice(
      0,
      precision,
    );
  }
  return numberText(value as Exact, type, specifier)?.replace(/^(-?)(\w+)(.*)/, (_, minus, whole: string, fraction) => {
    const sign = minus || (flags.includes('+') ? '+' : '');
    const digits = (flags.includes(',') ? whole.replace(/\B(?=(?:\d{3})+$)/g, ',') : whole) + fraction;
    return sign + (flags.includes('0') ? digits.padStart(width - sign.length, '0') : digits);
  });
}

export const PRINTF: Definitions = {
  PRINTF: scalar({
    takes: [prepared('format', parseFormat), optional(repeated(nullable(anything)))],
    gives: orNull(STRING),
    build:
      ({ args }, zone) =>
      (format: (string | Specifier)[], ...values: unknown[]) => {
        const texts = format.map((piece) => {
          if (typeof piece === 'string') return piece;
          if (!(piece.argument in values)) return undefined;
          const text = fieldText(values[piece.argument], args[piece.argument + 1]!.type, piece, zone);
          return piece.flags.includes('-') ? text?.padEnd(piece.width) : text?.padStart(piece.width);
        });
        return texts.includes(undefined) ? null : texts.join('');
      },
  }),
};
