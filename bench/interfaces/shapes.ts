/** Kinds of state that the interfaces are timed on. */
export interface Shape {
  name: string;
  /** Each step has one state, with `keys` keys. */
  steps: number;
  keys: number;
  keyType: 'text' | 'tuple';
  valueBytes: number;
  /** What there is ten times as much of in the large run. */
  grows: 'keys' | 'steps';
}

export const SHAPES: Shape[] = [
  { name: 'text keys', steps: 1, keys: 40_000, keyType: 'text', valueBytes: 100, grows: 'keys' },
  { name: 'tuple keys', steps: 1, keys: 10_000, keyType: 'tuple', valueBytes: 100, grows: 'keys' },
  { name: '10 KB values', steps: 1, keys: 3000, keyType: 'text', valueBytes: 10_000, grows: 'keys' },
  { name: 'many states', steps: 20, keys: 200, keyType: 'text', valueBytes: 100, grows: 'steps' },
];

export const STATE = 'stored';

export function uidsOf(steps: number): string[] {
  return Array.from({ length: steps }, (_, step) => `step-${step}`);
}
