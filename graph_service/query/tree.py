"""A checked query: small frozen values that the reference evaluator runs and that stores compile.

Checking settles all that could differ between stores. Every variable has a name of its own, such as "v1". Both sides
of a comparison are of one kind. Grouping is explicit, and whatever orders the rows is a column.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias, TypeVar

from jev_graph import Step

# A date is the text "YYYY-MM-DDTHH:MM:SS".
Kind: TypeAlias = Literal["number", "text", "date", "boolean"]
# Which spellings are dates: only those like 2017-08-06, or all, with 6/08/2017 read one way or the other.
DateForms: TypeAlias = Literal["iso", "day_first", "month_first"]
Scalar: TypeAlias = bool | int | float | str
Operator: TypeAlias = Literal["=", "<", "<=", ">", ">=", "contains", "starts_with", "ends_with"]
Function: TypeAlias = Literal["count", "sum", "mean", "least", "greatest"]


@dataclass(frozen=True)
class Part:
    """Any node of the tree."""


@dataclass(frozen=True)
class Constant(Part):
    value: Scalar
    kind: Kind


@dataclass(frozen=True)
class Element(Part):
    """The id of a variable's node or edge."""

    variable: str


@dataclass(frozen=True)
class Name(Part):
    variable: str


@dataclass(frozen=True)
class Property(Part):
    """As stored. It is only returned, grouped by, counted or found missing. `nested` if lists or maps were seen."""

    variable: str
    key: str
    nested: bool = False


@dataclass(frozen=True)
class Typed(Part):
    """A property's value if it is of `kind`, and else missing. With `in_text`, text that spells one is read too.

    `spelt` if such text was seen, and is not only allowed for in the values that a sample left out.
    """

    property: Property
    kind: Kind
    in_text: bool = False
    dates: DateForms = "iso"
    spelt: bool = False


@dataclass(frozen=True)
class Lowered(Part):
    operand: "Expression"


@dataclass(frozen=True)
class Arithmetic(Part):
    """Division keeps the fraction, and is missing if by 0."""

    operator: Literal["+", "-", "*", "/"]
    left: "Expression"
    right: "Expression"


@dataclass(frozen=True)
class DatePart(Part):
    part: Literal["year", "month", "day", "hour"]
    operand: "Expression"


@dataclass(frozen=True)
class Seconds(Part):
    """From the start of 1970 to a date."""

    operand: "Expression"


@dataclass(frozen=True)
class Aggregate(Part):
    """Leaves out missing values. Of none, a count is 0 and the rest are missing. With no operand, counts matches."""

    function: Function
    operand: "Expression | None" = None
    distinct: bool = False


@dataclass(frozen=True)
class ValueOf(Part):
    """The first cell of a sub-query, whose rows all have the same. Missing if it has no row."""

    query: "Select"


Expression: TypeAlias = (
    Constant | Element | Name | Property | Typed | Lowered | Arithmetic | DatePart | Seconds | Aggregate | ValueOf
)


@dataclass(frozen=True)
class AllOf(Part):
    conditions: tuple["Condition", ...] = ()


@dataclass(frozen=True)
class AnyOf(Part):
    conditions: tuple["Condition", ...]


@dataclass(frozen=True)
class Not(Part):
    condition: "Condition"


@dataclass(frozen=True)
class Compare(Part):
    """Unknown if either side is missing. Elements and booleans are only tested for equality."""

    operator: Operator
    left: Expression
    right: Expression


@dataclass(frozen=True)
class OneOf(Part):
    """There is at least one value, and all are of the operand's kind. For an Element they are node ids."""

    operand: Expression
    values: tuple[Scalar, ...]


@dataclass(frozen=True)
class Within(Part):
    """SQL's IN, over the first column of a sub-query."""

    operand: Expression
    query: "Query"


@dataclass(frozen=True)
class Missing(Part):
    operand: Expression


@dataclass(frozen=True)
class Exists(Part):
    """If `hidden`, it belongs to a scope, and its nodes are in no proof."""

    match: "Match"
    hidden: bool = False


@dataclass(frozen=True)
class Labelled(Part):
    """False, not unknown, for a missing node."""

    variable: str
    labels: tuple[str, ...]


@dataclass(frozen=True)
class AnyItem(Part):
    """`condition`, with the property standing for each item of its list in turn, or for its one value."""

    property: Property
    condition: "Condition"


Condition: TypeAlias = AllOf | AnyOf | Not | Compare | OneOf | Within | Missing | Exists | Labelled | AnyItem
TRUE = AllOf()


@dataclass(frozen=True)
class Variable(Part):
    """A node with one of `labels` and one of `ids`, where there are any. About `size` nodes are such."""

    name: str
    labels: tuple[str, ...] = ()
    ids: tuple[str, ...] = ()
    size: int = 1


@dataclass(frozen=True)
class Repeat(Part):
    """Walks of `least` to `most` edges. Each node passed on the way, as the variable `via`, satisfies `through`."""

    least: int
    most: int | None
    via: str
    through: Condition = TRUE


@dataclass(frozen=True)
class Link(Part):
    """An edge that one of `steps` follows from `start` to `end`. They are each of the types one way, or both ways.

    Only an optional link has a `where`. It brings in `end`, and is SQL's LEFT JOIN.
    """

    start: str
    end: str
    edge: str
    steps: tuple[Step, ...]
    optional: bool = False
    where: Condition = TRUE
    repeat: Repeat | None = None
    # How many such edges the graph has, if that is known.
    size: int = 0


@dataclass(frozen=True)
class Match(Part):
    """With no nodes, it matches once. Its links and its condition may use the variables of the matches around it."""

    nodes: tuple[Variable, ...] = ()
    links: tuple[Link, ...] = ()
    where: Condition = TRUE


@dataclass(frozen=True)
class Order(Part):
    """Missing values come last."""

    column: int
    descending: bool = False


@dataclass(frozen=True)
class Select(Part):
    """A row for each match, or if `keys` is not None, for each group of them. With no keys, there is one group.

    The `columns` and `having` of groups use the match's variables only inside keys and aggregates. A `limit` comes
    with an `order`, and keeps ties.
    """

    match: Match
    columns: tuple[Expression, ...]
    keys: tuple[Expression, ...] | None = None
    having: Condition = TRUE
    distinct: bool = False
    order: tuple[Order, ...] = ()
    limit: int | None = None


@dataclass(frozen=True)
class Combination(Part):
    """Distinct rows, of the first `width` columns of each query."""

    operator: Literal["union", "intersection", "difference"]
    queries: tuple["Query", ...]
    width: int


Query: TypeAlias = Select | Combination
P = TypeVar("P", bound=Part)


def all_of(conditions: Iterable[Condition]) -> Condition:
    flat = tuple(part for condition in conditions for part in conjuncts(condition))
    return flat[0] if len(flat) == 1 else AllOf(flat)


def conjuncts(condition: Condition) -> tuple[Condition, ...]:
    return condition.conditions if isinstance(condition, AllOf) else (condition,)


def joined(outer: Match, inner: Match) -> Match:
    """The matches of `inner` within each of `outer`. What `inner` steps from can then no longer be missing."""
    needed = {end for link in inner.links if not link.optional for end in (link.start, link.end)}
    links, tests = [], [outer.where, inner.where]
    for link in reversed(outer.links):
        if link.optional and link.end in needed:
            needed.add(link.start)
            tests.append(link.where)
            link = replace(link, optional=False, where=TRUE)
        links.append(link)
    return Match(outer.nodes + inner.nodes, (*reversed(links), *inner.links), all_of(tests))


def children(part: Part) -> Iterator[Part]:
    for value in vars(part).values():
        if isinstance(value, Part):
            yield value
        elif isinstance(value, tuple) and value and isinstance(value[0], Part):
            yield from value


def walk(part: Part, into_queries: bool = True) -> Iterator[Part]:
    """The part and all under it, parents first."""
    yield part
    for child in children(part):
        if into_queries or not isinstance(child, Match | Select | Combination):
            yield from walk(child, into_queries)


def rewritten(part: P, change: Callable[[Part], Part]) -> P:
    """With `change` applied to every part, children first."""
    fields: dict[str, Any] = {}
    for name, value in vars(part).items():
        if isinstance(value, Part):
            fields[name] = rewritten(value, change)
        elif isinstance(value, tuple) and value and isinstance(value[0], Part):
            fields[name] = tuple(rewritten(item, change) for item in value)
    return change(replace(part, **fields))  # type: ignore[return-value]


def declared(match: Match) -> set[str]:
    return {*(node.name for node in match.nodes), *(link.edge for link in match.links)}


def free_variables(part: Part) -> frozenset[str]:
    """Those that it uses and does not declare."""
    used: set[str] = set()
    own: set[str] = set()
    for inner in walk(part):
        if isinstance(inner, Element | Name | Property | Labelled):
            used.add(inner.variable)
        elif isinstance(inner, Link):
            used.update((inner.start, inner.end))
        elif isinstance(inner, Match):
            own |= declared(inner)
        elif isinstance(inner, Repeat):
            own.add(inner.via)
    return frozenset(used - own)


def aggregates(parts: Iterable[Part]) -> list[Aggregate]:
    """Once each, and without those of sub-queries."""
    found = (inner for part in parts for inner in walk(part, into_queries=False) if isinstance(inner, Aggregate))
    return list(dict.fromkeys(found))
