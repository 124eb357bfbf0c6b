-- left-join: updates
SELECT o.id, c.name, c.region FROM orders o LEFT JOIN customers c ON o.customer = c.id;
-- right-join-with-condition: updates
SELECT o.id, c.name FROM orders o RIGHT OUTER JOIN customers c ON o.customer = c.id AND o.amount < c.credit AND c.region <> 'us';
-- full-join-null-keys: updates
SELECT o.id, p.id AS payment FROM orders o FULL JOIN payments p ON o.customer = p.order_id;
-- left-join-made-inner: inserts
SELECT o.id, p.id AS payment FROM orders o LEFT JOIN payments p ON o.id = p.order_id WHERE p.`method` = 'card';
-- left-join-unmatched: updates
SELECT o.id FROM orders o LEFT JOIN payments p ON o.id = p.order_id AND o.amount > 5 WHERE p.id IS NULL AND o.shop <> 'west';
-- null-safe-join: inserts
SELECT a.id, b.id AS other FROM orders a JOIN orders b ON a.customer IS NOT DISTINCT FROM b.customer AND a.id < b.id WHERE a.id < 12;
-- three-way-join: updates
SELECT c.region, p.`method`, SUM(o.amount) AS total FROM orders o, payments p, customers c
WHERE o.id = p.order_id AND c.id = o.customer GROUP BY c.region, p.`method`;
-- join-using: updates
SELECT * FROM (SELECT shop, MAX(amount) AS top FROM orders WHERE id > 10 GROUP BY shop)
FULL JOIN (SELECT shop, rate FROM rates WHERE rate > 9) USING (shop);
-- join-without-keys: updates
SELECT id FROM orders, (SELECT AVG(amount) AS mean FROM orders) WHERE amount > mean;
-- join-values: inserts
SELECT id, label FROM orders JOIN (VALUES ('north', 'N'), ('south', 'S')) AS t(shop, label) ON orders.shop = t.shop;
-- changelog-self-join: updates
SELECT a.name, b.name AS neighbour FROM customers a LEFT JOIN customers b ON a.region = b.region AND a.id <> b.id;
-- interval-left: inserts
SELECT o.id, p.id AS payment FROM orders o LEFT JOIN payments p
ON o.id = p.order_id AND p.ts > o.ts AND p.ts < o.ts + INTERVAL '20' SECOND;
-- interval-full: inserts
SELECT o.id, p.id AS payment FROM orders o FULL JOIN payments p
ON o.id = p.order_id AND o.ts BETWEEN p.ts - INTERVAL '25' SECOND AND p.ts + INTERVAL '2' SECOND AND p.`method` = 'card';
-- interval-then-window: inserts
SELECT TUMBLE_END(o.ts, INTERVAL '1' MINUTE) AS until, COUNT(*) AS paid FROM orders o, payments p
WHERE o.id = p.order_id AND p.ts BETWEEN o.ts AND o.ts + INTERVAL '45' SECOND GROUP BY TUMBLE(o.ts, INTERVAL '1' MINUTE);
-- temporal-left: inserts
SELECT o.id, c.region, c.credit FROM orders o LEFT JOIN customers FOR SYSTEM_TIME AS OF o.ts c
ON o.customer = c.id AND c.credit > 20;
-- temporal-versioned-view: inserts
CREATE VIEW latest AS SELECT shop, rate, ts FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY shop ORDER BY ts DESC) AS n FROM rates) WHERE n = 1;
SELECT o.id, o.amount * r.rate AS converted FROM orders o JOIN latest FOR SYSTEM_TIME AS OF o.ts AS r ON o.shop = r.shop;
-- temporal-then-window: inserts
CREATE VIEW placed AS SELECT o.ts, o.amount, c.region FROM orders o JOIN customers FOR SYSTEM_TIME AS OF o.ts c ON o.customer = c.id;
SELECT window_start, region, SUM(amount) AS total FROM TABLE(TUMBLE(TABLE placed, DESCRIPTOR(ts), INTERVAL '2' MINUTES))
GROUP BY window_start, window_end, region;
-- window-full-join: inserts
SELECT o.id, p.id AS payment, COALESCE(o.window_end, p.window_end) AS until
FROM (SELECT * FROM TABLE(TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '1' MINUTE))) o
FULL JOIN (SELECT * FROM TABLE(TUMBLE(TABLE payments, DESCRIPTOR(ts), INTERVAL '1' MINUTE))) p
ON o.id = p.order_id AND o.window_start = p.window_start AND o.window_end = p.window_end;
-- window-anti-join: inserts
SELECT id FROM (SELECT * FROM TABLE(TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '1' MINUTE))) o WHERE NOT EXISTS (
  SELECT * FROM (SELECT * FROM TABLE(TUMBLE(TABLE payments, DESCRIPTOR(ts), INTERVAL '1' MINUTE))) p
  WHERE o.id = p.order_id AND o.window_start = p.window_start AND o.window_end = p.window_end);
-- cumulate: inserts
SELECT window_start, window_end, COUNT(DISTINCT customer) AS customers, MIN(amount) AS least
FROM CUMULATE(TABLE orders, DESCRIPTOR(ts), INTERVAL '1' MINUTE, INTERVAL '3' MINUTES) GROUP BY window_end, window_start;
-- tumble-named-offset: inserts
/* Flink 2.2.0 loses the windows that a watermark closes, both here and in local-windows-top, so it is given none. */
SET 'pipeline.auto-watermark-interval' = '1 d';
SELECT window_start, shop, COUNT(*) AS n
FROM TABLE(TUMBLE(DATA => TABLE orders, TIMECOL => DESCRIPTOR(ts), SIZE => INTERVAL '2' MINUTES, `OFFSET` => INTERVAL '-20' SECONDS))
WHERE amount > 4 GROUP BY window_start, window_end, shop HAVING COUNT(*) > 1;
-- hop-rows: inserts
SELECT id, window_start, window_time FROM TABLE(HOP(TABLE orders, DESCRIPTOR(ts), INTERVAL '1' MINUTE, INTERVAL '2' MINUTES)) WHERE id < 9;
-- session-rows: inserts
SELECT id, window_start, window_end FROM TABLE(SESSION(TABLE orders PARTITION BY shop, DESCRIPTOR(ts), INTERVAL '25' SECONDS));
-- session-filtered: inserts
SELECT window_start, window_end, COUNT(*) AS n FROM TABLE(SESSION(TABLE orders, DESCRIPTOR(ts), INTERVAL '25' SECONDS))
WHERE amount > 12 GROUP BY window_start, window_end;
-- session-rows-filtered: inserts
SELECT id, window_start, window_end FROM TABLE(SESSION(TABLE orders, DESCRIPTOR(ts), INTERVAL '25' SECONDS)) WHERE amount > 12;
-- old-hop: inserts
SELECT shop, HOP_START(ts, INTERVAL '1' MINUTE, INTERVAL '2' MINUTE) AS since, SUM(quantity) AS units
FROM orders GROUP BY HOP(ts, INTERVAL '1' MINUTE, INTERVAL '2' MINUTE), shop;
-- cascading-windows: inserts
CREATE VIEW by_minute AS SELECT window_time AS t, shop, SUM(amount) AS total
FROM TABLE(TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '1' MINUTE)) GROUP BY shop, window_start, window_end, window_time;
SELECT window_start, MAX(total) AS best FROM TABLE(TUMBLE(TABLE by_minute, DESCRIPTOR(t), INTERVAL '3' MINUTES))
GROUP BY window_start, window_end;
-- window-of-union: inserts
CREATE VIEW events AS SELECT 'order' AS kind, ts FROM orders UNION ALL SELECT 'money', ts FROM payments;
SELECT window_end, kind, COUNT(*) AS n FROM TABLE(TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '2' MINUTES))
GROUP BY window_start, window_end, kind;
-- window-rollup: inserts
SELECT window_end, shop, SUM(amount) AS total FROM TABLE(TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '3' MINUTES))
WHERE shop IS NOT NULL GROUP BY window_start, window_end, ROLLUP (shop);
-- window-by-start-only: updates
SELECT window_start, COUNT(*) AS n FROM TABLE(TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '2' MINUTES)) GROUP BY window_start;
-- local-windows-top: inserts
SET 'table.local-time-zone' = 'Asia/Kathmandu';
SET 'pipeline.auto-watermark-interval' = '1 d';
SELECT window_start, shop, total FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY total DESC) AS n FROM (
    SELECT window_start, window_end, shop, SUM(amount) AS total
    FROM TABLE(TUMBLE(TABLE local_orders, DESCRIPTOR(instant), INTERVAL '1' HOUR)) GROUP BY window_start, window_end, shop))
WHERE n <= 2;
-- window-top-rows: inserts
SELECT id, n FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end, shop ORDER BY amount DESC) AS n
  FROM TABLE(TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '3' MINUTES))) WHERE n < 3;
-- window-deduplication: inserts
SELECT id, window_end FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY ts DESC) AS n
  FROM TABLE(TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '1' MINUTE))) WHERE n <= 1;
-- over-range: inserts
SELECT id, SUM(amount) OVER w AS total, COUNT(*) OVER w AS n FROM orders
WINDOW w AS (PARTITION BY shop ORDER BY ts RANGE BETWEEN INTERVAL '1' MINUTE PRECEDING AND CURRENT ROW);
-- over-rows: inserts
SELECT id, amount - AVG(amount) OVER (ORDER BY ts ROWS 2 PRECEDING) AS above FROM orders;
-- over-lag: inserts
SELECT id, LAG(amount) OVER (PARTITION BY customer ORDER BY ts) AS previous, MAX(quantity) OVER (PARTITION BY customer ORDER BY ts) AS most FROM orders;
-- row-numbers: inserts
SELECT id, ROW_NUMBER() OVER (PARTITION BY shop ORDER BY ts) AS n FROM orders;
-- first-by-event-time: updates
SELECT id, customer FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer ORDER BY ts) AS n FROM orders) WHERE 1 = n;
-- qualify: updates
SELECT id, shop FROM orders QUALIFY ROW_NUMBER() OVER (PARTITION BY shop ORDER BY amount DESC) <= 2;
-- top-of-aggregate: updates
WITH totals AS (SELECT shop, customer, SUM(amount) AS total FROM orders GROUP BY shop, customer)
SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY shop ORDER BY total DESC) AS place FROM totals) WHERE place BETWEEN 2 AND 3;
-- top-of-changelog: updates
SELECT name, region FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY region ORDER BY credit DESC, id) AS n FROM customers) WHERE n = 1;
-- order-and-limit: updates
SELECT id FROM orders ORDER BY quantity DESC, amount LIMIT 4 OFFSET 1;
-- aggregate-of-changelog: updates
SELECT UPPER(region) AS area, COUNT(*) AS n, MIN(credit) AS least, COUNT(DISTINCT credit / 10) AS bands FROM customers GROUP BY UPPER(region);
-- aggregate-of-aggregate: updates
SELECT n, COUNT(*) AS customers FROM (SELECT customer, COUNT(*) AS n FROM orders GROUP BY customer) GROUP BY n;
-- cube: updates
SELECT shop, quantity > 2 AS bulk, GROUPING(shop) AS all_shops, COUNT(*) AS n FROM orders GROUP BY CUBE (shop, quantity > 2);
-- distinct: updates
SELECT DISTINCT shop, quantity FROM orders;
-- union-distinct: updates
SELECT customer AS n FROM orders UNION SELECT rate FROM rates;
-- intersect-except: updates
(SELECT customer AS n FROM orders INTERSECT SELECT order_id FROM payments) EXCEPT SELECT id FROM customers WHERE region = 'us';
-- in-subquery: inserts
SELECT id FROM orders WHERE id IN (SELECT order_id FROM payments WHERE `method` = 'cash') AND amount > 3;
-- not-in-with-nulls: updates
SELECT id FROM orders WHERE customer NOT IN (SELECT id FROM customers WHERE region = 'eu')
UNION ALL SELECT -id FROM orders WHERE id NOT IN (SELECT order_id FROM payments)
UNION ALL SELECT 100 + id FROM orders WHERE customer NOT IN (SELECT rate FROM rates WHERE rate < 0);
-- exists: updates
SELECT name FROM customers c WHERE EXISTS (SELECT 1 FROM orders o WHERE o.customer = c.id AND o.shop = 'west');
-- unnest: inserts
SELECT id, tag, place FROM orders CROSS JOIN UNNEST(tags) WITH ORDINALITY AS t(tag, place) WHERE tag <> 'new';
-- unnest-rows-and-maps: inserts
SELECT id, sku, n, k, v FROM orders, UNNEST(lines) AS l(sku, n), UNNEST(extras) AS e(k, v) WHERE id < 12;
-- unnest-left: inserts
SELECT id, tag FROM orders LEFT JOIN UNNEST(tags) AS t(tag) ON TRUE;
-- syntax: inserts
SELECT id, CASE quantity WHEN 1, 2 THEN 'few' WHEN 3 THEN 'odd' END AS size, lines[1].sku AS sku, extras['x'] AS x,
  (shop, quantity) IN (('north', 1), ('west', 2)) AS listed, quantity NOT BETWEEN SYMMETRIC 3 AND 2 AS extreme,
  -2 * -id % 5 AS signed, TRIM(LEADING 'n' FROM shop) || '!' AS trimmed, shop NOT LIKE '%th' IS NOT FALSE AS western,
  JSON_VALUE(JSON_OBJECT(KEY 'a' VALUE quantity), '$.a' RETURNING INT DEFAULT 0 ON EMPTY DEFAULT -1 ON ERROR) AS a
FROM orders WHERE id < 13;
-- literal-lengths: inserts
SELECT id, CASE WHEN amount > 10 THEN 'large' ELSE 'tiny' END || '.' AS label FROM orders WHERE id < 5
UNION ALL SELECT n, t || '.' FROM (VALUES (100, 'a'), (101, 'abc')) AS v(n, t);
-- view-with-two-readers: updates
CREATE VIEW placed AS SELECT o.id, o.amount, c.region FROM orders o JOIN customers c ON o.customer = c.id;
SELECT p.id, t.total FROM placed p JOIN (SELECT region, SUM(amount) AS total FROM placed WHERE amount > 3 GROUP BY region) t
ON p.region = t.region WHERE p.id > 8;
-- joins-of-joins: updates
SELECT o.id, c.name, t.n FROM orders o LEFT JOIN customers c ON o.customer = c.id
LEFT JOIN (SELECT region, COUNT(*) AS n FROM customers GROUP BY region) t ON c.region = t.region;
-- join-back-to-maximum: updates
SELECT c.name FROM customers c JOIN (SELECT region, MAX(credit) AS most FROM customers GROUP BY region) m
ON c.region = m.region AND c.credit = m.most;
-- last-row-then-aggregate: updates
SELECT shop, COUNT(*) AS n, SUM(amount) AS total FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY customer ORDER BY ts DESC) AS place FROM orders) WHERE place = 1 GROUP BY shop;
-- window-of-first-rows: updates
CREATE VIEW firsts AS SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY order_id ORDER BY ts) AS n FROM payments) WHERE n = 1;
SELECT window_end, COUNT(*) AS paid FROM TABLE(TUMBLE(TABLE firsts, DESCRIPTOR(ts), INTERVAL '1' MINUTE)) GROUP BY window_start, window_end;
-- over-of-windows: inserts
SELECT window_end, SUM(n) OVER (ORDER BY window_time) AS so_far FROM (
  SELECT window_end, window_time, COUNT(*) AS n FROM TABLE(TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '1' MINUTE))
  GROUP BY window_start, window_end, window_time);
-- window-bounds-in-arguments: inserts
SELECT window_start, SUM(TIMESTAMPDIFF(SECOND, window_start, CAST(ts AS TIMESTAMP(3)))) AS waited
FROM TABLE(HOP(TABLE orders, DESCRIPTOR(ts), INTERVAL '1' MINUTE, INTERVAL '2' MINUTES))
WHERE window_start > TIMESTAMP '2024-03-09 22:58:00' GROUP BY window_start, window_end;
-- interval-chain: inserts
SELECT o.id, p.id AS payment, r.rate FROM orders o
JOIN payments p ON o.id = p.order_id AND p.ts BETWEEN o.ts AND o.ts + INTERVAL '40' SECOND
JOIN rates r ON r.shop = o.shop AND r.ts BETWEEN p.ts - INTERVAL '70' SECOND AND p.ts - INTERVAL '5' SECOND;
-- interval-right: inserts
SELECT o.id, p.id AS payment FROM orders o RIGHT JOIN payments p
ON o.id = p.order_id AND p.ts >= o.ts + INTERVAL '10' SECOND AND p.ts <= o.ts + INTERVAL '30' SECOND;
-- old-session-filtered: inserts
SELECT shop, SESSION_END(ts, INTERVAL '40' SECOND) AS until, COUNT(*) AS n FROM orders WHERE quantity > 1
GROUP BY shop, SESSION(ts, INTERVAL '40' SECOND) HAVING COUNT(*) < 4;
-- keys-and-constants: updates
SELECT 'all' AS extent, shop AS a, shop AS b, quantity + 1 AS above, COUNT(*) AS n, COUNT(1) AS m, SUM(2) AS twice
FROM orders GROUP BY 'all', shop, quantity + 1;
-- fields-of-rows: updates
SELECT line.sku AS sku, COUNT(*) AS n FROM (SELECT lines[1] AS line FROM orders) GROUP BY line.sku;
-- subqueries-as-values: updates
SELECT shop, SUM(amount) AS total, (SELECT MAX(rate) FROM rates) + 1 AS most FROM orders WHERE amount > (SELECT AVG(credit) FROM customers) / 4
GROUP BY shop HAVING COUNT(*) * 10 > (SELECT COUNT(*) FROM payments);
-- parentheses: inserts
SELECT a.id, p.id AS payment FROM ((SELECT id FROM orders WHERE id < 6) a JOIN payments p ON a.id = p.order_id)
UNION ALL SELECT n, n FROM ((SELECT 1 AS n) UNION ALL (SELECT rate FROM rates WHERE rate > 9));
-- window-join-at-end-of-input: inserts
SELECT window_start, a.n, b.m FROM (SELECT window_start, window_end, COUNT(*) AS n FROM TABLE(TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '1' MINUTE)) GROUP BY window_start, window_end) a
LEFT JOIN (SELECT window_start, window_end, COUNT(*) AS m FROM TABLE(TUMBLE(TABLE payments, DESCRIPTOR(ts), INTERVAL '1' MINUTE)) WHERE `method` = 'cash' GROUP BY window_start, window_end) b
USING (window_start, window_end);
-- json-arrayagg: updates
SELECT id, JSON_ARRAYAGG(shop) AS a FROM orders GROUP BY id;
-- json-aggregates-retracting: updates
SELECT region, JSON_OBJECTAGG(KEY name VALUE NULLIF(credit, 10) ABSENT
ON NULL) AS credits, COLLECT(name) AS names, PERCENTILE(credit, 0.25) AS low FROM customers GROUP BY region;
-- percentiles-in-windows: inserts
SELECT window_end, PERCENTILE(quantity, ARRAY[0.5, 0.75]) AS p, JSON_OBJECTAGG(CAST(id AS STRING) VALUE tags) AS o
FROM TABLE(TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '2' MINUTE)) GROUP BY window_start, window_end;
-- rank-over-time: inserts
SELECT id, RANK() OVER (PARTITION BY shop ORDER BY ts) AS r, DENSE_RANK() OVER (PARTITION BY shop ORDER BY ts) AS d FROM orders;
-- correlated-expression: updates
SELECT id, (SELECT COUNT(*) * 10 + COALESCE(MAX(p.id), -1) FROM payments p WHERE o.id = p.order_id AND `method` = 'cash') AS paid
FROM orders o;
-- correlated-scalar-where: updates
SELECT id FROM orders o WHERE amount > (SELECT AVG(amount) FROM orders i WHERE i.shop = o.shop);
-- exists-inequality: updates
SELECT id FROM orders o WHERE NOT EXISTS (SELECT 1 FROM orders i WHERE i.shop = o.shop AND i.amount > o.amount);
-- in-with-inequality: updates
SELECT id FROM orders o WHERE customer IN (SELECT id FROM customers c WHERE c.credit > o.amount);
-- union-of-windows-rewindowed: inserts
CREATE VIEW counts AS SELECT window_time AS t, COUNT(*) AS n
FROM TABLE(TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '1' MINUTE)) GROUP BY window_start, window_end, window_time
UNION ALL SELECT window_time, COUNT(*) FROM TABLE(TUMBLE(TABLE payments, DESCRIPTOR(ts), INTERVAL '1' MINUTE))
GROUP BY window_start, window_end, window_time;
SELECT window_end, SUM(n) AS n FROM TABLE(TUMBLE(TABLE counts, DESCRIPTOR(t), INTERVAL '1' MINUTE)) GROUP BY window_start, window_end;
-- hop-join-inner: inserts
SELECT a.window_end, a.shop, a.n, b.top FROM (SELECT window_start, window_end, shop, COUNT(*) AS n
FROM TABLE(HOP(TABLE orders, DESCRIPTOR(ts), INTERVAL '30' SECOND, INTERVAL '90' SECOND)) GROUP BY window_start, window_end, shop) a
JOIN (SELECT window_start, window_end, shop, MAX(rate) AS top
FROM TABLE(HOP(TABLE rates, DESCRIPTOR(ts), INTERVAL '30' SECOND, INTERVAL '90' SECOND)) GROUP BY window_start, window_end, shop) b
ON a.window_start = b.window_start AND a.window_end = b.window_end AND a.shop = b.shop;
