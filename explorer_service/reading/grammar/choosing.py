"""What the grammar's choices are made of."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias, TypeVar

from explorer_service.reading.catalog import Hop, Item, Kind
from explorer_service.reading.grammar import forms
from explorer_service.reading.grammar.forms import Route
from explorer_service.reading.linking.literals import Literal

PER = {f"{function} per": function for function in ("mean", "median", "least", "greatest")}
FIGURES = ("only", "share", *forms.CONTRASTS, *forms.SERIES)
# The shipped weights know these two lists by position.
KEYWORDS = (
    *("end", "here", "linked", "either way", "repeat", "within", "directed", "at", "yes or no", "everything", "or"),
    *("ascending", "descending", "query", "compare", "text", "=", "!=", "between", "links", "as it is"),
    *forms.AGGREGATES,
    *forms.ARITHMETIC,
    *FIGURES,
    *PER,
    *forms.PERIODS,
    *forms.CYCLES,
    *forms.ELAPSED,
    *forms.ORDERINGS,
    *forms.TEXT_TESTS,
    *dict.fromkeys((*forms.WITH_NO_VALUE, *forms.LIFETIME_TESTS)),
    *forms.NODE_BLOCKS,
    *forms.ROW_BLOCKS,
    *forms.PATHS,
    *forms.CONSTANTS,
)
SLOTS = (
    *("first column", "column", "inner column", "subject", "aggregated", "measure", "key", "left", "right"),
    *("route", "types", "most", "part", "unit", "percentile", "test", "block test", "figure test", "baseline test"),
    *("inner test", "alternative", "anchor", "operator", "operand", "upper bound", "compared", "first word"),
    *("last word", "direction", "order", "limit", "within", "group", "start", "finish", "way"),
)

# A number is a word of the question.
Action: TypeAlias = str | int | Item | Hop | Literal


@dataclass
class Scope:
    """Where routes start, and those taken from there. The first item that is chosen sets `start`."""

    start: Kind | None = None
    routes: set[Route] = field(default_factory=lambda: {()})


class Choice(NamedTuple):
    """`options` lists what may be chosen, which takes some work. `about` is the item that the choice concerns.

    In a route, `route` is the part chosen so far.
    """

    slot: str
    options: Callable[[], Sequence[Action]]
    scope: Scope
    about: Item | None = None
    route: Route = ()


T = TypeVar("T")
Choosing: TypeAlias = Generator[Choice, Any, T]
