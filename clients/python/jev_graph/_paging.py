"""The reads that come in pages, apart from how each page is sent for."""

import time
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime
from typing import Any

from jev_graph._errors import InvalidArgumentError
from jev_graph._model import Node
from jev_graph._request import FilterOptions, build_filter, set_field
from jev_graph._shared.wire import read_node
from jev_graph.query._reading import AnyQuery, query_message
from jev_graph.v1 import explorer_pb2, graph_pb2

# Longer than a server allows by default, so that the server's own error arrives.
_DEFAULT_SECONDS = 310.0
# gRPC takes a deadline that is too far off for one that has passed.
_MOST_SECONDS = 86_400.0


class Pages:
    """One read. Its time limit is for all the pages together."""

    def __init__(self, request: Any, timeout_seconds: float | None) -> None:
        seconds = _DEFAULT_SECONDS if timeout_seconds is None else timeout_seconds
        if not seconds > 0:
            raise InvalidArgumentError("INVALID_REQUEST", "timeout_seconds must be more than 0")
        self._request = request
        self._deadline = time.monotonic() + min(seconds, _MOST_SECONDS)
        self.received: list[Any] = []

    def requests(self) -> Iterator[tuple[Any, float]]:
        """Each request, with the seconds left. Add its reply to `received` before taking the next."""
        while True:
            yield self._request, self._deadline - time.monotonic()
            if not (token := getattr(self.received[-1], "next_page_token", "")):
                return
            self._request.page_token = token


def table_pages(
    query: AnyQuery | str,
    graph: str,
    now: datetime | str | None,
    fields: Mapping[str, Any],
    seconds: float | None,
    options: FilterOptions,
) -> Pages:
    if isinstance(query, str) and not query.strip():
        raise InvalidArgumentError("INVALID_SQL", "the SQL is empty")
    asked = {"sql": query} if isinstance(query, str) else {"query": query_message(query)}
    request = graph_pb2.EvaluateRequest(filter=build_filter(options))
    for name, value in {
        **asked,
        **fields,
        "graph": graph,
        "now": now.isoformat() if isinstance(now, date) else now,
    }.items():
        set_field(request, name, value)
    return Pages(request, seconds)


def schema_pages(graph: str, seconds: float | None, options: FilterOptions) -> Pages:
    request = graph_pb2.GetSchemaRequest(filter=build_filter(options))
    set_field(request, "graph", graph)
    return Pages(request, seconds)


def lookup_pages(name: str, graph: str, limit: int, seconds: float | None, options: FilterOptions) -> Pages:
    request = graph_pb2.LookupSeedsRequest(filter=build_filter(options))
    for field, value in {"text": name, "graph": graph, "limit": limit, "survey_seeds": limit}.items():
        set_field(request, field, value)
    return Pages(request, seconds)


def found_nodes(found: graph_pb2.LookupSeedsResponse) -> list[Node]:
    """A reply that would be large has only the nodes' names."""
    nodes = {node.id: read_node(node) for node in found.nodes}
    named = {seed.node_id: seed.name for seed in found.seeds}
    return [nodes.get(node_id) or Node(node_id, (), name) for node_id, name in named.items()]


def example_pages(graph: str, seconds: float | None, options: FilterOptions) -> Pages:
    request = explorer_pb2.SuggestQuestionsRequest(filter=build_filter(options))
    set_field(request, "graph", graph)
    return Pages(request, seconds)


def merged_schema(pages: Sequence[graph_pb2.GetSchemaResponse]) -> graph_pb2.GetSchemaResponse:
    schema = graph_pb2.GetSchemaResponse()
    for page in pages:
        schema.MergeFrom(page)
    schema.ClearField("next_page_token")
    return schema
