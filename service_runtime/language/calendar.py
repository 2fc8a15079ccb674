"""Stretches of calendar time."""

from calendar import monthrange
from datetime import datetime, timedelta
from typing import NamedTuple

_MONTHS_IN = {"month": 1, "quarter": 3, "half": 6, "year": 12, "decade": 120, "century": 1200}
_LENGTHS = {
    "minute": timedelta(minutes=1),
    "hour": timedelta(hours=1),
    "day": timedelta(1),
    "week": timedelta(7),
    "fortnight": timedelta(14),
}
CALENDAR_UNITS = (*_LENGTHS, *_MONTHS_IN)


class Period(NamedTuple):
    """From `first` up to `after`, which it does not include. `unit` is set if it is one whole day, month or the like.

    One that was said with no year is the latest such, and has its `month` and perhaps its `day`. One that was said as
    a day of the week has `weekdays`, from 0 for Monday. "Two years ago" has the `moment` that others are before or
    after. `typed` is a date such as 6/08/2017, which only the property that it is compared with can settle.
    """

    first: datetime
    after: datetime
    unit: str = ""
    month: int = 0
    day: int = 0
    weekdays: tuple[int, ...] = ()
    moment: datetime | None = None
    typed: str = ""

    def moved(self, count: int, unit: str) -> "Period":
        return Period(shifted(self.first, count, unit), shifted(self.after, count, unit), self.unit)


def shifted(moment: datetime, count: int, unit: str) -> datetime:
    if unit in _LENGTHS:
        return moment + count * _LENGTHS[unit]
    year, month = divmod(12 * moment.year + moment.month - 1 + count * _MONTHS_IN[unit], 12)
    first = moment.replace(year=year, month=month + 1, day=1)
    return first.replace(day=min(moment.day, monthrange(first.year, first.month)[1]))


def period_of(moment: datetime, unit: str, first_month: int = 1) -> Period:
    """The one that holds the moment. Years and their parts start in `first_month`, and weeks on Monday."""
    first = moment.replace(second=0, microsecond=0)
    if unit in _MONTHS_IN:
        months = 12 * moment.year + moment.month - first_month
        year, month = divmod(months - months % _MONTHS_IN[unit] + first_month - 1, 12)
        first = datetime(year, month + 1, 1)
    elif unit == "hour":
        first = first.replace(minute=0)
    elif unit != "minute":
        first = first.replace(hour=0, minute=0) - timedelta(0 if unit == "day" else moment.weekday())
    return Period(first, shifted(first, 1, unit), unit)
