/** The example's scripts at other sizes, for its test and its benchmark. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

export type JoinKind = 'regular' | 'temporal';

export interface Size {
  customers: number;
  customersPerSecond?: number;
  ordersPerSecond: number;
}

export function sizedScript(kind: JoinKind, size: Size): string {
  const { customers, customersPerSecond = 1_000_000, ordersPerSecond } = size;
  const values: Record<string, number> = { 20000: customers, 1000000: customersPerSecond, 2500: ordersPerSecond };
  const script = readFileSync(join(import.meta.dirname, `${kind}.sql`), 'utf8');
  return script.replace(/'(\d+)'/g, (_, value) => `'${values[value] ?? value}'`);
}
