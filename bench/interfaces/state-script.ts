/** A user's script for `weir state run`: state-script.ts bootstrap|change|read|readAll SHAPE SAVEPOINT [TARGET] */
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { newSavepoint, readSavepoint, type StateRow } from 'weir/state';
import { type Shape, STATE, uidsOf } from './shapes.ts';

interface Stored {
  count: number;
  text: string;
}

const [work, shape, path, target] = process.argv.slice(2) as [string, string, string, string];
const { steps, keys, keyType, valueBytes }: Shape = JSON.parse(shape);

function* rows(): Generator<StateRow> {
  for (let n = 0; n < keys; n++) {
    const key = keyType === 'text' ? `customer-${n}` : [`région-${n % 50}`, n, BigInt(n) << 40n];
    yield { key, value: { count: 0, text: randomBytes(valueBytes * 0.75).toString('base64') } satisfies Stored };
  }
}

if (work === 'bootstrap') {
  const draft = newSavepoint();
  for (const uid of uidsOf(steps)) draft.bootstrap(uid, STATE, rows());
  await draft.write(path);
} else if (work === 'change') {
  const draft = (await readSavepoint(path)).edit();
  for (const uid of uidsOf(steps)) draft.change<Stored>(uid, STATE, (value) => ({ ...value, count: value.count + 1 }));
  await draft.write(target);
} else {
  const savepoint = await readSavepoint(path);
  const [read, states] = work === 'read' ? [savepoint.read(uidsOf(1)[0]!, STATE), 1] : [savepoint.readAll(), steps];
  let changed = 0;
  for await (const { value } of read) changed += (value as Stored).count;
  assert.equal(changed, states * keys, 'the values that were changed once');
}
