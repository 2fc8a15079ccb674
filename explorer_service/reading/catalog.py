"""A graph's schema as the reader sees it: kinds of node, their fields, and the hops between them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from jev_graph import Step, Value
from jev_graph._shared import wire
from jev_graph.v1 import graph_pb2 as pb

FieldType: TypeAlias = Literal["text", "number", "date", "boolean"]

_TYPES: dict[int, FieldType] = {
    pb.PROPERTY_TYPE_NUMBER: "number",
    pb.PROPERTY_TYPE_DATE: "date",
    pb.PROPERTY_TYPE_BOOLEAN: "boolean",
}
_TRUTHS = (("true", "false"), ("1", "0"), ("y", "n"), ("yes", "no"), ("t", "f"))
_NEARLY_UNIQUE = 0.9


@dataclass(frozen=True, eq=False)
class Kind:
    """The nodes of a label. With no label, any node. `examples` are names."""

    name: str
    count: int = 0
    gloss: str = ""
    examples: tuple[str, ...] = ()
    passages: bool = False


@dataclass(frozen=True, eq=False)
class Edges:
    """The edges of a relation type that has properties."""

    name: str
    count: int = 0
    gloss: str = ""


Holder: TypeAlias = Kind | Edges


@dataclass(frozen=True, eq=False)
class Field:
    """A property. `examples` are its commonest values."""

    holder: Holder
    name: str
    type: FieldType = "text"
    gloss: str = ""
    examples: tuple[Value, ...] = ()
    distinct: int = 0
    present: float = 1.0
    least: Value = None
    greatest: Value = None

    @property
    def unique(self) -> bool:
        return self.distinct >= _NEARLY_UNIQUE * self.holder.count * self.present

    @property
    def enumerated(self) -> bool:
        """Whether `examples` are all the values."""
        return 0 < self.distinct <= len(self.examples)

    @cached_property
    def truths(self) -> tuple[Value, Value] | None:
        """How a field of yes and no spells them."""
        if self.type == "boolean":
            return True, False
        spelt = {str(example).lower(): example for example in self.examples}
        for yes, no in _TRUTHS if self.enumerated else ():
            if spelt.keys() <= {yes, no}:
                return spelt.get(yes, yes), spelt.get(no, no)
        return None


class Hop(NamedTuple):
    """A step along a relation type, from one kind to another. With `many`, a node may have several."""

    name: str
    backward: bool
    start: Kind
    end: Kind
    many: bool = True
    gloss: str = ""
    examples: tuple[str, ...] = ()
    either_way: bool = False
    repeats: bool = False

    @property
    def step(self) -> Step:
        return Step(self.name, "in" if self.backward else "out")

    @property
    def plain(self) -> "Hop":
        return self._replace(either_way=False, repeats=False) if self.either_way or self.repeats else self

    def undoes(self, other: "Hop") -> bool:
        opposed = self.backward != other.backward or self.either_way or other.either_way
        return self.name == other.name and self.end is other.start and opposed


Item: TypeAlias = Kind | Edges | Field | Hop


def holder_of(item: Holder | Field) -> Holder:
    return item.holder if isinstance(item, Field) else item


class Catalog:
    """Compared by identity, so that it can key a cache of what was derived from it."""

    def __init__(self, pages: Sequence[pb.GetSchemaResponse]) -> None:
        self.pages = pages
        labels = [label for page in pages for label in page.labels]
        relations = [relation for page in pages for relation in page.relations]
        ends = [end for relation in relations for end in (relation.src, relation.dst)]
        joined = {label for r in relations for join in r.joins for label in (join.src_label, join.dst_label)}
        if "" in joined or pages[0].unlabelled.properties:
            labels.append(pages[0].unlabelled)
        by_label = defaultdict(list)
        for end in (end for end in ends if len(end.labels) == 1):
            by_label[end.labels[0]].append(end)
        self.kinds: dict[str, Kind] = {}
        self.edges: dict[str, Edges] = {}
        self.fields: dict[Holder, dict[str, Field]] = {}
        for label in labels:
            seen = by_label[label.label] or [pb.EndSchema()]
            kind = Kind(label.label, label.node_count, label.gloss, tuple(seen[0].examples), seen[0].passages)
            self.kinds[kind.name], self.fields[kind] = kind, _fields(kind, label.properties)
        self.hops: list[Hop] = []
        for relation in relations:
            if relation.properties:
                edges = self.edges[relation.type] = Edges(relation.type, relation.edge_count, relation.gloss)
                self.fields[edges] = _fields(edges, relation.properties)
            self.hops += self._hops(relation)
        self._by_ends = {(hop.name, hop.backward, hop.start, hop.end): hop for hop in self.hops}

    def _hops(self, relation: pb.RelationSchema) -> Iterable[Hop]:
        for join in relation.joins:
            src, dst = self.kinds.get(join.src_label), self.kinds.get(join.dst_label)
            if src and dst:
                name, gloss = relation.type, relation.gloss
                yield Hop(name, False, src, dst, relation.many_out, gloss, tuple(relation.dst.examples))
                yield Hop(name, True, dst, src, relation.many_in, gloss, tuple(relation.src.examples))

    @cached_property
    def items(self) -> list[Item]:
        fields = [field for fields in self.fields.values() for field in fields.values()]
        return [*self.kinds.values(), *self.edges.values(), *fields, *self.hops]

    @property
    def bare(self) -> bool:
        """Whether no node has a label."""
        return not any(self.kinds)

    def hop(self, name: str, backward: bool, start: Kind, end: Kind) -> Hop | None:
        return self._by_ends.get((name, backward, start, end))

    def reverse(self, hop: Hop) -> Hop:
        """A hop that goes either way is its own reverse."""
        if hop.either_way:
            return hop
        return self._by_ends[hop.name, not hop.backward, hop.end, hop.start]._replace(repeats=hop.repeats)


def _fields(holder: Holder, properties: Iterable[pb.PropertySchema]) -> dict[str, Field]:
    return {
        each.key: Field(
            holder,
            each.key,
            _TYPES.get(each.type, "text"),
            each.gloss,
            tuple(map(wire.read_value, each.examples)),
            each.distinct_values,
            each.present,
            wire.read_value(each.least),
            wire.read_value(each.greatest),
        )
        for each in properties
        if each.key
    }
