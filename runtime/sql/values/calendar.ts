/** The proleptic Gregorian calendar, over days since 1970. */

export const SECOND_MS = 1000;
export const MINUTE_MS = 60_000;
export const HOUR_MS = 3_600_000;
export const DAY_MS = 86_400_000;

const DAYS_IN_400_YEARS = 146_097;
/** Years are counted from March here, so that a leap day ends its year. */
const DAYS_FROM_MARCH_OF_YEAR_0 = 719_468;

/** The month and the day count from 1. */
export interface CivilDate {
  year: number;
  month: number;
  day: number;
}

export function floorMod(value: number, divisor: number): number {
  return value - Math.floor(value / divisor) * divisor;
}

/** A month outside 1 to 12, or a day outside the month, carries over. */
export function daysOf(year: number, month: number, day: number): number {
  const months = year * 12 + month - 3;
  const years = Math.floor(months / 12);
  const leapDays = Math.floor(years / 4) - Math.floor(years / 100) + Math.floor(years / 400);
  const dayOfYear = Math.floor((153 * (months - years * 12) + 2) / 5) + day - 1;
  return years * 365 + leapDays + dayOfYear - DAYS_FROM_MARCH_OF_YEAR_0;
}

export function civilOf(days: number): CivilDate {
  const shifted = days + DAYS_FROM_MARCH_OF_YEAR_0;
  const era = Math.floor(shifted / DAYS_IN_400_YEARS);
  const dayOfEra = (shifted - era * DAYS_IN_400_YEARS) | 0;
  const yearOfEra =
    ((dayOfEra - ((dayOfEra / 1460) | 0) + ((dayOfEra / 36524) | 0) - ((dayOfEra / 146096) | 0)) / 365) | 0;
  const dayOfYear = dayOfEra - (365 * yearOfEra + (yearOfEra >> 2) - ((yearOfEra / 100) | 0));
  const sinceMarch = ((5 * dayOfYear + 2) / 153) | 0;
  return {
    year: era * 400 + yearOfEra + (sinceMarch < 10 ? 0 : 1),
    month: sinceMarch < 10 ? sinceMarch + 3 : sinceMarch - 9,
    day: dayOfYear - (((153 * sinceMarch + 2) / 5) | 0) + 1,
  };
}

export function daysInMonth(year: number, month: number): number {
  return daysOf(year, month + 1, 1) - daysOf(year, month, 1);
}

/** Undefined for a date that the calendar does not have. */
export function validDays(year: number, month: number, day: number): number | undefined {
  const valid = month >= 1 && month <= 12 && day >= 1 && (day <= 28 || day <= daysInMonth(year, month));
  return valid ? daysOf(year, month, day) : undefined;
}

/** A day that the new month lacks becomes its last. */
export function addMonths(days: number, months: number): number {
  const { year, month, day } = civilOf(days);
  return daysOf(year, month + months, Math.min(day, daysInMonth(year, month + months)));
}

/** From 1 for Monday to 7 for Sunday. */
export function isoWeekday(days: number): number {
  return floorMod(days + 3, 7) + 1;
}

export function dayOfYear(days: number): number {
  return days - daysOf(civilOf(days).year, 1, 0);
}

/** A week belongs to the year of its Thursday. */
export function isoWeek(days: number): { year: number; week: number } {
  const thursday = days + 4 - isoWeekday(days);
  return { year: civilOf(thursday).year, week: Math.ceil(dayOfYear(thursday) / 7) };
}

/** The day itself if it is a Sunday. */
export function sundayBefore(days: number): number {
  return days - (isoWeekday(days) % 7);
}
