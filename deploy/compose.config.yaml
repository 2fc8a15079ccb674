# The configuration of both services in compose.yaml. config.example.yaml lists every key.
auth:
  tokens:
    - {name: compose, token: "env:JEV_GRAPH_TOKEN", graphs: ["*"], access: [read, write]}
store:
  source: env?:JEV_GRAPH_SOURCE
  writable: env?:JEV_GRAPH_WRITABLE
