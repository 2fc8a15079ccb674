"""Checks a request's filter, and makes it a value."""

from graph_service.catalog import Graph
from graph_service.stores.filtering import Filter, NodeFilter, Scope
from jev_graph import FailedPreconditionError, InvalidArgumentError
from jev_graph._shared.wire import is_step, read_step
from jev_graph.v1 import model_pb2
from service_runtime.serving.limits import check_limit

_MOST_SCOPES, _MOST_STEPS = 32, 4


async def read_filter(message: model_pb2.Filter, graph: Graph) -> Filter:
    """Within what the current caller may see. Every read of a graph starts here."""
    check_limit("scopes", len(message.scopes), _MOST_SCOPES)
    if message.scopes and not hasattr(graph.store, "passing"):
        raise FailedPreconditionError("SCOPES_UNSUPPORTED", "this graph's store cannot apply scopes")
    nodes = NodeFilter(tuple(message.labels), tuple(message.exclude_labels), tuple(map(_scope, message.scopes)))
    wanted = Filter(nodes, frozenset(message.relations), frozenset(message.exclude_relations))
    return await graph.tenancy.confined(wanted, message.tenant if message.HasField("tenant") else None)


def _scope(message: model_pb2.Scope) -> Scope:
    check_limit("scope steps", len(message.steps), _MOST_STEPS)
    if not message.labels or not all(map(is_step, message.steps)) or (message.steps and not message.node_id):
        problem = "a scope needs labels, and its steps each need a type and a direction, and a node_id to lead to"
        raise InvalidArgumentError("INVALID_REQUEST", problem)
    return Scope(tuple(message.labels), tuple(map(read_step, message.steps)), message.node_id)
