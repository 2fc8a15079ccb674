"""The parts of a Query as protobuf JSON, and what the SQL reader knows of a value."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from jev_graph import InvalidArgumentError

Json: TypeAlias = dict[str, Any]
# An interval is a number of days. The empty kind is that of NULL, and of a column that nothing is known of.
SqlKind: TypeAlias = Literal["", "number", "text", "date", "boolean", "node", "interval"]

AGGREGATES = "count", "sum", "mean", "least", "greatest", "median", "percentile", "deviation", "metric"
_LARGEST_EXACT_DOUBLE = 2**53


def unsupported(construct: str) -> InvalidArgumentError:
    return InvalidArgumentError("UNSUPPORTED_SQL", f"a query cannot say this exactly: {construct}")


def invalid(problem: str) -> InvalidArgumentError:
    return InvalidArgumentError("INVALID_SQL", problem)


@dataclass(frozen=True)
class Value:
    json: Json
    kind: SqlKind = ""
    # Whether SQL takes it for a whole number, which some dialects divide without a fraction. None if that is not known.
    whole: bool | None = False
    # Whether a date may have a time of day.
    timed: bool = False
    # The unit of the Period that it is.
    unit: str = ""
    # Whether it is a column whose numbers or dates are saved as text.
    spelt: bool = False
    nullable: bool = True
    # The number that its text spells, such as the month for "03".
    number: Json | None = None
    # The condition that it is the truth of.
    test: Json | None = None
    # The date that it counts up to from a fixed moment, and how many it counts in a day.
    counts: "tuple[Value, int] | None" = None
    # Whether it is a column that a query would read as a date, and SQL reads as the number that is stored.
    epoch: bool = False

    @property
    def constant(self) -> Any:
        """None, unless it is one."""
        return next((self.json[kind] for kind in ("text", "number", "integer", "boolean") if kind in self.json), None)


NULL = Value({"cases": {}})


def number(value: int | float) -> Json:
    is_long = isinstance(value, int) and _LARGEST_EXACT_DOUBLE < abs(value) < 2**63
    return {"integer" if is_long else "number": value}


def whole(json: Json) -> Value:
    return Value(json, "number", whole=True)


def text(value: str) -> Value:
    return Value({"text": value}, "text", nullable=False)


def call(function: str, *arguments: Json) -> Json:
    return {"call": {"function": function, "arguments": list(arguments)}}


def sides(kind: str, left: Json, right: Json) -> Json:
    return {kind: {"left": left, "right": right}}


def cases(pairs: Iterable[tuple[Json, Json]], otherwise: Json | None = None) -> Json:
    listed = [{"when": when} | ({} if then == NULL.json else {"then": then}) for when, then in pairs]
    return {"cases": {"cases": listed} | ({} if otherwise in (None, NULL.json) else {"otherwise": otherwise})}


def joined(kind: str, tests: Sequence[Json]) -> Json:
    flat = [part for test in tests for part in (test[kind]["conditions"] if kind in test else [test])]
    return flat[0] if len(flat) == 1 else {kind: {"conditions": flat}}


def all_of(tests: Sequence[Json]) -> Json:
    return joined("all_of", tests)


def negated(test: Json) -> Json:
    inner: list[Json] = test.get("none_of", {}).get("conditions", [])
    return inner[0] if len(inner) == 1 else {"none_of": {"conditions": [test]}}


def truth(is_true: bool) -> Json:
    return sides("equal", number(1), number(int(is_true)))


def inner_parts(part: Json) -> Iterator[Json]:
    for value in part.values():
        yield from (each for each in (value if isinstance(value, list) else [value]) if isinstance(each, dict))


def own_parts(parts: Iterable[Json]) -> Iterator[Json]:
    """Each, and all that is inside it but outside its sub-queries."""
    for part in parts:
        if "match" not in part and "queries" not in part:
            yield part
            yield from own_parts(inner_parts(part))


def is_aggregate(part: Json) -> bool:
    return len(part) == 1 and any(isinstance(part.get(name), dict) for name in AGGREGATES)


def has_windows(parts: Iterable[Json]) -> bool:
    return any("window" in part for part in own_parts(parts))


def replaced(part: Any, old: Json, new: Json) -> Any:
    if isinstance(part, list):
        return [replaced(each, old, new) for each in part]
    if isinstance(part, dict):
        return new if part == old else {key: replaced(value, old, new) for key, value in part.items()}
    return part


def merged(values: Sequence[Value], json: Json) -> Value:
    """A value that is one of several."""
    stated = [value for value in values if value.json != NULL.json] or [NULL]
    kinds = {value.kind for value in stated if value.constant is None} or {value.kind for value in stated}
    units, wholes = {value.unit for value in stated}, {value.whole for value in stated}
    is_whole = False if False in wholes else None if None in wholes else True
    kind = kinds.pop() if len(kinds) == 1 else ""
    return Value(json, kind, is_whole, any(value.timed for value in stated), units.pop() if len(units) == 1 else "")
