/** The results that are worked out from the list of a group's values. */
import { heapIdentity } from './selections.ts';

/** A MULTISET is held as a map from each value to how often it is there. */
export function counted(values: unknown[]): Map<unknown, number> {
  return new Map([...Map.groupBy(values, heapIdentity).values()].map((copies) => [copies[0], copies.length]));
}

/** Of JSON arrays or objects that each have one member or none. */
export function membersOf(containers: string[]): string[] {
  return containers.map((text) => text.slice(1, -1)).filter((member) => member !== '');
}

export function jsonObjectOf(objects: string[]): string {
  const byKey = Map.groupBy(membersOf(objects), (member) => Object.keys(JSON.parse(`{${member}}`))[0]!);
  const members = [...byKey.keys()].sort().map((key) => {
    const [member, twin] = byKey.get(key)!;
    if (twin !== undefined) throw new RangeError(`JSON_OBJECTAGG has got the key ${JSON.stringify(key)} twice`);
    return member;
  });
  return `{${members.join()}}`;
}

/** Interpolates between the two nearest values. */
export function percentiles(values: number[], shares: number | number[]): number | number[] {
  const sorted = Float64Array.from(values).sort();
  const at = (share: number): number => {
    const place = share * (sorted.length - 1);
    const [below, above] = [Math.floor(place), Math.ceil(place)];
    const [low, high] = [sorted[below]!, sorted[above]!];
    return low === high ? low : (above - place) * low + (place - below) * high;
  };
  return Array.isArray(shares) ? shares.map(at) : at(shares);
}
