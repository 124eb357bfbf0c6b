import { type Key, keyIdentity } from '../../codec/key-codec.ts';

/** A map on the heap in which keys are equal as they are in state. The usual keys are not encoded. */
export class KeyMap<V> {
  private readonly simple = new Map<unknown, V>();
  private readonly encoded = new Map<string, V>();

  get(key: Key): V | undefined {
    const simple = simplify(key);
    return simple === undefined ? this.encoded.get(keyIdentity(key)) : this.simple.get(simple);
  }

  set(key: Key, value: V): void {
    const simple = simplify(key);
    if (simple === undefined) this.encoded.set(keyIdentity(key), value);
    else this.simple.set(simple, value);
  }

  values(): V[] {
    return [...this.simple.values(), ...this.encoded.values()];
  }
}

function simplify(key: Key): string | number | undefined {
  if (typeof key === 'string') return key;
  const number = typeof key === 'bigint' ? Number(key) : key;
  return Number.isSafeInteger(number) ? (number as number) : undefined;
}
