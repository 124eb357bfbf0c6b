CREATE TABLE events (
  kind STRING,
  sale ROW<shop STRING, amount INT, note STRING>,
  shop ROW<name STRING, address ROW<city STRING, street STRING>>,
  ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '1' HOUR
) WITH ('connector' = 'filesystem', 'path' = 'in', 'format' = 'json');
CREATE VIEW sales AS SELECT sale.shop, sale.amount, ts FROM events WHERE kind = 'sale';
CREATE VIEW shops AS SELECT shop.name, shop.address, ts FROM events WHERE kind = 'shop';

CREATE TABLE results (query STRING, a STRING, n BIGINT)
WITH ('connector' = 'filesystem', 'path' = 'out', 'format' = 'debezium-json');

INSERT INTO results SELECT 'join', address.city, amount FROM sales JOIN shops ON shop = name;
INSERT INTO results SELECT 'last', shop, amount FROM sales
QUALIFY ROW_NUMBER() OVER (PARTITION BY shop ORDER BY ts DESC) = 1;
INSERT INTO results SELECT 'list', LISTAGG(shop), COUNT(DISTINCT amount) FROM sales;
INSERT INTO results SELECT 'hop', DATE_FORMAT(window_end, 'mm'), SUM(amount)
FROM HOP(TABLE sales, DESCRIPTOR(ts), INTERVAL '1' MINUTE, INTERVAL '2' MINUTE) GROUP BY window_start, window_end;
INSERT INTO results SELECT 'window join', address.street, amount
FROM TUMBLE(TABLE sales, DESCRIPTOR(ts), INTERVAL '1' MINUTE) a JOIN TUMBLE(TABLE shops, DESCRIPTOR(ts), INTERVAL '1' MINUTE) b
ON shop = name AND a.window_start = b.window_start AND a.window_end = b.window_end;
