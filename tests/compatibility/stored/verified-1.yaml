version: 1
questions:
- question: How many orders are still open?
  sql: SELECT count(*) FROM orders WHERE status = 'open'
- question: What was the revenue last month?
  sql: |-
    SELECT MEASURE(revenue) FROM order_items JOIN orders ON orders.id = order_id
    WHERE ordered >= '2025-03-01' AND ordered < '2025-04-01'
  dialect: duckdb
  now: '2025-04-15T12:00:00'
- question: How many products are sold out?
  query:
    match:
      nodes:
      - {name: product, labels: [products]}
    where:
      equal: {left: {property: {of: product, key: sold_out}}, right: {boolean: true}}
    columns:
    - value: {count: {}}
