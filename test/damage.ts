/** Ways in which stored or sent bytes get damaged, for fuzz tests. */
import * as fc from 'fast-check';

const edit = fc.record({ at: fc.nat(), removed: fc.nat(3), inserted: fc.uint8Array({ maxLength: 5 }) });

/** Gives functions that overwrite, insert, remove and cut off. */
export const damage = fc
  .tuple(fc.array(edit, { minLength: 1, maxLength: 3 }), fc.option(fc.nat(), { freq: 2 }))
  .map(([edits, cut]) => (original) => {
    const edited = edits.reduce((bytes, { at, removed, inserted }) => {
      const start = at % (bytes.length + 1);
      return Buffer.concat([bytes.subarray(0, start), inserted, bytes.subarray(start + removed)]);
    }, original);
    return cut === null ? edited : edited.subarray(0, cut % (edited.length + 1));
  });
