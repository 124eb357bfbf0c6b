import assert from 'node:assert/strict';
import { hash, randomUUID } from 'node:crypto';
import { conditionOf } from '../../api/status.ts';
import { scenario } from './scenario.ts';
import { kubectl } from './stage.ts';

const kafka = (topic) =>
  `'connector' = 'kafka', 'topic' = '\${${topic}}', 'properties.bootstrap.servers' = '\${brokers}', 'format' = 'json'`;

/** The cluster's broker takes no password, so the results show that it arrived. */
const SQL = `
  CREATE TABLE orders (id INT, customer STRING, amount INT, now AS PROCTIME())
    WITH (${kafka('orders')}, 'scan.startup.mode' = 'earliest-offset');
  CREATE TABLE totals WITH (${kafka('totals')}, 'key.format' = 'json', 'key.fields' = 'customer') AS
  SELECT id AS \`order\`, customer, SUM(amount) OVER w AS total, SHA256('\${password}') AS seal
  FROM orders WINDOW w AS (PARTITION BY customer ORDER BY now ROWS UNBOUNDED PRECEDING);`;

scenario(
  'a SQL job takes a Secret, keeps its state through an edit, and refuses one that changes it',
  async ({ start }) => {
    const password = `it's "${randomUUID()}"; --`;
    await kubectl.apply([{ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'sql' }, stringData: { password } }]);
    const params = { password: { secretKeyRef: { name: 'sql', key: 'password' } } };
    const { job, first } = await start({ job: { code: undefined, sql: SQL, params } });
    assert.equal(job.traffic.results[0].seal, hash('sha256', password));
    assert.equal(conditionOf(first, 'StateBounded').reason, 'UnboundedState');

    await job.apply({ job: { sql: SQL.replace('SUM', 'MAX') } });
    assert.match((await job.blocked()).message, /step "over-orders-\w+" has changed its meaning/);

    await job.apply({ job: { sql: SQL.replace('AS total', "AS total, 'EUR' AS currency") } });
    const second = await job.ready(first.deployment.id);
    assert.deepEqual([second.lastUpgrade.outcome, job.traffic.results.at(-1).currency], ['Succeeded', 'EUR']);
    assert.ok(!JSON.stringify([await job.get(), await job.pods()]).includes(password.slice(6, -5)));
  },
);
