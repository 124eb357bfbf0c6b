/** Prints results as rows of Markdown tables, each as soon as it is known. */
let lastHeader: string | undefined;

/** The keys are the columns. A row with other columns than the one before begins a new table. */
export function printRow(row: Record<string, string>): void {
  const line = (cells: string[]): string => `| ${cells.join(' | ')} |`;
  const header = line(Object.keys(row));
  if (header !== lastHeader) console.log(`\n${header}\n${line(Object.keys(row).map(() => '---'))}`);
  lastHeader = header;
  console.log(line(Object.values(row)));
}

/** One figure of both engines, either of which may not have run. */
export function printComparison(
  what: string,
  { weir, flink }: { weir?: number; flink?: number },
  better: 'lower' | 'higher' | undefined,
  note = '',
): void {
  const lead = better ? { higher: times(weir, flink), lower: times(flink, weir) }[better] : '-';
  printRow({ Measure: what, Weir: figure(weir), Flink: figure(flink), "Weir's lead": lead, Note: note });
}

export function figure(value: number | undefined): string {
  return value?.toLocaleString('en', { maximumFractionDigits: Math.abs(value) < 100 ? 1 : 0 }) ?? '-';
}

export function times(value: number | undefined, base: number | undefined): string {
  return value === undefined || base === undefined ? '-' : `${(value / base).toFixed(2)}x`;
}

export function megabytes(bytes: number | undefined): string {
  return bytes === undefined ? '-' : `${figure(bytes / 1e6)} MB`;
}

export function median(numbers: number[]): number {
  const sorted = numbers.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2;
}

export function geometricMean(numbers: number[]): number {
  return Math.exp(numbers.reduce((sum, number) => sum + Math.log(number), 0) / numbers.length);
}

/** By nearest rank, so with fewer than a hundred numbers the 99th is the highest. */
export function percentile(numbers: number[], percent: number): number {
  return numbers.toSorted((a, b) => a - b)[Math.ceil((numbers.length * percent) / 100) - 1]!;
}
