/** Short scripts over tables on a broker that is never reached: tests plan them, or script their sources. */
import { sqlJob } from '../runtime/sql/sql-job.ts';

const KAFKA = "'properties.bootstrap.servers' = '127.0.0.1:1', 'topic' = 't'";
export const APPENDED = `WITH ('connector' = 'kafka', ${KAFKA}, 'format' = 'json', 'scan.startup.mode' = 'earliest-offset')`;
export const UPSERTED = `WITH ('connector' = 'upsert-kafka', ${KAFKA}, 'key.format' = 'json', 'value.format' = 'json')`;

/** On one line, so that a statement that follows is in line 2. */
export const TABLES = `
  CREATE TABLE orders (id INT, customer INT, amount INT, note STRING, ts TIMESTAMP(3), now AS PROCTIME(), WATERMARK FOR ts AS ts) ${APPENDED};
  CREATE TABLE payments (id INT, ts TIMESTAMP(3), now AS PROCTIME(), WATERMARK FOR ts AS ts) ${APPENDED};
  CREATE TABLE customers (id INT PRIMARY KEY NOT ENFORCED, region STRING, notes STRING) ${UPSERTED};
  CREATE TABLE log (a INT) ${APPENDED};
`.replaceAll('\n', '');

export function job(statements: string, tables = TABLES) {
  return sqlJob({ name: 'job.sql', text: `${tables}\n${statements}`, versions: {} });
}

/** Writes a query's rows, whatever they are, to the sink `name`. */
export function printing(query: string, name = 'out'): string {
  return `CREATE TABLE ${name} WITH ('connector' = 'print') AS ${query};`;
}
