"""Refuses a query that is too large or too deep, before anything else reads it."""

from collections import Counter

from google.protobuf.message import Message

from jev_graph.v1 import query_pb2 as pb
from service_runtime.serving.limits import check_limit

_MOST = {"query variables": 32, "query parts": 2_000, "query values": 10_000}
_MOST_DEPTH, _MOST_SUB_QUERIES, _MOST_BYTES = 40, 4, 1 << 20


def check_size(query: pb.Query) -> None:
    check_limit("query bytes", query.ByteSize(), _MOST_BYTES)
    counts: Counter[str] = Counter()

    def visit(message: Message, depth: int, nesting: int) -> None:
        check_limit("query depth", depth, _MOST_DEPTH)
        check_limit("levels of sub-queries", nesting, _MOST_SUB_QUERIES)
        counts["query parts"] += 1
        if isinstance(message, pb.Variable):
            counts["query variables"] += 1
            counts["query values"] += len(message.ids)
        elif isinstance(message, pb.Source):
            counts["query variables"] += 1
        elif isinstance(message, pb.ShortestPaths):
            counts["query values"] += len(message.start_ids) + len(message.end_ids)
        elif isinstance(message, pb.Among):
            counts["query values"] += len(message.values)
            counts["query parts"] -= len(message.values)
        for name, most in _MOST.items():
            check_limit(name, counts[name], most)
        for field, value in message.ListFields():
            if field.message_type:
                for inner in [value] if isinstance(value, Message) else value:
                    # A source runs once, and not for each row around it.
                    is_nested = isinstance(inner, pb.Query | pb.SubMatch) and not isinstance(message, pb.Source)
                    visit(inner, depth + 1, nesting + is_nested)

    visit(query, 1, 0)
