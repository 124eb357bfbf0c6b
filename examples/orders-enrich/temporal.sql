-- Keeps only the customers. Orders wait until those have loaded. See docs/orders-enrich.md.
CREATE TABLE customers (
  customer_id BIGINT,
  segment INT,
  region CHAR(2),
  profile BINARY(1000),
  PRIMARY KEY (customer_id) NOT ENFORCED
) WITH (
  'connector' = 'datagen',
  'rows-per-second' = '1000000',
  'fields.customer_id.kind' = 'sequence',
  'fields.customer_id.start' = '1',
  'fields.customer_id.end' = '20000'
);

CREATE TABLE orders (
  order_id BIGINT,
  customer_id BIGINT,
  amount DECIMAL(8, 2),
  ordered_at TIMESTAMP(3),
  proc_time AS PROCTIME()
) WITH (
  'connector' = 'datagen',
  'rows-per-second' = '2500',
  'fields.customer_id.min' = '1',
  'fields.customer_id.max' = '20000'
);

CREATE TABLE enriched (
  order_id BIGINT,
  amount DECIMAL(8, 2),
  ordered_at TIMESTAMP(3),
  segment INT,
  region CHAR(2),
  profile BINARY(1000)
) WITH ('connector' = 'blackhole');

INSERT INTO enriched
SELECT o.order_id, o.amount, o.ordered_at, c.segment, c.region, c.profile
FROM orders AS o
JOIN customers FOR SYSTEM_TIME AS OF o.proc_time AS c ON o.customer_id = c.customer_id;
