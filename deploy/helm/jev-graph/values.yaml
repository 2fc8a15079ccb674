image:
  repository: ""             # required: where you pushed the image built from deploy/Dockerfile
  tag: ""                    # the chart's appVersion if empty
  pullPolicy: IfNotPresent
  pullSecrets: []            # names of Secrets

# These three go to both services. Each service has the same three, which win over these.
config: {}                   # any keys of config.example.yaml; a secret is written as env:VAR
secrets: {}                  # VAR: value, kept in a Secret and given as environment variables
existingSecrets: []          # names of your own Secrets, whose keys become environment variables

# Ossie models and verified questions, mounted in the graph service's pods. A change restarts nothing.
definitions:
  files: {}                  # NAME.yaml: its text. They are added to config.store.definitions
  existingConfigMap: ""      # or your own ConfigMap, whose keys you list there as /etc/jev-graph/definitions/KEY

# Lets a service run with no config.auth.tokens, no config.auth.jwt and no mutual TLS.
allowUnauthenticated: false

graph:
  config: {}                 # needs store or graphs
  secrets: {}                # such as NEO4J_PASSWORD
  existingSecrets: []
  tls:
    existingSecret: ""       # holds tls.crt, tls.key and ca.crt
    cert: ""                 # or give the three as PEM text
    key: ""
    ca: ""
    mutual: false            # every caller needs a certificate from that authority
  minReplicas: 2
  maxReplicas: 4             # there is no autoscaler if the two are equal
  targetCPUPercent: 70       # of the CPU request
  startupSeconds: 600        # to index or load before listening
  resources:
    requests: {cpu: 500m, memory: 512Mi}
  # As in a pod's spec.
  env: []
  volumes: []
  volumeMounts: []
  nodeSelector: {}
  tolerations: []
  podAnnotations: {}

# The same keys as graph.
explorer:
  config: {}
  secrets: {}                # such as TYPESAFE_API_KEY
  existingSecrets: []
  tls:
    existingSecret: ""
    cert: ""
    key: ""
    ca: ""                   # needed only with mutual
    mutual: false
  minReplicas: 2
  maxReplicas: 8
  targetCPUPercent: 70
  startupSeconds: 120
  resources:
    requests: {cpu: 500m, memory: 512Mi}
  env: []
  volumes: []
  volumeMounts: []
  nodeSelector: {}
  tolerations: []
  podAnnotations: {}

# Who may reach the graph service's pods. A peer is an entry of a NetworkPolicy's `from`.
networkPolicy:
  enabled: true
  graphPeers: []             # its gRPC port, besides the explorer: writers, for example
  metricsPeers: []           # its admin port
