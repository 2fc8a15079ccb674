"""Words for the values that are worked out from others: periods, functions, cases and windows."""

from collections.abc import Callable
from typing import Protocol

from jev_graph.query._nouns import listed, ordinal, quoted
from jev_graph.v1 import query_pb2 as pb

DATE_PARTS = ("year", "quarter", "month", "day", "weekday", "hour", "minute", "second")
# By the function's name and its number of arguments.
_CALLS = {
    ("abs", 1): "the absolute value of {}",
    ("floor", 1): "{} rounded down",
    ("ceiling", 1): "{} rounded up",
    ("truncate", 1): "the whole part of {}",
    ("round", 1): "{} rounded",
    ("round", 2): "{} rounded to {} decimals",
    ("sqrt", 1): "the square root of {}",
    ("power", 2): "{} to the power of {}",
    ("remainder", 2): "the remainder of {} divided by {}",
    ("lower", 1): "{} in lower case",
    ("upper", 1): "{} in upper case",
    ("trim", 1): "{} without spaces around it",
    ("length", 1): "the length of {}",
    ("number", 1): "{} as a number",
    ("position", 2): "the place in {} of {}",
    ("replace", 3): "{} with {} replaced by {}",
    ("substring", 2): "{} from character {} on",
    ("substring", 3): "{} from character {} for {} characters",
}
_JOINED = {"coalesce": " or else ", "concat": " followed by "}
MEASURES = {"sum": "total", "mean": "average", "least": "lowest", "greatest": "highest", "count": "count"}
_RANKS = {"rank": "rank", "dense_rank": "rank without gaps", "row_number": "position"}
_NEAR_NOW = {-1: "last {}", 0: "this {}", 1: "next {}"}
_DAYS = {"last day": "yesterday", "this day": "today", "next day": "tomorrow"}


class Speaker(Protocol):
    def operand(self, value: pb.Expression) -> str: ...

    def sentence(self, condition: pb.Condition, negated: bool = False, closed: bool = False) -> str: ...

    def order(self, key: pb.Order) -> str: ...


def _unit(number: pb.TimeUnit.ValueType) -> str:
    known = number and number in pb.TimeUnit.values()
    return pb.TimeUnit.Name(number).removeprefix("TIME_UNIT_").lower() if known else "period"


def _several(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def part_of_date(value: pb.Expression) -> tuple[str, pb.Expression] | None:
    """Which part or period of a date it is, and that date."""
    kind = str(value.WhichOneof("kind"))
    if kind == "period":
        return "first day" if is_first_day(value) else _unit(value.period.unit), value.period.of
    return (kind, getattr(value, kind)) if kind in DATE_PARTS else None


def near_now(value: pb.Expression) -> str:
    """Such as "last month", or empty if it is no such period."""
    of, unit = value.period.of, _unit(value.period.unit)
    if of.period.unit == pb.TIME_UNIT_DAY:
        of = of.period.of
    is_shifted = of.shift.of.HasField("now") and of.shift.unit == value.period.unit and of.shift.count in _NEAR_NOW
    if unit == "weekday" or not (of.HasField("now") or is_shifted):
        return ""
    return _DAYS.get(words := _NEAR_NOW[of.shift.count].format(unit), words)


def is_first_day(value: pb.Expression) -> bool:
    """The day of a longer period is its first."""
    longer = pb.TIME_UNIT_YEAR, pb.TIME_UNIT_QUARTER, pb.TIME_UNIT_MONTH, pb.TIME_UNIT_WEEK
    return value.period.unit == pb.TIME_UNIT_DAY and value.period.of.period.unit in longer


def measure(kind: str, aggregate: pb.Aggregate) -> str:
    if kind != "percentile":
        return MEASURES.get(kind, "median" if kind == "median" else "standard deviation of the")
    percent = round(aggregate.fraction * 100, 6)
    return f"{ordinal(int(percent)) if percent >= 1 and percent.is_integer() else f'{percent:g}th'} percentile"


def _shift(shift: pb.Shift, speaker: Speaker) -> str:
    if not shift.count:
        return speaker.operand(shift.of)
    length = _several(abs(shift.count), _unit(shift.unit))
    return f"{length} {'before' if shift.count < 0 else 'after'} {speaker.operand(shift.of)}"


def _call(call: pb.Call, speaker: Speaker) -> str:
    arguments = [*map(speaker.operand, call.arguments)]
    if call.function in _JOINED and arguments:
        return _JOINED[call.function].join(arguments)
    if form := _CALLS.get((call.function, len(arguments))):
        return form.format(*arguments)
    return f"the function {quoted(call.function)} of {listed(arguments) or 'nothing'}"


def _cases(cases: pb.Cases, speaker: Speaker) -> str:
    def value(holder: pb.Case | pb.Cases, field: str) -> str:
        return speaker.operand(getattr(holder, field)) if holder.HasField(field) else "nothing"  # type: ignore[arg-type]

    said = [f"{value(case, 'then')} if {speaker.sentence(case.when, closed=True)}" for case in cases.cases]
    return f"({', or else '.join([*said, value(cases, 'otherwise')])})"


def _window(window: pb.Window, speaker: Speaker) -> str:
    known = window.function in pb.WindowFunction.values()
    function = pb.WindowFunction.Name(window.function).removeprefix("WINDOW_FUNCTION_").lower() if known else "window"
    of = f" of {speaker.operand(window.of)}" if window.HasField("of") else ""
    notes = [f"by {', then by '.join(map(speaker.order, window.order_by))}"] if window.order_by else []
    if window.partition_by:
        notes.append(f"among rows that share {listed([*map(speaker.operand, window.partition_by)])}")
    if window.HasField("preceding"):
        notes.append(f"over each row and up to {_several(window.preceding, 'row')} before it")
    if window.HasField("distance"):
        notes.append(f"{_several(window.distance, 'row')} away")
    if function in MEASURES:
        name = f"{'running' if window.order_by else 'overall'} {MEASURES[function]}"
    else:
        name = _RANKS.get(function, f"{function} value")
    return f"the {name}{of}" + (f" ({'; '.join(notes)})" if notes else "")


COMPUTED: dict[str, Callable[..., str]] = {
    "now": lambda now, speaker: "now",
    "shift": _shift,
    "call": _call,
    "cases": _cases,
    "window": _window,
}
