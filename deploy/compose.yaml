# Both services on one machine. docs/deploy.md lists the variables.
name: jev-graph

x-environment: &environment
  JEV_GRAPH_CONFIG: /etc/jev-graph/config.yaml
  JEV_GRAPH_TOKEN: ${JEV_GRAPH_TOKEN:?set it to 16 or more random characters}

x-config: &config ./compose.config.yaml:/etc/jev-graph/config.yaml:ro

x-service: &service
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  restart: unless-stopped
  read_only: true
  tmpfs: ["/tmp:mode=1777"]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Above shutdown_grace_seconds.
  stop_grace_period: 30s
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:9090/readyz')"]
    interval: 10s
    timeout: 5s
    # Files are indexed before the service listens.
    start_period: 10m

services:
  graph:
    <<: *service
    command: [serve, graph, --listen, "0.0.0.0:50051", --admin-listen, "127.0.0.1:9090"]
    environment:
      <<: *environment
      JEV_GRAPH_SOURCE: ${JEV_GRAPH_SOURCE:-sample:makers}
      JEV_GRAPH_WRITABLE: ${JEV_GRAPH_WRITABLE:-false}
      JEV_GRAPH_CACHE: /data/cache
      NEO4J_PASSWORD: ${NEO4J_PASSWORD:-}
    volumes: [*config, "data:/data"]
    ports: ["127.0.0.1:50051:50051"]

  explorer:
    <<: *service
    command: [serve, explorer, --listen, "0.0.0.0:50052", --admin-listen, "127.0.0.1:9090", --graph-service, "dns:///graph:50051"]
    environment:
      <<: *environment
      TYPESAFE_API_KEY: ${TYPESAFE_API_KEY:-}
      TYPESAFE_BASE_URL: ${TYPESAFE_BASE_URL:-}
      TYPESAFE_DEFAULT_MODEL: ${TYPESAFE_DEFAULT_MODEL:-}
    volumes: [*config]
    ports: ["127.0.0.1:50052:50052"]
    depends_on: [graph]

  neo4j:
    profiles: [neo4j]
    image: docker.io/library/neo4j:5.26-community
    restart: unless-stopped
    environment:
      # Not marked as required, since compose would then ask for it without the profile too.
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:-}
      NEO4J_dbms_usage__report_enabled: "false"
    volumes: ["neo4j:/data"]
    ports: ["127.0.0.1:7474:7474", "127.0.0.1:7687:7687"]

volumes:
  data:
  neo4j:
