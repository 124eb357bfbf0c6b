/** What `weir init` writes. */
const JOB = `import { defineJob, files } from 'weir';

export interface Order {
  customer: string;
  amount: number;
}

export interface Total {
  customer: string;
  total: number;
}

export default defineJob((job) => {
  job
    .source('orders', files.source<Order>({ path: job.param('in') }))
    .filter((order) => order.amount > 0)
    .keyBy((order) => order.customer)
    .process<Total>('totals', (state) => {
      const total = state.value<number>('total');
      return {
        onRecord(order, ctx) {
          const sum = (total.value() ?? 0) + order.amount;
          total.update(sum);
          ctx.emit({ customer: ctx.key, total: sum });
        },
      };
    })
    .sink('out', files.sink({ path: job.param('out') }));
});
`;

const TEST = `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { testJob } from 'weir/testing';
import totals, { type Total } from './job.ts';

test('totals carry on across a crash', async () => {
  await using job = await testJob(totals, { params: { in: 'unused', out: 'unused' } });
  await job.send('orders', [{ customer: 'ann', amount: 3 }]);
  await job.checkpoint();
  await job.crash();
  await job.send('orders', [
    { customer: 'ann', amount: -1 },
    { customer: 'ann', amount: 4 },
  ]);
  assert.deepEqual(job.output<Total>('out'), [
    { customer: 'ann', total: 3 },
    { customer: 'ann', total: 7 },
  ]);
});
`;

const ORDERS = `{"customer":"ann","amount":3}
{"customer":"bob","amount":5}
{"customer":"ann","amount":4}
`;

const COMPILER_OPTIONS = {
  target: 'es2024',
  lib: ['esnext'],
  module: 'nodenext',
  types: ['node'],
  strict: true,
  allowImportingTsExtensions: true,
  verbatimModuleSyntax: true,
  skipLibCheck: true,
  noEmit: true,
};

const SCRIPTS = {
  start: 'weir run job.yaml',
  test: 'tsc && weir test job.test.ts',
  package: 'weir package job.yaml',
};

function manifestOf(name: string): string {
  return `apiVersion: weir.dev/v1alpha1
kind: StreamJob
metadata:
  name: "${name}"
spec:
  job:
    path: job.ts
    params: # On a cluster, make these s3:// URLs.
      in: orders
      out: totals
  parallelism: 1
  checkpoint: { interval: 10s }
`;
}

export function starterFiles(name: string, devDependencies: Record<string, string>): Record<string, string> {
  const asJson = (content: object): string => `${JSON.stringify(content, null, 2)}\n`;
  return {
    'job.ts': JOB,
    'job.test.ts': TEST,
    'job.yaml': manifestOf(name),
    'orders/1.jsonl': ORDERS,
    'package.json': asJson({ name, private: true, type: 'module', scripts: SCRIPTS, devDependencies }),
    'tsconfig.json': asJson({ compilerOptions: COMPILER_OPTIONS }),
    '.gitignore': 'node_modules\n.weir\ntotals\n',
  };
}
