"""This process's Prometheus registry, and what every server counts."""

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector

REGISTRY = CollectorRegistry()
ProcessCollector(registry=REGISTRY)

SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120)

RPCS = Counter("jev_graph_rpcs", "RPCs by outcome: OK, or an error's reason.", ["method", "outcome"], registry=REGISTRY)
RPC_SECONDS = Histogram("jev_graph_rpc_seconds", "Time in an RPC.", ["method"], buckets=SECONDS, registry=REGISTRY)
