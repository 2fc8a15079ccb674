"""What definitions are compiled to: parts of a Query, whose variables are renamed wherever they are used."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple, TypeVar

from google.protobuf.message import Message

from graph_service.query.profile import Holders, Profile
from graph_service.query.tree import Kind
from graph_service.stores.table_keys import LinkKeys
from jev_graph.v1 import query_pb2 as pb

M = TypeVar("M", bound=Message)

ROW = "row"

_VARIABLES = {
    "Expression": ("variable", "name", "relation", "src", "dst"),
    "Property": ("of",),
    "Variable": ("name",),
    "Source": ("name",),
    "MatchStep": ("start", "end", "edge"),
    "Aggregate": ("once_per",),
    "Labelled": ("variable",),
}


class Owner(NamedTuple):
    """A label, or a relation type."""

    name: str
    is_edge: bool = False

    @classmethod
    def of_table(cls, table: str, profile: Profile) -> "Owner":
        if isinstance(keys := profile.keys.tables.get(table), LinkKeys):
            return cls(keys.type, True)
        return cls(table, table not in profile.labels)

    def holders(self, profile: Profile) -> Holders | None:
        return profile.relations.get(self.name) if self.is_edge else profile.labels.get(self.name)


class Hop(NamedTuple):
    """It leads to at most one node: along an edge of `type`, or from an edge to one of its ends."""

    start: Owner
    type: str
    way: Literal["out", "in", "src", "dst"]
    end: Owner


@dataclass(frozen=True)
class Formula:
    """`value` is about the node or edge `variable`, and what `paths` lead to from there, by variable.

    `owners` has those of all its variables, `kinds` the type of each property that it reads, and `needs` every label
    and relation type that it names. A filter has the `test` whose truth `value` is.
    """

    value: pb.Expression
    kind: Kind
    variable: str
    owners: Mapping[str, Owner]
    kinds: Mapping[tuple[str, str], Kind]
    needs: frozenset[Owner]
    test: pb.Condition | None = None
    paths: Mapping[str, tuple[Hop, ...]] = field(default_factory=dict)

    @property
    def owner(self) -> Owner:
        return self.owners[self.variable]

    @cached_property
    def coarser(self) -> list[tuple[Hop, ...]]:
        """Of a metric that aggregates its own rows, the paths to the other rows that it aggregates."""
        grains = {each.once_per for each in parts(self.value, within_queries=False) if isinstance(each, pb.Aggregate)}
        return [path for name, path in self.paths.items() if name in grains and self.variable in grains]

    def is_open_to(self, profile: Profile) -> bool:
        return all(each.holders(profile) for each in self.needs)


@dataclass(frozen=True)
class Words:
    gloss: str = ""
    synonyms: tuple[str, ...] = ()
    unit: str = ""
    meanings: Mapping[str, str] = field(default_factory=dict)
    main_date: bool = False


class Metric(NamedTuple):
    formula: Formula
    table: str
    sql: str
    words: Words


@dataclass
class Glossary:
    """The models, compiled. `words` are by property, or by "" for the owner itself.

    A field in `aliases` only renames a stored property, so the schema lists that one. `datasets` has the table of each
    that is named otherwise.
    """

    words: dict[tuple[Owner, str], Words] = field(default_factory=dict)
    fields: dict[tuple[Owner, str], Formula] = field(default_factory=dict)
    aliases: set[tuple[Owner, str]] = field(default_factory=set)
    datasets: dict[str, str] = field(default_factory=dict)
    always: list[Formula] = field(default_factory=list)
    metrics: dict[str, Metric] = field(default_factory=dict)
    fiscal_year_start: int = 0
    notes: list[str] = field(default_factory=list)


def children(message: Message) -> list[Message]:
    inner = (value for described, value in message.ListFields() if described.message_type)
    return [each for value in inner for each in ([value] if isinstance(value, Message) else value)]


def parts(message: Message, within_queries: bool = True) -> Iterator[Message]:
    """Itself first, then all that is inside it."""
    yield message
    for child in children(message):
        if within_queries or not isinstance(child, pb.Query | pb.SubMatch):
            yield from parts(child, within_queries)


def _variable_fields(part: Message) -> list[str]:
    return [name for name in _VARIABLES.get(part.DESCRIPTOR.name, ()) if getattr(part, name)]


def variables_in(message: Message) -> set[str]:
    return {getattr(part, name) for part in parts(message) for name in _variable_fields(part)}


def copied(message: M) -> M:
    copy = type(message)()
    copy.CopyFrom(message)
    return copy


def renamed(message: M, rename: Callable[[str], str]) -> M:
    for part in parts(copy := copied(message)):
        for name in _variable_fields(part):
            setattr(part, name, rename(getattr(part, name)))
    return copy


def rows_of(owner: Owner, value: pb.Expression) -> pb.Query:
    """A query for one value, in which each of the owner's nodes or edges is ROW."""
    query = pb.Query(columns=[pb.Column(value=value)])
    if owner.is_edge:
        query.match.nodes.extend(pb.Variable(name=name) for name in ("src", "dst"))
        query.match.steps.add(start="src", end="dst", types=[owner.name], edge=ROW)
    else:
        query.match.nodes.add(name=ROW, labels=[owner.name])
    return query


def negated(test: pb.Condition) -> pb.Condition:
    return pb.Condition(none_of=pb.Conditions(conditions=[test]))


def present(variable: str) -> pb.Condition:
    return negated(pb.Condition(missing=pb.Expression(variable=variable)))


def require(holder: pb.Query | pb.SubMatch | pb.MatchStep | pb.Aggregate | pb.Metric, test: pb.Condition) -> None:
    if holder.where.HasField("all_of"):
        holder.where.all_of.conditions.append(test)
    elif holder.HasField("where"):
        holder.where.CopyFrom(pb.Condition(all_of=pb.Conditions(conditions=[holder.where, test])))
    else:
        holder.where.CopyFrom(test)


def only_if(test: pb.Condition, value: pb.Expression) -> pb.Expression:
    return pb.Expression(cases=pb.Cases(cases=[pb.Case(when=test, then=value)]))


def truth_of(test: pb.Condition) -> pb.Expression:
    """Missing where the test is unknown."""
    value = only_if(test, pb.Expression(boolean=True))
    value.cases.cases.add(when=negated(test), then=pb.Expression(boolean=False))
    return value
