"""Finds the time that a question asks about: "last week", "in May", "before 2024", "昨天"."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

from service_runtime.text import words

_MONTHS = "january february march april may june july august september october november december".split()
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
_COUNTS = {"a": 1, "few": 3} | {
    word: n for n, word in enumerate("one two three four five six seven eight nine ten".split(), 1)
}
_DAYS = {"day": 1, "week": 7, "month": 31, "year": 366}
_NAMED = {
    "today": ("day", 0),
    "yesterday": ("day", 1),
    "last night": ("day", 1),
    "今天": ("day", 0),
    "昨天": ("day", 1),
    "前天": ("day", 2),
    "这周": ("week", 0),
    "本周": ("week", 0),
    "上周": ("week", 1),
    "上个星期": ("week", 1),
    "这个月": ("month", 0),
    "上个月": ("month", 1),
    "今年": ("year", 0),
    "去年": ("year", 1),
    **{
        f"{which} {unit}": (unit, back)
        for back, which in enumerate(("this", "last"))
        for unit in ("week", "month", "year")
    },
}
_MONTH, _UNIT, _COUNT = (
    f"(?P<month>{'|'.join(_MONTHS)})",
    f"(?P<unit>{'|'.join(_DAYS)})s?",
    rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)})",
)
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<year>(?:19|20)\d\d)"
_AFTER = r"(?:(?<=in )|(?<=of )|(?<=last )|(?<=since )|(?<=after )|(?<=before )|(?<=during ))"
_SIDE = re.compile(r"\b(before|after|since|until|by|as of) $")

Span = tuple[datetime, datetime]


@dataclass(frozen=True)
class Period:
    """From `start` to `end`, in seconds. `rest` is the question without it, and `naming` the words of a date."""

    start: float
    end: float
    rest: str
    naming: tuple[str, ...]


def _unit(now: datetime, unit: str, back: int) -> Span:
    """The calendar day, week, month or year that lies so many back. A week starts on Monday."""
    day = now.replace(hour=0, minute=0, second=0, microsecond=0)
    if unit in ("day", "week"):
        start = day - timedelta(back * _DAYS[unit] + (unit == "week") * day.weekday())
        return start, start + timedelta(_DAYS[unit])
    months = 12 if unit == "year" else 1
    first = ((day.year * 12 + day.month - 1) // months - back) * months
    start, end = (day.replace(year=each // 12, month=each % 12 + 1, day=1) for each in (first, first + months))
    return start, end


def _date(now: datetime, found: re.Match[str]) -> Span:
    """Without its year, the latest that has begun."""
    parts = found.groupdict()
    month = str(parts.get("month") or "1").lower()
    start = _unit(now, "day", 0)[0].replace(
        year=int(parts.get("year") or now.year),
        month=int(month) if month.isdigit() else _MONTHS.index(month) + 1,
        day=int(parts.get("day") or 1),
    )
    if start > now and not parts.get("year"):
        start = start.replace(year=now.year - 1)
    return _unit(start, "day" if parts.get("day") else "month" if parts.get("month") else "year", 0)


def _count(found: re.Match[str]) -> int:
    said = (found["count"] or "1").lower()
    return _COUNTS.get(said) or int(said)


def _recent(now: datetime, found: re.Match[str]) -> Span:
    return now - timedelta(_count(found) * _DAYS[found["unit"].lower()]), _unit(now, "day", 0)[1]


def _named(now: datetime, found: re.Match[str]) -> Span:
    unit, back = _NAMED[found[0].lower()]
    start, end = _unit(now, unit, back)
    # To some, "last week" is the past seven days.
    return start, _unit(now, "day", 0)[0] if (unit, back) == ("week", 1) else end


def _weekday(now: datetime, found: re.Match[str]) -> Span:
    return _unit(now, "day", (now.weekday() - _WEEKDAYS.index(found[1].lower()) - 1) % len(_WEEKDAYS) + 1)


_FORMS: list[tuple[str, Callable[[datetime, re.Match[str]], Span]]] = [
    (rf"{_YEAR}[-年](?P<month>\d\d?)(?:[-月](?P<day>\d\d?)[日号]?|月)?", _date),
    (r"(?P<month>\d\d?)月(?:(?P<day>\d\d?)[日号])?", _date),
    (rf"{_DAY} (?:of )?{_MONTH}(?:,? {_YEAR})?", _date),
    (rf"{_MONTH} {_DAY}(?:,? {_YEAR})?", _date),
    (rf"{_MONTH},? (?:of )?{_YEAR}", _date),
    (_AFTER + _MONTH, _date),
    (_AFTER + _YEAR, _date),
    (rf"{_YEAR}年", _date),
    (rf"(?:the last|past|last(?= \w+ \w+s\b)) (?:{_COUNT} )?{_UNIT}", _recent),
    (rf"{_COUNT} {_UNIT} ago", lambda now, found: _unit(now, found["unit"].lower(), _count(found))),
    (rf"last ({'|'.join(_WEEKDAYS)})", _weekday),
    ("|".join(_NAMED), _named),
]


def find_period(question: str, now: datetime) -> Period | None:
    for pattern, span in _FORMS:
        # What is no date, such as the 31st of April, is only words.
        with suppress(ValueError, OverflowError):
            if found := re.search(rf"(?<![a-z\d])(?:{pattern})(?![a-z\d])", question, re.IGNORECASE | re.ASCII):
                start, end = (each.timestamp() for each in span(now, found))
                side = _SIDE.search(before := question[: found.start()].lower())
                always = float("inf")
                sides = {"": (start, end), "before": (-always, start), "after": (end, always), "since": (start, always)}
                bounds = sides.get(side[1] if side else "", (-always, end))
                rest = question[: side.start() if side else len(before)] + question[found.end() :]
                return Period(*bounds, rest, tuple(words(found[0])) if span is _date else ())
    return None
