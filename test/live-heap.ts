import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

setFlagsFromString('--expose-gc');
const collect = runInNewContext('gc');

export function liveHeapBytes() {
  collect();
  return process.memoryUsage().heapUsed;
}

/** Short text that keeps 50,000 bytes alive, as one that a reader has cut from its input does. */
export function sliceOfBlock(id) {
  return `${'x'.repeat(50_000)}${id}`.slice(-20);
}
