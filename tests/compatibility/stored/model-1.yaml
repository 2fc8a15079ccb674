version: 0.2.0.dev0
semantic_model:
- name: coast
  custom_extensions: [{vendor_name: JEV_GRAPH, data: '{"fiscal_year_start": 4}'}]
  datasets:
  - name: keepers
    source: Person
    custom_extensions:
    - vendor_name: JEV_GRAPH
      data: '{"always": "age > 0", "filters": [{"name": "veteran", "expression": "age = 41", "synonyms": ["old hand"]}]}'
    fields:
    - name: months
      expression: {dialects: [{dialect: ANSI_SQL, expression: age * 12}]}
      custom_extensions: [{vendor_name: JEV_GRAPH, data: '{"unit": "months"}'}]
    - name: code
      expression: code
      custom_extensions: [{vendor_name: JEV_GRAPH, data: '{"meanings": {"007": "night watch"}}'}]
  metrics:
  - name: eldest
    expression: MAX(age) FILTER (WHERE code = '007')
    ai_context: {synonyms: [greatest age]}
    custom_extensions: [{vendor_name: JEV_GRAPH, data: '{"dataset": "keepers"}'}]
