/** `npm run conformance [-- [--suite NAME] [TEXT]]`: runs the recorded cases of Flink's behaviour, or some of them. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { messageOf } from '../api/errors.ts';
import { flinkManifests } from './flink-manifests.ts';
import { flinkOperators } from './flink-operators.ts';
import { flinkRest } from './flink-rest.ts';
import { flinkSql } from './flink-sql.ts';
import type { Suite } from './suite.ts';

const SUITES: Suite[] = [flinkManifests, flinkRest, flinkOperators, flinkSql];
const DATA = join(import.meta.dirname, '../../shared/conformance');

function refuse(message: string): never {
  console.error(message);
  process.exit(2);
}

const { values, positionals } = parseArgs({ options: { suite: { type: 'string' } }, allowPositionals: true });
const [wanted = ''] = positionals;
const suites = SUITES.filter(({ folder }) => folder === (values.suite ?? folder));
if (suites.length === 0) refuse(`the suites are ${SUITES.map(({ folder }) => folder).join(', ')}`);
const cases = suites
  .flatMap(({ folder, load }) => {
    const path = join(DATA, folder);
    if (!existsSync(path))
      refuse(`${path} is missing: the conformance cases are kept beside the repository, not in it`);
    return load(path).map(({ id, run }) => ({ name: `${folder}/${id}`, run }));
  })
  .filter(({ name }) => name.includes(wanted));
if (cases.length === 0) refuse(`there is no case in ${DATA} with "${wanted}" in its name`);

let failed = 0;
for (const { name, run } of cases) {
  try {
    const remarks = (await run()) ?? [];
    console.log([`ok    ${name}`, ...remarks].join('\n      '));
  } catch (error) {
    failed++;
    console.log([`FAIL  ${name}`, ...messageOf(error).split('\n')].join('\n      '));
  }
}
console.log(`${cases.length - failed} passed, ${failed} failed`);
process.exitCode = failed === 0 ? 0 : 1;
