"""Finds the periods of a question that give the bounds which a query puts on a date."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from explorer_service.reading.grammar.compiling.parts import Json
from explorer_service.reading.linking.literals import Literal
from service_runtime.language.calendar import Period, period_of, shifted
from service_runtime.language.periods import Calendar, find_periods
from training.data.lifting.shapes import number_in, only

# A label may start "the last 30 days" a day or two from where the product does.
_SLACK = timedelta(days=2, hours=1)


class Bounds(NamedTuple):
    first: datetime | None = None
    after: datetime | None = None


def period_in(value: Json, now: datetime) -> Period | None:
    """The time that a constant stands for."""
    kind, part = only(value)
    if kind == "now":
        return period_of(now, "day")
    if kind in ("shift", "period") and (inner := period_in(part["of"], now)):
        unit = part["unit"].removeprefix("TIME_UNIT_").lower()
        with suppress(KeyError, ValueError):
            return period_of(shifted(inner.first, part.get("count", 0), unit), "day" if kind == "shift" else unit)
    if kind in ("year", "month") and (inner := period_in(part, now)):
        return period_of(inner.first, kind)
    if kind == "subtract" and "year" in part["left"] and (inner := period_in(part["left"], now)):
        return inner.moved(-int(number_in(part["right"]) or 0), "year")
    if kind not in ("text", "number"):
        return None
    found = find_periods(str(int(part)) if kind == "number" else part, Calendar(now))
    return found[0].period if found else None


def is_today(value: Json, now: datetime) -> bool:
    period = period_in(value, now) if "year" not in value else None
    return period is not None and period.first.date() == now.date() and period.unit in ("day", "")


def narrowed(bounds: Bounds, operator: str, period: Period) -> Bounds:
    first = {"=": period.first, ">=": period.first, ">": period.after}.get(operator)
    after = {"=": period.after, "<=": period.after, "<": period.first}.get(operator)
    return Bounds(
        max(filter(None, (bounds.first, first)), default=None), min(filter(None, (bounds.after, after)), default=None)
    )


def _ways(literals: Sequence[Literal], now: datetime) -> Iterator[tuple[str, tuple[Literal | str, ...], Bounds]]:
    said: list[tuple[Literal | str, Period]] = [(each, each.period) for each in literals if each.period]
    said.append(("now", period_of(now, "day")))
    for operand, period in said:
        point = period_of(period.moment, "day") if period.moment else period
        yield from (
            (how, (operand,), narrowed(Bounds(), how, period if how == "=" else point))
            for how in ("=", "<", ">", ">=", "<=")
        )
    for low, first in said:
        yield from (
            ("between", (low, high), Bounds(first.first, last.after)) for high, last in said if first.first < last.first
        )


def said_as(
    bounds: Bounds, literals: Sequence[Literal], now: datetime
) -> tuple[str, tuple[Literal | str, ...], bool] | None:
    """The operator and operands that come nearest, and whether they are exact."""

    def gap(ours: datetime | None, theirs: datetime | None, is_end: bool) -> timedelta:
        if ours and theirs and abs(ours - theirs) <= _SLACK:
            return abs(ours - theirs)
        # What has not happened yet is in no table.
        both_ahead = is_end and all(each is None or each >= now - _SLACK for each in (ours, theirs))
        has_begun = bounds.first is not None and bounds.first < now - _SLACK
        return timedelta() if ours is theirs else _SLACK if both_ahead and has_begun else timedelta.max / 4

    ways = [
        (gap(own.first, bounds.first, False) + gap(own.after, bounds.after, True), how, said)
        for how, said, own in _ways(literals, now)
    ]
    distance, how, said = min(
        ways, key=lambda way: (way[0], any(isinstance(e, Literal) and e.inherited for e in way[2]))
    )
    return (how, said, not distance) if distance <= 2 * _SLACK else None
