/**
 * `FLINK_LIB=<folder of Flink's jars> node conformance/record-sql.ts [NAME ...]`: records what Flink gives for the queries
 * of test/sql/queries. It needs JDK 17, and the runner of the conformance data.
 */
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { temporaryFolder } from '../runtime/savepoint/scratch-files.ts';
import { EXPECTED, QUERIES, queryScripts, sectionsOf } from '../test/sql-queries.ts';

const RECORDER = join(import.meta.dirname, '../../shared/conformance/sql');
const SETTING = /^SET '(.*)' = '(.*)';$/gm;

const { materialise } = await import(join(RECORDER, 'compare.mjs'));
const chosen = process.argv.slice(2);
const scripts = [...queryScripts()].filter(([name]) => chosen.length === 0 || chosen.includes(name));
await using work = await temporaryFolder();

const jobs = scripts.flatMap(([name, script]) => {
  const folder = join(work.path, name);
  mkdirSync(folder);
  // The runner takes settings only from this file.
  const settings = [...script.matchAll(SETTING)].map(([, key, value]) => `${key}=${value}\n`);
  writeFileSync(join(folder, 'flink.properties'), settings.join(''));
  writeFileSync(join(folder, 'job.sql'), script.replace(SETTING, ''));
  return [join(folder, 'job.sql'), QUERIES, join(folder, 'out'), '1'];
});
const jvm = ['-XX:+UseSerialGC', '-XX:TieredStopAtLevel=1', '-Duser.timezone=UTC', `-Djava.io.tmpdir=${work.path}`];
const classes = ['-cp', join(process.env.FLINK_LIB!, '*'), join(RECORDER, 'RunSql.java')];
const { stdout } = await execa('java', [...jvm, ...classes, ...jobs], { stdout: ['pipe', 'inherit'], reject: false });

const recorded = existsSync(EXPECTED) ? sectionsOf(EXPECTED) : new Map();
for (const [name] of scripts) {
  if (!stdout.includes(`OK ${join(work.path, name, 'job.sql')}`)) process.exitCode = 1;
  else recorded.set(name, `${materialise(join(work.path, name, 'out')).join('\n')}\n`);
}
const names = [...queryScripts().keys()].filter((name) => recorded.has(name));
writeFileSync(EXPECTED, names.map((name) => `-- ${name}\n${recorded.get(name)}`).join(''));
