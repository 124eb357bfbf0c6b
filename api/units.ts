/** Durations and sizes, in Flink's spellings and in Kubernetes'. */

/** Milliseconds, or text such as `'10s'`, `'5 min'`, `'1h30m'` or `'PT1M'`. */
export type Duration = number | string;

function unitTable(rows: [factor: number, spellings: string][]): Map<string, number> {
  return new Map(rows.flatMap(([factor, spellings]) => spellings.split(' ').map((name) => [name, factor] as const)));
}

const MILLISECONDS = unitTable([
  [1e-6, 'ns nano nanos nanosecond nanoseconds'],
  [1e-3, 'µs us micro micros microsecond microseconds'],
  [1, 'ms milli millis millisecond milliseconds'],
  [1000, 's sec secs second seconds'],
  [60_000, 'm min mins minute minutes'],
  [3_600_000, 'h hr hour hours'],
  [86_400_000, 'd day days'],
]);

const BYTES = unitTable([
  [1, ' b bytes'],
  [2 ** 10, 'k kb ki kib kibibytes'],
  [2 ** 20, 'm mb mi mib mebibytes'],
  [2 ** 30, 'g gb gi gib gibibytes'],
  [2 ** 40, 't tb ti tib tebibytes'],
]);

const TERM = /(\d+(?:\.\d+)?)\s*([a-zµ]*)\s*/gy;
const ISO_DURATION = /^p(?:(\d+d))?(?:t(\d+h)?(\d+m)?(\d+(?:\.\d+)?s)?)?$/;

function termPattern(units: Map<string, number>): string {
  return `[0-9]+(\\.[0-9]+)? *(${[...units.keys()].filter(Boolean).join('|')})? *`;
}

/** The same spellings in Go's regular expressions, so that the API server refuses a typo at once. */
export const DURATION_PATTERN: string = `(?i)^ *(p[0-9dthms.]+ *|(${termPattern(MILLISECONDS)})+)$`;
export const SIZE_PATTERN: string = `(?i)^ *${termPattern(BYTES)}$`;

/** Splits `1h 30m` into its terms, or gives none if any of the text is left over. */
function terms(text: string): { amount: number; unit: string }[] {
  const matches = [...text.matchAll(TERM)];
  if (matches.map((match) => match[0]).join('') !== text) return [];
  return matches.map((match) => ({ amount: Number(match[1]), unit: match[2]! }));
}

/** In milliseconds. Throws a RangeError that shows the right spelling. */
export function parseDuration(duration: Duration): number {
  const text = String(duration).trim().toLowerCase();
  const parts = terms(ISO_DURATION.exec(text)?.slice(1).join('') ?? text);
  const factor = (unit: string): number => MILLISECONDS.get(unit || (parts.length === 1 ? 'ms' : '')) ?? Number.NaN;
  const total = parts.reduce((sum, { amount, unit }) => sum + amount * factor(unit), 0);
  if (parts.length === 0 || !(total <= Number.MAX_SAFE_INTEGER)) {
    throw new RangeError(`"${duration}" is not a duration: write one such as 500ms, 10s, 5min, 2h or 7d`);
  }
  // Removes binary noise such as 1.1 * 1000 = 1100.0000000000002.
  return Number(total.toPrecision(15));
}

/** In bytes. Every unit is a power of 1024. Throws a RangeError that shows the right spelling. */
export function parseSize(size: number | string): number {
  const [term, ...rest] = terms(String(size).trim().toLowerCase());
  const bytes = term && rest.length === 0 ? term.amount * (BYTES.get(term.unit) ?? Number.NaN) : Number.NaN;
  if (!(bytes <= Number.MAX_SAFE_INTEGER)) {
    throw new RangeError(`"${size}" is not a size: write one such as 64mb, 256Mi or 10Gi`);
  }
  return Math.floor(bytes);
}

/** The bytes of a Kubernetes quantity, in which `G` is a power of 1000 and `m` a thousandth. NaN if it is none. */
export function quantityBytes(quantity: string): number {
  const [, amount, unit = ''] = /^(.+?)([KMGTPE]i|[mkMGTPE])?$/.exec(quantity) ?? [];
  const power = unit === 'm' ? -1 : ' KMGTPE'.indexOf(unit[0]?.toUpperCase() ?? ' ');
  return Number(amount) * (unit.endsWith('i') ? 1024 : 1000) ** power;
}
