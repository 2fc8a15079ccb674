"""A caller's filter, as the service applies it."""

from collections.abc import Callable

from graph_service.stores import NodeFilter
from jev_graph.v1 import model_pb2


def node_filter(message: model_pb2.Filter) -> NodeFilter:
    return NodeFilter(tuple(message.labels), tuple(message.exclude_labels))


def relation_filter(message: model_pb2.Filter) -> Callable[[str], bool]:
    wanted, excluded = set(message.relations), set(message.exclude_relations)
    return lambda relation: (not wanted or relation in wanted) and relation not in excluded
