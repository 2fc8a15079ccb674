"""Finds the constants that stand for a question's periods, and moves them to other periods."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from typing import NamedTuple

from explorer_service.answering.verified.constants import EQUALITIES, Constant, Edit, Edits, Range, Scalar, Values
from explorer_service.answering.verified.question import Filling, Question
from jev_graph.v1.query_pb2 import TimeUnit
from service_runtime.language.calendar import Period, period_of

_DATE = re.compile(r"(\d{4})(?:-Q([1-4])|-(\d\d)(?:-(\d\d)([T ]\d\d:\d\d(?::\d\d)?)?)?)?")
_LIKELY_YEARS = range(1900, 2100)
_SECOND = timedelta(seconds=1)
_LOWER, _UPPER = ("at_least", "greater"), ("at_most", "less")
_PARTS = {"quarter": ("quarter",), "month": ("month",), "day": ("month", "day")}
# With one of these beside it, a period is only one end of a stretch of time.
_BOUNDING = frozenset(
    "since after before until till to through than between and onwards 来 前 后 以 之 从 到 至".split()
)


class Dated(NamedTuple):
    """A constant that is a period. `grain` is the unit that another in its place must have, if any."""

    constant: Constant
    period: Period
    grain: str

    @property
    def is_bound(self) -> bool:
        return self.constant.role in (*_LOWER, *_UPPER)

    @property
    def opens(self) -> bool:
        """Whether, as a bound, it cuts time at its period's start."""
        return self.constant.role in ("at_least", "less")

    @property
    def cut(self) -> datetime:
        return self.period.first if self.opens else self.period.after


def dated(constant: Constant) -> Dated | None:
    against, held = constant.against, constant.field
    found = _DATE.fullmatch(str(constant.value))
    if not found or constant.refers or constant.role == "id":
        return None
    in_years = against.HasField("year") or bool(held and held.holds_years)
    if not (isinstance(constant.value, str) or in_years):
        # A column of a sub-query has no field to tell by.
        if held or not (constant.test and against.HasField("property") and constant.value in _LIKELY_YEARS):
            return None
        in_years = True
    elif held and held.type != "date" and not in_years:
        return None
    year, quarter, month, day, moment = found.groups()
    grain = TimeUnit.Name(against.period.unit).removeprefix("TIME_UNIT_").lower() if against.period.unit else ""
    with suppress(ValueError, OverflowError):
        first = datetime(int(year), 3 * int(quarter) - 2 if quarter else int(month or 1), int(day or 1))
        if moment:
            first = datetime.fromisoformat(found[0])
            return Dated(constant, Period(first, first + _SECOND), "")
        unit = (
            "quarter"
            if quarter
            else "week"
            if day and grain == "week"
            else "day"
            if day
            else "month"
            if month
            else "year"
        )
        return Dated(constant, period_of(first, unit), "year" if in_years else grain)
    return None


def _written(period: Period, like: Constant) -> Scalar:
    first = period.first
    if period.unit == "year":
        return f"{first.year:04}" if isinstance(like.value, str) else first.year
    if period.unit == "quarter":
        return f"{first.year:04}-Q{(first.month + 2) // 3}"
    return first.date().isoformat()[: len("2024-03") if period.unit == "month" else None]


def _bound(old: Dated, cut: datetime, opens: bool, grain: str) -> Scalar | None:
    moment = cut if opens else cut - _SECOND
    if not grain and cut.time() != time():
        return moment.isoformat(timespec="seconds")
    period = period_of(moment, grain or "day")
    return _written(period, old.constant) if cut == (period.first if opens else period.after) else None


def _whole(old: Dated, new: Period) -> Edit | None:
    for unit in [old.grain] if old.grain else ["year", "quarter", "month", "day"]:
        if (period := period_of(new.first, unit))[:2] == new[:2]:
            is_one = old.constant.test or unit == old.period.unit
            return Values((_written(period, old.constant),)) if is_one else None
    against = old.constant.against
    of_date = against.HasField("year") or against.HasField("period")
    if old.constant.role != "equal":
        return None
    grain = "" if of_date else old.grain
    like = old._replace(constant=Constant("", "", None)) if of_date else old
    low, high = _bound(like, new.first, True, grain), _bound(like, new.after, False, grain)
    return Range(low, high, of_date) if low is not None and high is not None else None


def _moved(old: Dated, was: Period, new: Period) -> Edit | None:
    if not old.is_bound:
        return _whole(old, new)
    value = _bound(old, new.first if old.cut == was.first else new.after, old.opens, old.grain)
    return None if value is None else Values((value,))


def _part(period: Period, name: str) -> int:
    return (period.first.month + 2) // 3 if name == "quarter" else int(getattr(period.first, name))


def _stretches(period: Period) -> dict[str, Period]:
    """What a query may have for it: for "two years ago" a year or a day, and for "so far this year" all of the year."""
    found = {"itself": period} | ({"moment": period_of(period.moment, "day")} if period.moment else {})
    for unit in () if period.unit else ("year", "quarter", "month"):
        if (whole := period_of(period.first, unit)).first == period.first and period.after <= whole.after:
            found[unit] = whole
    return found


def _stands_for(each: Dated, period: Period) -> bool:
    return each.cut in period[:2] if each.is_bound else each.period[:2] == period[:2]


def _pairs(dates: Sequence[Dated], period: Period) -> list[Dated]:
    """The bounds that together say just this period."""
    lower = [each for each in dates if each.constant.role in _LOWER and each.cut == period.first]
    upper = [each for each in dates if each.constant.role in _UPPER and each.cut == period.after]
    pairs = ((low, high) for low in lower for high in upper if low.constant.group is high.constant.group)
    return [each for pair in pairs if pair[0].constant.about == pair[1].constant.about for each in pair]


@dataclass
class DateSlot:
    """`dates` stand for the period's stretch of that name, and `parts` are its month or the like as numbers.

    With `frozen`, the query has other dates, which may have been worked out from this one.
    """

    words: range
    period: Period
    stretch: str
    dates: list[Dated]
    parts: list[Constant]
    taught: Question
    frozen: bool = False

    @property
    def constants(self) -> list[Constant]:
        return [*(each.constant for each in self.dates), *self.parts]

    def fill(self, asked: Question, span: range) -> Filling | None:
        if not (new := asked.periods.get(span)):
            return None
        old = self.period
        same_kind = (bool(new.month), new.weekdays) == (bool(old.month), old.weekdays)
        was, now = _stretches(old)[self.stretch], _stretches(new).get(self.stretch, new)
        if same_kind and (now[:2], new.typed, bool(new.moment)) == (was[:2], old.typed, bool(old.moment)):
            return Filling(span)
        if self.frozen or new.typed or old.typed or new.weekdays or bool(new.moment) != bool(old.moment):
            return None
        edits: dict[Constant, Edit | None]
        if self.parts:
            if new.unit != old.unit or not (self.dates or same_kind):
                return None
            edits = {each: Values((_part(new, each.about[0]),)) for each in self.parts}
            edits |= {each.constant: _whole(each, period_of(new.first, "year")) for each in self.dates}
        elif self._lacks_an_end(asked, span):
            return None
        else:
            edits = {each.constant: _moved(each, was, now) for each in self.dates}
        placed = {constant: edit for constant, edit in edits.items() if edit}
        return Filling(span, placed) if len(placed) == len(edits) else None

    def _lacks_an_end(self, asked: Question, span: range) -> bool:
        """ "This year" may be written with no end, and then "last year" cannot take its place."""
        taught, new = self.taught, asked.periods[span]
        if any(not each.is_bound for each in self.dates) or len({each.cut for each in self.dates}) > 1:
            return False
        beside = taught.before(self.words, 2) | taught.before(range(self.words.stop + 1, 0))
        if beside & (_BOUNDING if len(taught.periods) > 1 else _BOUNDING - {"and", "to"}):
            return False
        is_running = self.period.after > taught.calendar.now and new.first <= asked.calendar.now < new.after
        return not (is_running or [w.base for w in asked.words[span.start : span.stop]] == self._bases)

    @property
    def _bases(self) -> list[str]:
        return [word.base for word in self.taught.words[self.words.start : self.words.stop]]


def date_slots(taught: Question, spans: Sequence[range], constants: Sequence[Constant]) -> Iterator[DateSlot]:
    """One for each of those periods that some constants stand for."""
    dates = [each for each in map(dated, constants) if each]
    paired = {span: _pairs(dates, taught.periods[span]) for span in spans}
    taken = {each.constant for pairs in paired.values() for each in pairs}
    for span in spans:
        period = taught.periods[span]
        for name, stretch in _stretches(period).items():
            loose = [each for each in dates if each.constant not in taken and _stands_for(each, stretch)]
            if own := [*paired[span], *loose]:
                yield DateSlot(span, period, name, own, [], taught)
                break
        else:
            tests = [each for each in constants if each.role in EQUALITIES]
            names = _PARTS.get(period.unit, ())
            parts = [c for c in tests for name in names if c.about[0] == name and c.value == _part(period, name)]
            years = [d for d in dates if not d.is_bound and d.period == period_of(period.first, "year")]
            if names and {each.about[0] for each in parts} == {*names} and (years or period.month):
                yield DateSlot(span, period, "itself", years, parts, taught)


def moved_today(constants: Sequence[Constant], taught: datetime, now: datetime) -> Edits:
    """A question such as "Which are overdue?" or "How old is she?" has today in its query, and not in its words."""
    was, today = period_of(taught, "day"), period_of(now, "day")
    edits: dict[Constant, Edit | None] = {}
    for constant in constants:
        date = dated(constant)
        if date and date.period.unit == "day" and _stands_for(date, was):
            edits[constant] = _moved(date, was, today)
        elif (
            date and not date.period.unit and constant.role == "operand" and was.first <= date.period.first < was.after
        ):
            edits[constant] = Values((now.isoformat(timespec="seconds"),))
        elif constant.role == "operand" and constant.value == taught.year:
            edits[constant] = Values((now.year,))
        elif {"month", "day"} <= {*constant.about} and constant.value == 100 * taught.month + taught.day:
            edits[constant] = Values((100 * now.month + now.day,))
    return {constant: edit for constant, edit in edits.items() if edit}
