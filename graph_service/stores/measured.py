"""Times and traces each call to a store."""

import inspect
import time
from typing import Any

from prometheus_client import Histogram

from service_runtime.serving.metrics import REGISTRY, SECONDS
from service_runtime.tracing import span

_STORE_SECONDS = Histogram(
    "jev_graph_store_seconds", "Time in a call to a store.", ["graph", "call"], buckets=SECONDS, registry=REGISTRY
)


class MeasuredStore:
    """Stands in for a store, whatever methods it has."""

    def __init__(self, store: object, graph: str) -> None:
        self._store = store
        self._graph = graph

    def __getattr__(self, name: str) -> Any:
        method = getattr(self._store, name)
        if not inspect.iscoroutinefunction(method):
            return method
        seconds = _STORE_SECONDS.labels(self._graph, name)

        async def measured(*arguments: Any, **named: Any) -> Any:
            began = time.monotonic()
            try:
                with span(f"store.{name}"):
                    return await method(*arguments, **named)
            finally:
                seconds.observe(time.monotonic() - began)

        setattr(self, name, measured)
        return measured
