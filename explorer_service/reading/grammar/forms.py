"""A form: a question's meaning, said from its subject outward. It is what the reader chooses, a part at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias, TypeVar

from explorer_service.reading.catalog import Field, Hop, Item, Kind, Metric, Relation
from explorer_service.reading.linking.literals import Literal

# "count" is of nodes or edges, and "different" of values.
AGGREGATES = ("count", "different", "sum", "mean", "least", "greatest", "median", "deviation", "percentile")
ARITHMETIC = ("add", "subtract", "multiply", "divide", "percent")
# Figures that set a measure under some tests beside the same under others.
CONTRASTS = ("difference", "growth", "ratio")
# Figures that look along the rows, in order of time.
SERIES = ("running total", "change", "change rate")
PERIODS = ("year", "quarter", "month", "week", "day")
CYCLES = ("weekday", "month of year", "day of month", "hour")
ELAPSED = ("age", "days since", "days until")
ORDERINGS = ("<", "<=", ">", ">=")
TEXT_TESTS = ("contains", "lacks", "starts", "ends")
# Of an edge that says from when and until when it holds.
LIFETIME_TESTS = ("current", "ended", "during", "before", "after")
WITH_NO_VALUE = ("exists", "missing", "true", "false", "current", "ended")
# These ask of a node that it has, or has not, a match of its own.
NODE_BLOCKS = ("also", "without")
# These combine the rows with those that other tests give.
ROW_BLOCKS = ("intersection", "except", "union")
PATHS = ("connection", "distance", "about")
# Operands that are no literals. "average" is that of the term that is tested.
CONSTANTS = ("zero", "one", "now", "average")


class UnsayableError(Exception):
    """No form says this, or no query says this form."""


@dataclass(frozen=True)
class Part:
    """Any node of a form's tree."""

    @cached_property
    def under(self) -> list[object]:
        """All that lies under it, depth first. It is kept, since a form is searched hundreds of times."""
        return [each for member in _members(self) for each in (member, *getattr(member, "under", ()))]

    @cached_property
    def found(self) -> dict[tuple[type, bool], list[Any]]:
        """What each `find` found under it."""
        return {}


@dataclass(frozen=True)
class Move(Part):
    """A hop as a route takes it. That of any relation may be kept to some `types`. `most` limits a repeat."""

    hop: Hop
    either_way: bool = False
    repeats: bool = False
    most: Literal | None = None
    types: tuple[Hop, ...] = ()

    @property
    def many(self) -> bool:
        return self.hop.many or self.either_way or self.repeats

    def undoes(self, other: "Move") -> bool:
        opposed = self.hop.backward != other.hop.backward or self.either_way or other.either_way
        return self.hop.relation is other.hop.relation and self.hop.end is other.hop.start and opposed


Route: TypeAlias = tuple[Move, ...]


@dataclass(frozen=True)
class Ref(Part):
    """What lies at the end of a route. Routes that begin alike share those nodes. `part` is that of a date."""

    item: Item
    route: Route = ()
    part: str = ""


@dataclass(frozen=True)
class Aggregate(Part):
    """The function "metric" is that of a Metric."""

    function: str
    of: "Term"
    percentile: Literal | None = None


@dataclass(frozen=True)
class Arithmetic(Part):
    """The operator "percent" is a hundred times the quotient."""

    operator: str
    left: "Term | Literal | str"
    right: "Term | Literal | str"


@dataclass(frozen=True)
class Figure(Part):
    """A measure: "only" under `tests`, their "share" of the whole, a contrast with a `baseline`, or a series.

    A share with no tests is each row's.
    """

    kind: str
    measure: "Term"
    tests: tuple["Condition", ...] = ()
    baseline: tuple["Condition", ...] = ()


@dataclass(frozen=True)
class Per(Part):
    """An aggregate of the measure's value for each `key`, such as the mean number of lines for each order."""

    function: str
    key: Ref
    measure: "Term"


@dataclass(frozen=True)
class Converted(Part):
    term: "Term"
    unit: Literal


Term: TypeAlias = Ref | Aggregate | Arithmetic | Figure | Per | Converted
Operand: TypeAlias = "Literal | str | Term | Form"


@dataclass(frozen=True)
class Test(Part):
    """With `otherwise`, either this test or the one before it must hold."""

    term: Term
    operator: str
    operands: tuple[Operand, ...] = ()
    otherwise: bool = False


@dataclass(frozen=True)
class Block(Part):
    """Tests apart from those around them. Their routes start at the end of `anchor`."""

    kind: str
    tests: tuple["Condition", ...]
    anchor: Route = ()


Condition: TypeAlias = Test | Block


@dataclass(frozen=True)
class Path(Part):
    """How two nodes are connected, how far apart they are, or the edges of one."""

    kind: str
    ends: tuple[Literal, ...]
    types: tuple[Relation, ...] = ()
    directed: bool = False


@dataclass(frozen=True)
class Form(Part):
    """A `limit` that is an ordinal picks that row alone. With `within`, it holds for each value of that.

    `group` is what an aggregate is taken for, beside the plain columns. The columns of `everything` are its fields.
    """

    subject: Kind
    columns: tuple[Term, ...] = ()
    tests: tuple[Condition, ...] = ()
    order: Term | None = None
    descending: bool = False
    limit: Literal | str | None = None
    within: Ref | None = None
    group: Ref | None = None
    yes_no: bool = False
    everything: bool = False
    path: Path | None = None


P = TypeVar("P", bound=Part)
T = TypeVar("T")


def _members(part: Part) -> Iterator[object]:
    for name in part.__dataclass_fields__:
        if value := getattr(part, name):
            yield from value if type(value) is tuple else (value,)


def _own(part: Part) -> Iterator[object]:
    for member in _members(part):
        if not isinstance(member, Form | Block):
            yield member
            yield from _own(member) if isinstance(member, Part) else ()


def find(part: Part, wanted: type[T], own: bool = False) -> Iterator[T]:
    """The part and all under it that are of that type. With `own`, not those that have another subject."""
    if (found := part.found.get((wanted, own))) is None:
        members = _own(part) if own else part.under
        found = part.found[wanted, own] = [each for each in members if isinstance(each, wanted)]
    return iter([part, *found] if isinstance(part, wanted) else found)


def rewritten(part: P, change: Callable[[Any], Any], own: bool = False) -> P:
    """With `change` applied to every part and literal, children first. With `own`, as in `find`."""

    def changed(value: Any) -> Any:
        if not value:
            return value
        if type(value) is tuple:
            return tuple(map(changed, value))
        if isinstance(value, Part) and not (own and isinstance(value, Form | Block)):
            return rewritten(value, change, own)
        return change(value) if isinstance(value, Part | Literal) else value

    changed_part: P = change(type(part)(*[changed(getattr(part, name)) for name in part.__dataclass_fields__]))
    return changed_part


def is_aggregated(term: object) -> bool:
    if isinstance(term, Arithmetic):
        return is_aggregated(term.left) or is_aggregated(term.right)
    if isinstance(term, Converted | Test):
        return is_aggregated(term.term)
    return isinstance(term, Aggregate | Figure | Per)


def type_of(term: object) -> str:
    """A field's type, or "node", "edge", "period" or one of CYCLES."""
    match term:
        case Ref(part=part) if part:
            return "period" if part in PERIODS else part if part in CYCLES[:2] else "number"
        case Ref(item=Field(type=kind)):
            return kind
        case Ref(item=item):
            return "node" if isinstance(item, Kind) else "edge"
        case Aggregate("least" | "greatest", of) | Figure("only", of):
            return type_of(of)
    return "number"


def unit_of(term: object) -> str:
    match term:
        case Ref(part=part) if part:
            return "year" if part == "age" else "d" if part in ELAPSED else ""
        case Ref(item=Field(unit=unit) | Metric(unit=unit)) | Converted(unit=Literal(unit=unit)):
            return unit
        case Aggregate(function, of) if function not in ("count", "different"):
            return unit_of(of)
        case Arithmetic("percent") | Figure("share" | "growth" | "change rate"):
            return "percent"
        case Arithmetic("subtract", left) if type_of(left) == "date":
            return "d"
        case Arithmetic("divide", left, right):
            return "" if unit_of(right) else unit_of(left)
        case Arithmetic(_, left, right):
            return unit_of(left) or unit_of(right)
        case Figure(kind, measure) if kind != "ratio":
            return unit_of(measure)
        case Per(measure=measure):
            return unit_of(measure)
    return ""


def field_of(term: object) -> Field | None:
    """The field whose values the term takes, if it has one."""
    match term:
        case Ref(item=Field() as held, part=""):
            return held
        case Aggregate("least" | "greatest" | "mean" | "median", of):
            return field_of(of)
    return None


def clauses(conditions: tuple[Condition, ...]) -> list[tuple[Condition, ...]]:
    """Every clause must hold, by any one of its conditions."""
    found: list[tuple[Condition, ...]] = []
    for each in conditions:
        found.append((*found.pop(), each) if isinstance(each, Test) and each.otherwise else (each,))
    return found
