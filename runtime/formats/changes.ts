import type { RowKind } from '../sdk/connector.ts';

/** What a format gives for a message that is not exactly one inserted record. */
export class Changes<T> {
  readonly records: readonly T[];
  readonly kinds: readonly RowKind[];

  constructor(records: readonly T[], kinds: readonly RowKind[] = records.map(() => '+I')) {
    this.records = records;
    this.kinds = kinds;
  }
}

export type Decoded<T> = T | Changes<T>;

export const NOTHING: Changes<never> = new Changes([]);

export function mapDecoded<T, Out>(decoded: Decoded<T>, map: (record: T) => Out): Decoded<Out> {
  return decoded instanceof Changes ? new Changes(decoded.records.map(map), decoded.kinds) : map(decoded);
}

/** Gathers the records of one batch, each with the line or offset that it came from. */
export class Gathered<T> {
  readonly records: T[] = [];
  readonly places: number[] = [];
  /** Undefined as long as every message has been one insert. */
  kinds: RowKind[] | undefined;

  add(decoded: Decoded<T>, place: number): void {
    if (decoded instanceof Changes) {
      decoded.records.forEach((record, index) => {
        this.kinds ??= this.records.map(() => '+I');
        this.#push(record, place, decoded.kinds[index]!);
      });
    } else this.#push(decoded, place, '+I');
  }

  #push(record: T, place: number, kind: RowKind): void {
    this.records.push(record);
    this.places.push(place);
    this.kinds?.push(kind);
  }
}
