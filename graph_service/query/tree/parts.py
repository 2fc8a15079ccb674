"""The kinds of part."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeAlias

from jev_graph import Step

# A date is the text "YYYY-MM-DDTHH:MM:SS".
Kind: TypeAlias = Literal["number", "text", "date", "boolean"]
# Which spellings are dates: only those like 2017-08-06, or all, with 6/08/2017 read one way or the other.
DateForms: TypeAlias = Literal["iso", "day_first", "month_first"]
# How values are written. For a number, "iso" is with a decimal point.
Notation: TypeAlias = Literal[
    DateForms,
    "epoch_seconds",
    "epoch_milliseconds",
    "epoch_microseconds",
    "serial_date",
    "decimal_comma",
    "duration",
    "hours_minutes",
]
Scalar: TypeAlias = bool | int | float | str
Operator: TypeAlias = Literal["=", "<", "<=", ">", ">=", "contains", "starts_with", "ends_with"]
Function: TypeAlias = Literal["count", "sum", "mean", "least", "greatest", "percentile", "deviation"]
WindowFunction: TypeAlias = Literal[
    "rank", "dense_rank", "row_number", "previous", "next", "count", "sum", "mean", "least", "greatest"
]
PeriodUnit: TypeAlias = Literal["year", "quarter", "month", "week", "day", "weekday"]


@dataclass(frozen=True)
class Part:
    """Any node of the tree. A query is looked through many times on its way to a store, so it keeps what is below."""

    def fields(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @cached_property
    def children(self) -> tuple["Part", ...]:
        found: list[Part] = []
        for value in self.fields().values():
            if isinstance(value, Part):
                found.append(value)
            elif isinstance(value, tuple) and value and isinstance(value[0], Part):
                found += value
        return tuple(found)

    @cached_property
    def descendants(self) -> tuple["Part", ...]:
        """Parents first."""
        found: list[Part] = []
        for child in self.children:
            found += child, *child.descendants
        return tuple(found)


@dataclass(frozen=True)
class Constant(Part):
    value: Scalar
    kind: Kind


@dataclass(frozen=True)
class Null(Part):
    kind: Kind


@dataclass(frozen=True)
class Element(Part):
    """The id of a variable's node or edge."""

    variable: str


@dataclass(frozen=True)
class Name(Part):
    variable: str


@dataclass(frozen=True)
class Relation(Part):
    """The type of a variable's edge."""

    variable: str


@dataclass(frozen=True)
class End(Part):
    """The id of the node that a variable's edge leaves or enters."""

    variable: str
    side: Literal["src", "dst"]


@dataclass(frozen=True)
class Property(Part):
    """As stored. It is only returned, grouped by, counted or found missing. `nested` if lists or maps were seen.

    Of a source, it is the cell whose number is `key`, and can stand wherever that column's expression could.
    """

    variable: str
    key: str
    nested: bool = False


@dataclass(frozen=True)
class Typed(Part):
    """A property's value if it is of `kind`, and else missing. With `in_text`, text that spells one is read too.

    `spelt` if such text was seen, and is not only allowed for in the values that a sample left out.
    With a `zone`, a date that has an offset of its own is moved to that zone. Otherwise it is as written.
    """

    property: Property
    kind: Kind
    in_text: bool = False
    notation: Notation = "iso"
    spelt: bool = False
    zone: str = ""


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
    part: Literal["year", "quarter", "month", "day", "weekday", "hour", "minute", "second"]
    operand: "Expression"


@dataclass(frozen=True)
class Period(Part):
    """The text that names a date's period."""

    unit: PeriodUnit
    operand: "Expression"


@dataclass(frozen=True)
class Shift(Part):
    """Missing outside the years 1 to 9999."""

    operand: "Expression"
    count: int
    unit: Literal["month", "second"]


@dataclass(frozen=True)
class Call(Part):
    """One of `functions.FUNCTIONS`, or "coalesce". It gives a `kind`."""

    function: str
    arguments: tuple["Expression", ...]
    kind: Kind


@dataclass(frozen=True)
class Case(Part):
    when: "Condition"
    then: "Expression"


@dataclass(frozen=True)
class Cases(Part):
    """There is at least one case, and all the values are of one sort."""

    cases: tuple[Case, ...]
    otherwise: "Expression | None" = None


@dataclass(frozen=True)
class Seconds(Part):
    """From the start of 1970 to a date."""

    operand: "Expression"


@dataclass(frozen=True)
class Aggregate(Part):
    """Leaves out missing values. Of none, a count is 0 and the rest are missing. With no operand, counts matches.

    With `once_per`, it takes each pair of that node or edge and a value once, and is not also `distinct`.
    A sum's `scale` is how many decimals its values have, by which a store can add them exactly.
    """

    function: Function
    operand: "Expression | None" = None
    distinct: bool = False
    where: "Condition | None" = None
    once_per: Element | None = None
    fraction: float = 0
    scale: int = 0


@dataclass(frozen=True)
class Key(Part):
    """What a window is ordered by."""

    value: "Expression"
    descending: bool = False
    missing_first: bool = False


@dataclass(frozen=True)
class Window(Part):
    """`rows` is how far away the previous or the next row is, or how many rows before this one an aggregate takes."""

    function: WindowFunction
    operand: "Expression | None"
    partition: tuple["Expression", ...]
    order: tuple[Key, ...]
    rows: int | None = None
    scale: int = 0


@dataclass(frozen=True)
class ValueOf(Part):
    """The first cell of a sub-query, whose rows all have the same. Missing if it has no row."""

    query: "Select"


Expression: TypeAlias = (
    (Constant | Null | Element | Name | Relation | End | Property | Typed | ValueOf)
    | (Lowered | Arithmetic | DatePart | Period | Shift | Seconds | Call | Cases)
    | (Aggregate | Window)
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
class Like(Part):
    """In the pattern, % is any text and _ any character. A backslash stands only before those two, or itself."""

    operand: Expression
    pattern: str


@dataclass(frozen=True)
class OneOf(Part):
    """There is at least one value, and all are of the operand's kind. For a node they are ids."""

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
    """`condition`, with the property standing for each item of its list in turn, or for its one value.

    With `in_text`, text that spells a list in JSON is one.
    """

    property: Property
    condition: "Condition"
    in_text: bool = False


Condition: TypeAlias = AllOf | AnyOf | Not | Compare | Like | OneOf | Within | Missing | Exists | Labelled | AnyItem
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
    """Walks of `least` to `most` edges.

    As the variable `via`, each node passed on the way satisfies `through`, and each edge `along`.
    """

    least: int
    most: int | None
    via: str
    through: Condition = TRUE
    along: Condition = TRUE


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
class Source(Part):
    """The rows of a query that has no free variables. Only an optional source has a `where`."""

    name: str
    query: "Query"
    optional: bool = False
    where: Condition = TRUE


@dataclass(frozen=True)
class Match(Part):
    """With no nodes, it matches once. Its links and its condition may use the variables of the matches around it."""

    nodes: tuple[Variable, ...] = ()
    links: tuple[Link, ...] = ()
    where: Condition = TRUE
    sources: tuple[Source, ...] = ()


@dataclass(frozen=True)
class Order(Part):
    column: int
    descending: bool = False
    missing_first: bool = False


@dataclass(frozen=True)
class Select(Part):
    """A row for each match, or if `keys` is not None, for each group of them. With no keys, there is one group.

    The `columns` and `having` of groups use the match's variables only inside keys and aggregates. Windows
    stand in `columns` and `qualify`. Unless it `cuts_ties`, a `limit` or an `offset` comes with an `order`.
    """

    match: Match
    columns: tuple[Expression, ...]
    keys: tuple[Expression, ...] | None = None
    having: Condition = TRUE
    distinct: bool = False
    order: tuple[Order, ...] = ()
    limit: int | None = None
    offset: int = 0
    cuts_ties: bool = False
    qualify: Condition = TRUE


@dataclass(frozen=True)
class Combination(Part):
    """Rows of the first `width` columns of each query. They are distinct, except in a "union_all"."""

    operator: Literal["union", "union_all", "intersection", "difference"]
    queries: tuple["Query", ...]
    width: int


@dataclass(frozen=True)
class Paths(Part):
    """The edges of the shortest paths: each one's src, type, dst, distance from the start and id. Or their `length`.

    As the variable `via`, a path's first and last node satisfy `ends`, the others `through`, and its edges `along`.
    """

    starts: tuple[str, ...]
    goals: tuple[str, ...]
    steps: tuple[Step, ...]
    most: int | None
    length: bool
    via: str
    ends: Condition = TRUE
    through: Condition = TRUE
    along: Condition = TRUE


Query: TypeAlias = Select | Combination | Paths
