"""What filters and scopes mean. A store supplies only the words of its own language, as a `Logic`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol, TypeAlias, TypeVar

from jev_graph import Node, Step

T = TypeVar("T")
Steps: TypeAlias = tuple[Step, ...]


@dataclass(frozen=True)
class Scope:
    """Covers the nodes with one of `labels`, and admits those from which `steps` lead to `node_id`, if set."""

    labels: tuple[str, ...]
    steps: tuple[Step, ...] = ()
    node_id: str = ""


@dataclass(frozen=True)
class TenantScope(Scope):
    """One of those that make up a tenant's part of a graph. A node must be covered by one, whatever else covers it.

    Any of `or_steps` may lead to the node instead, and none of `exclusive` may lead to another node with `label`.
    `relations` leave its labels, and are known even to a tenant that has no such edge.
    """

    or_steps: tuple[Steps, ...] = ()
    exclusive: tuple[Steps, ...] = ()
    label: str = ""
    relations: tuple[str, ...] = ()


class Logic(Protocol[T]):
    """Tests of one node, in some language."""

    def labelled(self, labels: Sequence[str]) -> T:
        """The node has one of the labels."""

    def linked(self, steps: Sequence[Step], node_id: str, others: str = "") -> T:
        """The steps lead from the node to that one. With no steps, it is that one.

        With `others`, there are steps, and they lead to a node with that label that is not that one.
        """

    def negated(self, test: T) -> T: ...

    def any_of(self, tests: Sequence[T]) -> T: ...

    def all_of(self, tests: Sequence[T]) -> T: ...


class Keywords:
    """The connectives of a `Logic` in text, as both SQL and Cypher spell them."""

    def negated(self, test: str) -> str:
        return f"NOT {test}"

    def any_of(self, tests: Sequence[str]) -> str:
        return f"({' OR '.join(tests)})"

    def all_of(self, tests: Sequence[str]) -> str:
        return " AND ".join(tests) or "true"


@dataclass(frozen=True)
class NodeFilter:
    """Passes a node with one of `labels` (if any are given) and none of `exclude_labels`.

    Only a ScopedStore is given `scopes`. Some scope must then cover the node, and all that cover it admit it.
    """

    labels: tuple[str, ...] = ()
    exclude_labels: tuple[str, ...] = ()
    scopes: tuple[Scope, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.labels or self.exclude_labels or self.scopes)

    def passes(self, node: Node) -> bool:
        """By its labels alone: scopes take a store."""
        return not self or expressed(NodeFilter(self.labels, self.exclude_labels), _Labels(node.labels))


def expressed(allowed: NodeFilter, logic: Logic[T]) -> T:
    """The test that a node passes the filter."""
    tests = []
    if allowed.labels:
        tests.append(logic.labelled(allowed.labels))
    if allowed.exclude_labels:
        tests.append(logic.negated(logic.labelled(allowed.exclude_labels)))
    for scope in allowed.scopes:
        if scope.node_id:
            uncovered = logic.negated(logic.labelled(scope.labels))
            tests.append(logic.any_of([uncovered, _admitted(scope, logic)]))
    for of_tenant in dict.fromkeys(isinstance(scope, TenantScope) for scope in allowed.scopes):
        covering = (scope for scope in allowed.scopes if isinstance(scope, TenantScope) == of_tenant)
        tests.append(logic.labelled([label for scope in covering for label in scope.labels]))
    return logic.all_of(tests)


def _admitted(scope: Scope, logic: Logic[T]) -> T:
    if not (isinstance(scope, TenantScope) and (scope.or_steps or scope.exclusive)):
        return logic.linked(scope.steps, scope.node_id)
    leading = logic.any_of([logic.linked(steps, scope.node_id) for steps in (scope.steps, *scope.or_steps)])
    straying = (logic.linked(steps, scope.node_id, scope.label) for steps in scope.exclusive)
    return logic.all_of([leading, *map(logic.negated, straying)])


@dataclass(frozen=True)
class _Labels:
    held: Sequence[str]

    def labelled(self, labels: Sequence[str]) -> bool:
        return any(label in labels for label in self.held)

    def linked(self, steps: Sequence[Step], node_id: str, others: str = "") -> bool:
        return False

    def negated(self, test: bool) -> bool:
        return not test

    def any_of(self, tests: Sequence[bool]) -> bool:
        return any(tests)

    def all_of(self, tests: Sequence[bool]) -> bool:
        return all(tests)


@dataclass(frozen=True)
class Filter:
    """All that one caller asks to leave out. `nodes` is for those that a step reaches."""

    nodes: NodeFilter = field(default_factory=NodeFilter)
    relations: frozenset[str] = frozenset()
    exclude_relations: frozenset[str] = frozenset()

    def __bool__(self) -> bool:
        return bool(self.nodes or self.relations or self.exclude_relations)

    @property
    def starts(self) -> NodeFilter:
        """For a seed or any other node to start from, which need not have one of the labels."""
        return NodeFilter((), self.nodes.exclude_labels, self.nodes.scopes)

    def follows(self, relation: str) -> bool:
        return (not self.relations or relation in self.relations) and relation not in self.exclude_relations
