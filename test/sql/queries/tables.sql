CREATE TABLE orders (
  id INT, customer BIGINT, shop STRING, amount DECIMAL(10, 2), quantity INT,
  tags ARRAY<STRING>, lines ARRAY<ROW<sku STRING, n INT>>, extras MAP<STRING, INT>, ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '30' SECOND
) WITH ('connector' = 'filesystem', 'path' = '${IN}/orders.jsonl', 'format' = 'json');

CREATE TABLE local_orders (
  instant AS CAST(ts AS TIMESTAMP_LTZ(3)),
  WATERMARK FOR instant AS instant - INTERVAL '30' SECOND
) LIKE orders (EXCLUDING WATERMARKS);

CREATE TABLE payments (
  id INT, order_id BIGINT, `method` STRING, ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '10' SECOND
) WITH ('connector' = 'filesystem', 'path' = '${IN}/payments.jsonl', 'format' = 'json');

CREATE TABLE customers (
  id INT, name STRING, region STRING, credit INT, ts TIMESTAMP(3),
  PRIMARY KEY (id) NOT ENFORCED,
  WATERMARK FOR ts AS ts - INTERVAL '1' MINUTE
) WITH ('connector' = 'filesystem', 'path' = '${IN}/customers.jsonl', 'format' = 'debezium-json');

CREATE TABLE rates (
  shop STRING, rate INT, ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '1' SECOND
) WITH ('connector' = 'filesystem', 'path' = '${IN}/rates.jsonl', 'format' = 'json');
