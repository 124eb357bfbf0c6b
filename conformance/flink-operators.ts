/** Cases from Flink's own unit tests, one JSON file each. */
import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { runJoinCase } from './joins.ts';
import { runDurationCase, runSizeCase } from './parsers.ts';
import { runRestartCase } from './restarts.ts';
import type { Suite } from './suite.ts';
import { runTimerCase } from './timers.ts';
import { runWindowCase } from './windows.ts';

const RUNNERS: Record<string, (testCase: never) => unknown> = {
  window: runWindowCase,
  keyedProcess: runTimerCase,
  intervalJoin: runJoinCase,
  temporalJoin: runJoinCase,
  restartStrategy: runRestartCase,
  parseDuration: runDurationCase,
  parseMemorySize: runSizeCase,
};

export const flinkOperators: Suite = {
  folder: 'flink-operators',
  load: (path) =>
    globSync('*.json', { cwd: path })
      .sort()
      .map((file) => {
        const testCase = JSON.parse(readFileSync(join(path, file), 'utf8'));
        return {
          id: testCase.id,
          async run() {
            const runner = RUNNERS[testCase.kind];
            if (runner === undefined) throw new Error(`nothing runs cases of the kind "${testCase.kind}"`);
            return (await runner(testCase as never)) as string[] | undefined;
          },
        };
      }),
};
