"""The workflow service's Prometheus metrics."""

from prometheus_client import Counter

from service_runtime.serving.metrics import REGISTRY

RUNS = Counter("jev_graph_workflow_runs", "Finished calls of Run.", ["stop_reason"], registry=REGISTRY)
STEPS = Counter("jev_graph_workflow_steps", "Steps, by what chose their target.", ["rule"], registry=REGISTRY)
CHAT_REQUESTS = Counter("jev_graph_chat_requests", "Requests to a chat model.", ["use"], registry=REGISTRY)
CHAT_TOKENS = Counter("jev_graph_chat_tokens", "Tokens that a chat model reported.", ["use", "kind"], registry=REGISTRY)
