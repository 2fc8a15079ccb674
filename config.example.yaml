# Every setting, at its default. Copy what you change: jev-graph --config FILE ...
# Flags beat the environment, which beats this file. An unknown key is an error.
# Any value may be "env:VAR" (required) or "env?:VAR" (the default stays if VAR is not set).

# jev, local, rules, probe, or "package.module:factory". auto is jev if it has a key or a URL, else local.
decider: auto

profile: null                # a file written by `jev-graph fit`, used unless a request names another
profiles: {}                 # more such files, by the name that a request gives

# The graph given with --graph.
store:
  source: ""                 # used when there is no --graph
  adapter: auto              # by the source; or sqlite, memory, neo4j, sparql, or "package.module:factory"
  writable: false            # accept GraphWriteService.Write
  username: null             # for Neo4j (or NEO4J_USERNAME), or a SPARQL endpoint
  password: null             # (or NEO4J_PASSWORD); for SPARQL with no username, a bearer token
  database: null             # Neo4j's (or NEO4J_DATABASE); null for its default
  languages: [en]            # which RDF literals give a node's name, in order of preference
                             # once set, the first also says how files write 1.500 where that is in doubt
  scan_text: true            # SPARQL: scan literals for partial names; turn off for a large store
  contact: ""                # SPARQL: an address or URL for the User-Agent, which public endpoints ask for
  watch_seconds: 2           # how often files are looked at for changes; 0 for never
  date_order: null           # day_first or month_first, for dates such as 6/08/2017 where the data does not tell
  properties: {}             # overrules guesses, as in {orders.amt: {unit: cent}, logs.t: {read_as: epoch_seconds}}
  columns: {src: null, dst: null, type: null, id: null, labels: null}   # for tables with unusual headers
  # In files, the properties whose text gives a type to an edge that has none. [] leaves such edges related_to.
  edge_text: [description, fact, sentence, statement, text, summary, keywords]
  keep_bookkeeping: false    # keep GraphRAG's and LightRAG's chunk ids, file paths and the like as properties
  read_as: auto              # graph or tables, for tabular files that would be taken for the other
  tables:                    # for a SQL database, or files read as tables: see docs/databases.md
    schemas: []              # all that can be read; for MySQL, the URL's database
    include: []              # tables, as patterns such as sales_*; all by default
    exclude: []
    hide: []                 # columns or properties, on any store, as patterns such as "*.salary"
    reveal: []               # columns or properties to serve though they look like secrets: see docs/access.md
    treat_as: {}             # such as {staff.badge: government id}; or credential, or card number
    infer_keys: true
    mapping: {}              # for a table: key, name, foreign_keys, relations, as_edges, relation
    statement_seconds: 30
    max_indexed_rows: 100000 # in the index of names
    refresh_seconds: 300     # how long a server's index of names is used
  tenancy: null              # such as {label: customers, shared: [products], paths: {}}: see docs/access.md
  naming:
    # The first of these that a node has is its name. The others are aliases.
    name_properties: [display, Display, name, Name, prefLabel, PrefLabel, label, Label, title, Title,
                      displayName, DisplayName, display_name, Display_name, fullName, FullName,
                      full_name, Full_name, code, Code, 名称, 姓名]
    alias_properties: [aliases, Aliases, alias, Alias, altLabel, AltLabel, alternateName, AlternateName,
                       synonyms, Synonyms, nickname, Nickname, abbreviation, Abbreviation, acronym, Acronym,
                       别名, 简称]
    text_properties: null    # what full-text search reads; null for every property that holds text
  definitions: []            # files: Ossie models, and verified questions
  glosses: {}                # what relation types mean, such as {ATTENDED: "took part in, 参加"}
  seeds:
    resolver: lexical        # or "package.module:factory"
    embedding: false         # also search node text by meaning, when a question names nothing
    max_embedded_nodes: 200000
    encoder: &encoder
      model: Xenova/all-MiniLM-L6-v2   # a Hugging Face name, or a folder; it must hold tokenizer.json
      file: onnx/model_quantized.onnx
      revision:              # a branch, tag or commit; by default a pinned commit of this model, and main of any other
      pooling: mean          # or cls
      prefix: ""             # put before each text, for models that expect one

# More graphs, by name, each with the keys of `store`.
graphs: {}

# What a run may spend unless its request says otherwise, and the shape of its walk.
exploration:
  max_nodes: 50              # in the result
  max_visited: 2000          # fetched during the walk
  max_depth: 4
  max_rounds: 6
  timeout_seconds: 30
  max_model_requests: 200
  max_input_tokens: 500000
  max_rows: 1000             # in the table
  max_seeds: 8
  group_cap: 400             # edges fetched for one step of the best branch; weaker branches get fewer
  stall_rounds: 2            # rounds in a row that may add nothing
  pause_seconds: 600         # one pause for a person, which does not count as the run's time
  samples: 3                 # neighbours shown to a model for each step

# The most that a request may ask for.
limits:
  max_nodes: 5000
  max_visited: 100000
  max_depth: 16
  max_rounds: 32
  timeout_seconds: 300
  max_model_requests: 2000
  max_input_tokens: 10000000
  max_rows: 100000
  max_question_bytes: 8192
  max_explorations: 256      # at once, on one replica
  reading_seconds: 10        # after a run's time is up, for its caller to read the rest
  pause_seconds: 3600

jev:
  api_key: env?:TYPESAFE_API_KEY
  base_url: null             # TYPESAFE_BASE_URL; null for https://api.typesafe.ai
  path: /v1/systemone
  model: jev-latest          # TYPESAFE_DEFAULT_MODEL
  timeout_seconds: 10        # one attempt; a cold Ollama model may need more
  total_timeout_seconds: 30  # all attempts
  retries: 2
  backoff_seconds: 0.5
  max_backoff_seconds: 5
  max_concurrency: 64        # calls at once, over all runs
  max_request_bytes: 65536
  state_mode: byte_budget    # full, byte_budget or summary
  state_bytes: 3072          # for byte_budget
  max_steps_asked: 1200      # in one round
  max_nodes_asked: 24        # the rest take their branch's score
  max_properties_asked: 12
  fallback: rules            # in an outage: rules, local or none
  breaker_failures: 3        # failed rounds in a row that pause calls
  breaker_seconds: 30
  log: null                  # a file for the call log
  continue_threshold: 0.5    # go on at this score or above
  expand_threshold: 0.5      # expand a node at this score or above...
  ambiguous_band: [0.4, 0.6] # ...unless it is strictly between these
  allow_threshold: 0.7       # if any step of a branch reaches this, follow only those that do
  deny_threshold: 0.3        # otherwise follow all those above this
  answer_threshold: 0.5      # list an answer at this score or above
  beam: 8                    # branches opened in a round

# The scores of local and rules compare a path with the best one, so their thresholds differ from Jev's.
local:
  encoder: *encoder
  fallback: rules            # when the model cannot be downloaded: rules or none
  <<: &relative
    continue_threshold: 0.5
    expand_threshold: 0
    ambiguous_band: [0, 0]
    allow_threshold: 0.02
    deny_threshold: 0.02
    answer_threshold: 0.47
    beam: 10

reader:
  weights: null              # a folder that training wrote; null for the shipped one
  min_confidence: null       # no answer is given below this; null for 0.78, or 0.6 with jev and for a walk

rules:
  semantic_relations: []     # types to favour
  noisy_relations: []        # types to avoid
  <<: *relative

probe:
  score: 0.85
  continue_threshold: 0.5
  expand_threshold: 0.5
  ambiguous_band: [0.4, 0.6]
  allow_threshold: 0.7
  deny_threshold: 0.3
  answer_threshold: 0.5
  beam: 8

workflows:
  chat:                      # any OpenAI-compatible endpoint
    base_url: null           # JEV_GRAPH_CHAT_URL; what comes before /chat/completions
    model: null              # JEV_GRAPH_CHAT_MODEL
    api_key: env?:JEV_GRAPH_CHAT_KEY
    parameters: {}           # more fields for each request, such as {temperature: 0}
    timeout_seconds: 180     # one attempt
    total_timeout_seconds: 600
    retries: 2               # after a time-out, a 429 or a 5xx
    backoff_seconds: 1
    max_backoff_seconds: 20
    max_concurrency: 8
  generate: null             # the keys of chat that differ for splitting an SOP,
  complete: null             # for completing its nodes,
  run: null                  # and for running. Another base_url does not inherit the key
  max_calls: 64              # of Generate and Run at once, on one replica
  timeout_seconds: 1800      # one call, its pauses aside
  reply_retries: 2           # in a run, after an empty, cut-off or malformed reply
  holds_threshold: 0.5       # below this noul, the jev router finds no route
  guided: false              # in a run, ask for each turn as JSON under a schema: for a small model
  router_model: cross-encoder/nli-MiniLM2-L6-H768   # for the local router: a RoBERTa entailment model's Hugging Face name, or its folder
  repeats: 2                 # how often a node asks again when a reply fits no route
  repeat_text: Sorry, I did not follow that.
  memory_bytes: 4096         # of facts from one memory

# Both services check these. With none, anyone who can connect may do anything.
auth:
  tokens: []                 # such as {name: app, token: "env:APP_TOKEN", graphs: ["*"], access: [read, write]}; with `owner`, only that user's memories; with `tenant`, only that tenant's rows
  jwt: null                  # an OIDC provider: {issuer: URL, audience: NAME, jwks_url: URL, graphs: ["*"]}; see docs/operations.md

graph_service:
  listen: 127.0.0.1:50051
  <<: &server
    admin_listen: null       # HOST:PORT for /healthz, /readyz and /metrics
    tls: {cert_file: null, key_file: null, client_ca_file: null}   # the last turns on mutual TLS
    allow_unauthenticated: false   # needed to listen beyond loopback with neither tokens nor mutual TLS
    max_requests: 1024       # at once
    shutdown_grace_seconds: 20
  max_connection_age_seconds: 60   # how often explorers look for new replicas
  max_text_bytes: 8192       # in a seed lookup
  max_ids: 100000            # in one request
  max_rows: 100000           # in a query's table
  max_query_seconds: 30
  max_query_work: 10000000   # nodes, edges and partial matches, where the store does not run the query
  max_write_items: 10000
  max_write_bytes: 4194304

explorer_service:
  listen: 127.0.0.1:50052
  <<: *server
  graph_service: 127.0.0.1:50051
  graph_tls: &tls {enabled: false, ca_file: null, cert_file: null, key_file: null, server_name: null}
  graph_token: null          # the explorer's own; null passes each caller's token on
  http_listen: null          # HOST:PORT for the live page and server-sent events

# How commands reach the explorer given with --explorer.
client:
  token: env?:JEV_GRAPH_TOKEN
  tls: *tls

# Who gets a client's events, in commands and in a Session.
events:
  subscribers: []            # console, jsonl, trace, metrics, or "package.module:factory"
  jsonl: logs/events.jsonl   # where jsonl records
  queue_size: 1000           # events that may wait for a subscriber of your own; then the oldest is dropped

# The servers' logs, on stderr.
log:
  level: info                # debug, info, warning or error
  format: json               # or console
