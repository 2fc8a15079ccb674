"""The present moment, and what is worked out from a date: its parts, its periods and other dates."""

import calendar
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from graph_service.query.tree import PeriodUnit
from jev_graph import InvalidArgumentError
from service_runtime.language.spelling import quote

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
# Where each starts in a date's text, from 0, and its length.
DATE_PARTS = {"year": (0, 4), "month": (5, 2), "day": (8, 2), "hour": (11, 2), "minute": (14, 2), "second": (17, 2)}
# The periods whose text is the start of their dates', and its length.
PERIOD_LENGTHS = {"year": 4, "month": 7, "day": 10}


def _text(moment: datetime) -> str:
    return moment.replace(tzinfo=None).isoformat(timespec="seconds")


@dataclass(frozen=True)
class Clock:
    """`now` is a date, as the clocks in `zone` show it."""

    now: str = field(default_factory=lambda: _text(datetime.now(UTC)))
    zone: tzinfo = UTC

    @classmethod
    def read(cls, now: str, time_zone: str) -> Self:
        """From a request's fields, which may be empty."""
        try:
            zone = ZoneInfo(time_zone) if time_zone not in ("", "UTC") else UTC
        except (ZoneInfoNotFoundError, ValueError, OSError):
            problem = f"unknown time zone {quote(time_zone)}: give an IANA name, such as Europe/Oslo"
            raise InvalidArgumentError("INVALID_REQUEST", problem) from None
        try:
            moment = datetime.fromisoformat(now) if now else datetime.now(zone)
            return cls(_text(moment.astimezone(zone) if moment.tzinfo else moment), zone)
        except (ValueError, OverflowError):
            problem = f"`now` is {quote(now)}, and not a moment such as 2025-06-15T12:00:00"
            raise InvalidArgumentError("INVALID_REQUEST", problem) from None


def _moment(date: str) -> datetime | None:
    """The 30th of February runs on into March. The calendar has no year 0."""
    try:
        return datetime.fromisoformat(f"{date[:8]}01{date[10:]}") + timedelta(int(date[8:10]) - 1)
    except ValueError:
        return None


def date_part(name: str, date: str) -> int | None:
    if name == "weekday":
        moment = _moment(date)
        return moment.isoweekday() if moment else None
    if name == "quarter":
        return (int(date[5:7]) + 2) // 3
    start, length = DATE_PARTS[name]
    return int(date[start : start + length])


def period(unit: PeriodUnit, date: str) -> str | None:
    if unit in PERIOD_LENGTHS:
        return date[: PERIOD_LENGTHS[unit]]
    if unit == "quarter":
        return f"{date[:4]}-Q{date_part(unit, date)}"
    if (moment := _moment(date)) is None:
        return None
    return WEEKDAYS[moment.weekday()] if unit == "weekday" else _text(moment - timedelta(moment.weekday()))[:10]


def shifted(date: str, count: int, unit: str) -> str | None:
    if (moment := _moment(date)) is None:
        return None
    try:
        if unit == "second":
            return _text(moment + timedelta(seconds=count))
        year, month = divmod(moment.year * 12 + moment.month - 1 + count, 12)
        return _text(moment.replace(year, month + 1, min(moment.day, calendar.monthrange(year, month + 1)[1])))
    except (ValueError, OverflowError):
        return None
