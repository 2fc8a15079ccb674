# What the words mean in the invented shop of shop.sql.
version: 0.2.0.dev0
semantic_model:
- name: shop
  custom_extensions:
  - {vendor_name: JEV_GRAPH, data: '{"fiscal_year_start": 4}'}
  datasets:
  - name: orders
    source: orders
    ai_context: {synonyms: [purchase]}
    fields:
    - name: ordered
      expression:
        dialects: [{dialect: ANSI_SQL, expression: ordered}]
      dimension: {is_time: true}
      ai_context: {synonyms: [order date]}
    - name: days_to_ship
      expression:
        dialects: [{dialect: ANSI_SQL, expression: "DATEDIFF(day, ordered, shipped)"}]
      ai_context: {synonyms: [lead time]}
      custom_extensions:
      - {vendor_name: JEV_GRAPH, data: '{"unit": "days"}'}
    custom_extensions:
    - vendor_name: JEV_GRAPH
      data: '{"filters": [{"name": "late", "expression": "days_to_ship > 5", "description": "Shipped after more than five days"}]}'
  - name: order_items
    source: order_items
    description: One product on an order
    ai_context: {synonyms: [order line]}
  - name: products
    source: products
    custom_extensions:
    - vendor_name: JEV_GRAPH
      data: '{"filters": [{"name": "sold_out", "expression": "stock = 0", "synonyms": ["out of stock"]}]}'
  - name: customers
    source: customers
    ai_context: {synonyms: [client]}
  metrics:
  - name: revenue
    description: Quantity times price, without cancelled orders
    ai_context: {synonyms: [sales, turnover]}
    expression:
      dialects:
      - dialect: ANSI_SQL
        expression: SUM(order_items.quantity * products.price) FILTER (WHERE orders.status <> 'cancelled')
  - name: units_sold
    expression:
      dialects:
      - dialect: ANSI_SQL
        expression: SUM(order_items.quantity) FILTER (WHERE orders.status <> 'cancelled')
  - name: average_order_value
    ai_context: {synonyms: [AOV, average basket]}
    expression:
      dialects:
      - dialect: ANSI_SQL
        expression: revenue / COUNT(orders.id) FILTER (WHERE orders.status <> 'cancelled')
  - name: stock_value
    ai_context: {synonyms: [inventory value]}
    expression:
      dialects:
      - dialect: ANSI_SQL
        expression: SUM(products.stock * products.price)
