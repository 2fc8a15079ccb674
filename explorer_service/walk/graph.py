"""What the loop needs from a graph."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol

from explorer_service.reading.catalog import Catalog
from explorer_service.reading.linking.literals import Mentions
from jev_graph import Edge, Node, Seed, Step
from jev_graph.v1.graph_pb2 import EvaluateResponse
from jev_graph.v1.query_pb2 import Query


@dataclass(frozen=True)
class End:
    """One end of a relation type, from a sample of its edges."""

    labels: tuple[str, ...] = ()
    examples: tuple[str, ...] = ()
    property_keys: tuple[str, ...] = ()
    passages: bool = False


@dataclass(frozen=True)
class Relation:
    count: int = 0
    gloss: str = ""
    src: End = field(default_factory=End)
    dst: End = field(default_factory=End)
    property_keys: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Schema:
    """Compared by identity, so that it can key a cache of what was derived from it."""

    labels: frozenset[str] = frozenset()
    relations: Mapping[str, Relation] = field(default_factory=dict)

    def relation(self, name: str) -> Relation:
        """An empty description for a type written since the schema was read."""
        return self.relations.get(name) or Relation()

    def end(self, step: Step) -> End:
        """The end that the step reaches."""
        relation = self.relation(step.type)
        return relation.dst if step.direction == "out" else relation.src

    def has_passages(self) -> bool:
        return any(relation.src.passages or relation.dst.passages for relation in self.relations.values())

    def are_passages(self, labels: Sequence[str]) -> bool:
        ends = (end for relation in self.relations.values() for end in (relation.src, relation.dst))
        return bool(labels) and any(end.passages and not {*labels}.isdisjoint(end.labels[:1]) for end in ends)

    @cached_property
    def without_examples(self) -> "Schema":
        """For a run that may not see every node."""
        relations = {
            name: replace(r, src=replace(r.src, examples=()), dst=replace(r.dst, examples=()))
            for name, r in self.relations.items()
        }
        return Schema(self.labels, relations)


@dataclass(frozen=True, slots=True)
class Group:
    """The edges of one step at a branch's nodes. Samples have no aliases or properties."""

    step: Step
    edge_count: int
    node_count: int
    samples: tuple[Node, ...] = ()


@dataclass(frozen=True)
class Start:
    """The nodes that a question may name, best first, and the graph that they are in, which may be `defined`."""

    seeds: Sequence[Seed]
    schema: Schema
    revision: str = ""
    suggestions: Sequence[str] = ()
    warnings: Sequence[str] = ()
    mentions: Mentions = field(default_factory=Mentions)
    defined: bool = False


@dataclass(frozen=True)
class Fetch:
    """At most `limit` edges of one step from some nodes, and if `among` is given, only to those neighbours."""

    node_ids: Sequence[str]
    step: Step
    limit: int
    among: Sequence[str] = ()


@dataclass
class Fetched:
    edges: list[Edge] = field(default_factory=list)
    truncated: bool = False


class Graph(Protocol):
    """One graph, under one caller's filter."""

    async def start(self, question: str | None, limit: int, ahead: int = 0, reading: bool = False) -> Start:
        """With no question, only the schema. `ahead` hints how many seeds will be fetched and surveyed next.

        Only for `reading` does it give `mentions`.
        """

    async def catalog(self, start: Start) -> Catalog: ...

    async def table(self, query: Query, max_rows: int, proofs: int = 0) -> EvaluateResponse:
        """All its pages, as one."""

    async def nodes(self, ids: Sequence[str]) -> Mapping[str, Node]: ...

    async def survey(self, sets: Sequence[Sequence[str]], samples: int) -> Sequence[Sequence[Group]]: ...

    async def neighbors(
        self, fetches: Sequence[Fetch], ahead: bool = False
    ) -> tuple[Sequence[Fetched], Mapping[str, Node]]:
        """`ahead` hints that what each fetch reaches will be surveyed next, without samples."""
