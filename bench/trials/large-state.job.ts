import { randomFillSync } from 'node:crypto';
import { crc32 } from 'node:zlib';
import { defineJob, files } from 'weir';
import { counting } from './counting-source.ts';

const VALUE_BYTES = 1000;

/** Fills `keys` keys with random bytes in a scattered order, then checks and rewrites a tenth of them. */
export default defineJob((job) => {
  const keys = Number(job.param('size'));
  job
    .source('numbers', counting(keys + keys / 10))
    .keyBy((n) => `key-${((n % keys) * 7_368_787) % keys}`)
    .process('store', (state) => {
      const stored = state.value<{ sum: number; bytes: Buffer }>('bytes');
      const bytes = Buffer.alloc(VALUE_BYTES);
      let checked = 0;
      return {
        onRecord(n, ctx) {
          const old = stored.value();
          if (n < keys ? old !== undefined : old === undefined || crc32(old.bytes) !== old.sum) {
            throw new Error(`record ${n} found the wrong state`);
          }
          stored.update({ bytes: randomFillSync(bytes), sum: crc32(bytes) });
          if (n >= keys && ++checked === keys / 10) ctx.emit({ checked });
        },
      };
    })
    .sink('out', files.sink({ path: job.param('out') }));
});
