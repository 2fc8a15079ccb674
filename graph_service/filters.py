"""A caller's filter, as the service applies it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

from graph_service.stores import GraphStore, NodeFilter, Scope, ScopedStore, Search
from jev_graph import FailedPreconditionError, InvalidArgumentError, Node
from jev_graph._wire import is_step, read_step
from jev_graph.v1 import model_pb2
from service_runtime.limits import check_limit

_MOST_SCOPES, _MOST_STEPS = 32, 4


def node_filter(message: model_pb2.Filter, store: GraphStore) -> NodeFilter:
    check_limit("scopes", len(message.scopes), _MOST_SCOPES)
    if message.scopes and not hasattr(store, "passing"):
        raise FailedPreconditionError("SCOPES_UNSUPPORTED", "this graph's store cannot apply scopes")
    return NodeFilter(tuple(message.labels), tuple(message.exclude_labels), tuple(map(_scope, message.scopes)))


def _scope(message: model_pb2.Scope) -> Scope:
    check_limit("scope steps", len(message.steps), _MOST_STEPS)
    if not message.labels or not all(map(is_step, message.steps)) or (message.steps and not message.node_id):
        problem = "a scope needs labels, and its steps each need a type and a direction, and a node_id to lead to"
        raise InvalidArgumentError("INVALID_REQUEST", problem)
    return Scope(tuple(message.labels), tuple(map(read_step, message.steps)), message.node_id)


def relation_filter(message: model_pb2.Filter) -> Callable[[str], bool]:
    wanted, excluded = set(message.relations), set(message.exclude_relations)
    return lambda relation: (not wanted or relation in wanted) and relation not in excluded


def for_seeds(message: model_pb2.Filter, store: GraphStore) -> tuple[GraphStore, NodeFilter]:
    """The store without the nodes that may not be seeds, and the filter that says which."""
    allowed = replace(node_filter(message, store), labels=())
    return cast(GraphStore, _Filtered(store, allowed)) if allowed else store, allowed


class _Filtered:
    """Stands in for a store, so that no seed resolver has to know of scopes."""

    def __init__(self, store: GraphStore, allowed: NodeFilter) -> None:
        self._store = store
        self._allowed = allowed

    def __getattr__(self, name: str) -> Any:
        return getattr(self._store, name)

    async def _passing(self, nodes: Sequence[Node]) -> list[Node]:
        if not (nodes and self._allowed.scopes):
            return [*filter(self._allowed.passes, nodes)]
        ids = set(await cast(ScopedStore, self._store).passing([node.id for node in nodes], self._allowed))
        return [node for node in nodes if node.id in ids]

    async def get_nodes(self, ids: Sequence[str]) -> Mapping[str, Node]:
        return {node.id: node for node in await self._passing([*(await self._store.get_nodes(ids)).values()])}

    async def find_named(self, names: Sequence[str]) -> Sequence[Node]:
        return await self._passing(await self._store.find_named(names))

    async def search(self, search: Search) -> Sequence[Node] | None:
        found = await self._store.search(replace(search, allowed=self._allowed))
        return found and await self._passing(found)
