"""A graph's schema as the reader sees it: kinds of node, their fields and metrics, and the hops between them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from jev_graph import Step, Value
from jev_graph._shared import wire
from jev_graph.v1 import graph_pb2 as pb
from service_runtime.language.text import identifier_words, stem

FieldType: TypeAlias = Literal["text", "number", "date", "boolean"]

_TYPES: dict[int, FieldType] = {
    pb.PROPERTY_TYPE_NUMBER: "number",
    pb.PROPERTY_TYPE_DATE: "date",
    pb.PROPERTY_TYPE_BOOLEAN: "boolean",
}
_MIDNIGHT = re.compile(r"\d{4}-\d\d-\d\d([ T]00:00(:00)?)?Z?")
# A numbering may span this many times as many numbers as it has left.
_MOST_GAPS = 2
_NEARLY_UNIQUE = 0.9
_YEARS = range(1000, 2200)
_OPENING = frozenset("from since start started begin began joined valid effective".split())
_CLOSING = frozenset("to until till through end ended left invalid expired expires expiry".split())


@dataclass(frozen=True, eq=False)
class Kind:
    """The nodes of a label. With no label, any node. `examples` are some of their names, and `names` all."""

    name: str
    count: int = 0
    gloss: str = ""
    synonyms: tuple[str, ...] = ()
    examples: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    passages: bool = False


@dataclass(frozen=True, eq=False)
class Relation:
    """The edges of a type. With no name, any edge."""

    name: str
    count: int = 0
    gloss: str = ""
    synonyms: tuple[str, ...] = ()
    many_to_many: bool = True


Holder: TypeAlias = Kind | Relation


@dataclass(frozen=True, eq=False)
class Field:
    """A property. `values` are all of them if they are few. `truths` are how a flag spells yes and no.

    One that is `guarded`, as a government id is, is read only for a question that names it.
    """

    holder: Holder
    name: str
    type: FieldType = "text"
    gloss: str = ""
    synonyms: tuple[str, ...] = ()
    unit: str = ""
    values: tuple[str, ...] = ()
    meanings: Mapping[str, str] = field(default_factory=dict)
    truths: tuple[Value, Value] | None = None
    distinct: int = 0
    present: float = 1.0
    least: Value = None
    greatest: Value = None
    lists: bool = False
    is_key: bool = False
    is_name: bool = False
    computed: bool = False
    main_date: bool = False
    guarded: bool = False

    @property
    def unique(self) -> bool:
        return self.is_key or self.distinct >= _NEARLY_UNIQUE * self.holder.count * self.present

    @property
    def numbers_its_rows(self) -> bool:
        """As a column `ticket` of `tickets` does if it counts them off, even where it is no key."""
        if not (isinstance(self.least, int) and isinstance(self.greatest, int) and self.unique):
            return False
        own, holders = ([*map(stem, identifier_words(each.name))] for each in (self, self.holder))
        return own == holders and self.greatest - self.least < _MOST_GAPS * self.holder.count

    @property
    def has_times(self) -> bool:
        """Of a date: other than midnight. One whose range is not known may have them."""
        return not all(_MIDNIGHT.fullmatch(str(end)) for end in (self.least, self.greatest))

    @cached_property
    def holds_years(self) -> bool:
        ends = (str(end).removesuffix(".0") for end in (self.least, self.greatest))
        return self.type == "number" and not self.is_key and all(end.isdecimal() and int(end) in _YEARS for end in ends)


@dataclass(frozen=True, eq=False)
class Metric:
    """An aggregate that the definitions name."""

    holder: Kind
    name: str
    gloss: str = ""
    synonyms: tuple[str, ...] = ()
    unit: str = ""


Item: TypeAlias = Kind | Relation | Field | Metric


class Hop(NamedTuple):
    """A step along a relation, from one kind to another. With `many`, a node may have several."""

    relation: Relation
    backward: bool
    start: Kind
    end: Kind
    many: bool = True

    @property
    def step(self) -> Step:
        return Step(self.relation.name, "in" if self.backward else "out")


class Lifetime(NamedTuple):
    """The fields that say from when and until when an edge holds."""

    start: Field | None
    end: Field | None


def holder_of(item: Item) -> Holder:
    return item.holder if isinstance(item, Field | Metric) else item


class Catalog:
    """Compared by identity, so that it can key a cache of what was derived from it.

    A foreign key is no field here: it is its relation.
    """

    def __init__(self, pages: Sequence[pb.GetSchemaResponse]) -> None:
        self.fiscal_start = pages[0].fiscal_year_start or 1
        self.kinds: dict[str, Kind] = {}
        self.relations: dict[str, Relation] = {}
        self.fields: dict[Holder, dict[str, Field]] = {}
        self.hops: list[Hop] = []
        self._guarded = {(each.owner, each.key) for each in pages[0].withheld}
        relations = [relation for page in pages for relation in page.relations]
        self._add_kinds(pages, relations)
        for relation in relations:
            self._add_relation(relation)
        self.anything, self.any_relation = self.kinds.get("") or Kind(""), Relation("")
        self.fields = {self.anything: {}, self.any_relation: {}, **self.fields}
        self.metrics = {
            each.name: Metric(self.kinds[each.label], each.name, each.gloss, tuple(each.synonyms), each.unit)
            for each in pages[0].metrics
            if each.label in self.kinds
        }
        self._by_ends = {hop[:4]: hop for hop in self.hops}
        owners = [(label.label, label.properties) for page in pages for label in page.labels]
        owners += ((relation.type, relation.properties) for relation in relations)
        self._foreign = {(owner, each.key): each.refers for owner, own in owners for each in own if each.refers}
        self.verified = [each for page in pages for each in page.verified]

    def _add_kinds(self, pages: Sequence[pb.GetSchemaResponse], relations: Sequence[pb.RelationSchema]) -> None:
        labels = [label for page in pages for label in page.labels]
        joined = {label for r in relations for join in r.joins for label in (join.src_label, join.dst_label)}
        if "" in joined or pages[0].unlabelled.properties:
            labels.append(pages[0].unlabelled)
        ends = defaultdict(list)
        for end in (end for relation in relations for end in (relation.src, relation.dst) if len(end.labels) == 1):
            ends[end.labels[0]].append(end)
        for label in labels:
            seen = (ends[label.label] or [pb.EndSchema()])[0]
            words = label.gloss, tuple(label.synonyms)
            kind = Kind(label.label, label.node_count, *words, tuple(seen.examples), tuple(label.names), seen.passages)
            self.kinds[kind.name], self.fields[kind] = kind, self._fields(kind, label.properties)

    def _add_relation(self, schema: pb.RelationSchema) -> None:
        relation = Relation(schema.type, schema.edge_count, schema.gloss, (), schema.many_out and schema.many_in)
        self.relations[relation.name], self.fields[relation] = relation, self._fields(relation, schema.properties)
        for join in schema.joins:
            src, dst = self.kinds.get(join.src_label), self.kinds.get(join.dst_label)
            if src and dst:
                # A sample of edges seldom holds two that enter one node.
                many_in = schema.many_in or schema.sampled
                self.hops += Hop(relation, False, src, dst, schema.many_out), Hop(relation, True, dst, src, many_in)

    def _fields(self, holder: Holder, properties: Iterable[pb.PropertySchema]) -> dict[str, Field]:
        own = (each for each in properties if each.key and not each.refers)
        return {each.key: _field(holder, each, (holder.name, each.key) in self._guarded) for each in own}

    @cached_property
    def items(self) -> list[Item]:
        fields = [each for fields in self.fields.values() for each in fields.values()]
        return [*self.kinds.values(), *self.relations.values(), *fields, *self.metrics.values()]

    @cached_property
    def lifetimes(self) -> dict[Relation, Lifetime]:
        found = {relation: _lifetime(self.fields[relation].values()) for relation in self.relations.values()}
        return {relation: lifetime for relation, lifetime in found.items() if any(lifetime)}

    def name_fields(self, kind: Kind) -> list[Field]:
        return [each for each in self.fields[kind].values() if each.is_name]

    def key_field(self, kind: Kind) -> Field | None:
        keys = [each for each in self.fields[kind].values() if each.is_key]
        return keys[0] if len(keys) == 1 else None

    def referred(self, owner: str, key: str) -> Kind | None:
        """What a foreign key leads to, or `anything` if that is not known. None for any other property."""
        if not (relation := self._foreign.get((owner, key))):
            return None
        hops = [hop for hop in self.hops if hop.relation.name == relation]
        ends = {hop.end for hop in hops if relation == owner or (hop.start.name == owner and not hop.backward)}
        if len(ends) > 1:
            # Only its name tells which end of an edge a column is for.
            said = {*map(stem, identifier_words(key))}
            ends = {end for end in ends if said.issuperset(map(stem, identifier_words(end.name)))}
        return ends.pop() if len(ends) == 1 else self.anything

    def hop(self, relation: Relation, backward: bool, start: Kind, end: Kind) -> Hop | None:
        return self._by_ends.get((relation, backward, start, end))

    def reverse(self, hop: Hop) -> Hop:
        return self._by_ends[hop.relation, not hop.backward, hop.end, hop.start]


def _field(holder: Holder, schema: pb.PropertySchema, guarded: bool) -> Field:
    kind = _TYPES.get(schema.type, "text")
    spelt = (wire.read_value(schema.yes), wire.read_value(schema.no)) if schema.HasField("yes") else None
    return Field(
        holder,
        schema.key,
        kind,
        gloss=schema.gloss,
        synonyms=tuple(schema.synonyms),
        unit=schema.unit,
        values=tuple(schema.values),
        meanings=dict(schema.meanings),
        truths=(True, False) if kind == "boolean" else spelt,
        distinct=schema.distinct_values,
        present=schema.present,
        least=wire.read_value(schema.least),
        greatest=wire.read_value(schema.greatest),
        lists=schema.lists,
        is_key=schema.is_key,
        is_name=schema.is_name,
        computed=schema.computed,
        main_date=schema.main_date,
        guarded=guarded,
    )


def _lifetime(fields: Iterable[Field]) -> Lifetime:
    # The end of a record's life, such as `expired_at`, yields to that of the fact, such as `invalid_at`.
    dates = sorted(
        (f for f in fields if f.type == "date" or f.holds_years), key=lambda f: "valid" not in f.name.lower()
    )
    closing = [each for each in dates if _CLOSING.intersection(identifier_words(each.name))]
    opening = [each for each in dates if _OPENING.intersection(identifier_words(each.name)) and each not in closing]
    return Lifetime(next(iter(opening), None), next(iter(closing), None))
