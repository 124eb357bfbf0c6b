/** Figures as a person reads them. */
const ABSENT = '–';
const BYTE_UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];
const TIME_UNITS: [ms: number, unit: string][] = [
  [86_400_000, 'd'],
  [3_600_000, 'h'],
  [60_000, 'min'],
  [1000, 's'],
];
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });
const brief = new Intl.NumberFormat('en', { maximumFractionDigits: 1, useGrouping: false });

export type Format = (value: number | undefined) => string;

function orAbsent(format: (value: number) => string): Format {
  return (value) => (value === undefined ? ABSENT : format(value));
}

export const count = orAbsent((value) => compact.format(Math.round(value * 10) / 10));
export const rate = orAbsent((value) => `${count(value)}/s`);
export const percent = orAbsent((share) => `${Math.round(share * 100)}%`);

export const bytes = orAbsent((value) => {
  const power = Math.min(Math.floor(Math.log2(Math.max(value, 1)) / 10), BYTE_UNITS.length - 1);
  return `${brief.format(value / 1024 ** power)} ${BYTE_UNITS[power]}`;
});

export const duration = orAbsent((ms) => {
  const [size, unit] = TIME_UNITS.find(([size]) => Math.abs(ms) >= size) ?? [];
  return size ? `${brief.format(ms / size)} ${unit}` : `${Math.round(ms)} ms`;
});

export function ago(time: number, now: number): string {
  return now - time < 1000 ? 'just now' : `${duration(Math.floor((now - time) / 1000) * 1000)} ago`;
}

export function clock(time: number): string {
  return new Date(time).toLocaleTimeString([], { hour12: false });
}

/** With its day, unless that is today. */
export function moment(time: number): string {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  return isToday ? clock(time) : `${date.toLocaleDateString([], { month: 'short', day: 'numeric' })} ${clock(time)}`;
}

export function plural(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`;
}
