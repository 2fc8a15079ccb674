"""Numbers and dates as people write them. The two public patterns mean the same in every store's regex dialect."""

import calendar
import json
import re
from collections.abc import Hashable
from functools import lru_cache

from graph_service.query.tree import DateForms, Kind, Scalar
from jev_graph import Value

# Up to 15 digits, which a double holds exactly. Longer runs are codes.
_DIGITS = "(([1-9][0-9]{0,2}(,[0-9]{3}){1,4}|[0-9]{1,15})([.][0-9]{1,30})?|[.][0-9]{1,30})"
NUMBER_PATTERN = f" *([-+]?[$€£¥]?|[$€£¥]-){_DIGITS}( ?[%€])? *"
# What is left of a match without these is a plain number.
NUMBER_ORNAMENTS = " ,+$€£¥%"
_ZONE = "( ?(Z|UTC|[-+][0-9]{2}(:?[0-9]{2})?))?"
ISO_DATE_PATTERN = (
    "[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])"
    f"([T ]([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]+)?)?{_ZONE})?"
)
MIDNIGHT = "T00:00:00"

_NUMBER, _ISO_DATE = re.compile(NUMBER_PATTERN), re.compile(ISO_DATE_PATTERN)
_PLAIN = str.maketrans("", "", NUMBER_ORNAMENTS)
MONTHS = "january february march april may june july august september october november december".split()
_MONTH_NUMBERS = {name[:n]: number for number, name in enumerate(MONTHS, 1) for n in (3, 4, len(name))}
_TIME = (
    r"(?:(?:T|,? )(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d)(?:\.\d+)?)? ?(?P<half>[ap]m)?"
    rf"{_ZONE})?"
)
_DAY, _NAMED = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<named>[a-z]{3,9})\.?"
_DATES = [
    re.compile(form + _TIME, re.IGNORECASE | re.ASCII)
    for form in (
        r"(?P<year>\d{4})(?P<gap>[-/.])(?P<month>\d\d?)(?P=gap)(?P<day>\d\d?)",
        r"(?P<one>\d\d?)(?P<gap>[-/.])(?P<other>\d\d?)(?P=gap)(?P<year>\d{4}|(?<=/)\d\d)",
        rf"{_NAMED} {_DAY},? (?P<year>\d{{4}})",
        rf"{_DAY}[- ]{_NAMED},?[- ](?P<year>\d{{4}}|(?<=-)\d\d)",
    )
]
_YEAR_OR_MONTH = re.compile(r"(?P<year>\d{4})(?:-(?P<month>\d\d))?", re.ASCII)
_QUARTER = re.compile(r"(?P<year>\d{4})-Q(?P<quarter>[1-4])", re.IGNORECASE | re.ASCII)
_NAMED_MONTH = re.compile(rf"{_NAMED},? (?P<year>\d{{4}})", re.IGNORECASE | re.ASCII)
# As POSIX has it: 68 is 2068, and 69 is 1969.
_LAST_SHORT_YEAR = 68
_LONGEST_DATE = 64


def read_number(text: str) -> int | float | None:
    if not _NUMBER.fullmatch(text):
        return None
    plain = text.translate(_PLAIN)
    return float(plain) if "." in plain else int(plain)


def read_date(text: str, forms: DateForms) -> str | None:
    """To the second, and as written: a time zone is not applied."""
    if _ISO_DATE.fullmatch(text):
        seconds = text[17:19] if text[16:17] == ":" else "00"
        return f"{text[:10]}T{text[11:16] or '00:00'}:{seconds}"
    return None if forms == "iso" or len(text) > _LONGEST_DATE else _read_other_date(text.strip(), forms)


@lru_cache(maxsize=8_192)
def _read_other_date(text: str, forms: DateForms) -> str | None:
    found = next(filter(None, (form.fullmatch(text) for form in _DATES)), None)
    if not found:
        return None
    parts = found.groupdict()
    if "one" in parts:
        pair = int(parts["one"]), int(parts["other"])
        day, month = pair if forms == "day_first" else pair[::-1]
    else:
        day = int(parts["day"])
        month = _MONTH_NUMBERS.get(parts["named"].lower(), 0) if "named" in parts else int(parts["month"])
    year, hour = int(parts["year"]), int(parts["hour"] or 0)
    if len(parts["year"]) == 2:
        year += 2000 if year <= _LAST_SHORT_YEAR else 1900
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"].lower() == "pm")
    if not (1 <= month <= 12 and 1 <= day <= calendar.monthrange(year, month)[1] and hour < 24):
        return None
    return f"{year:04}-{month:02}-{day:02}T{hour:02}:{parts['minute'] or '00'}:{parts['second'] or '00'}"


def read_period(text: str, forms: DateForms) -> tuple[str, str] | None:
    """The first and the last second of a year, a quarter, a month, a day or a moment."""
    if moment := read_date(text, forms):
        return moment, moment if ":" in text else f"{moment[:10]}T23:59:59"
    if found := _YEAR_OR_MONTH.fullmatch(text.strip()):
        first, last = (int(found["month"]),) * 2 if found["month"] else (1, 12)
    elif found := _QUARTER.fullmatch(text.strip()):
        first, last = 3 * int(found["quarter"]) - 2, 3 * int(found["quarter"])
    elif found := _NAMED_MONTH.fullmatch(text.strip()):
        first = last = _MONTH_NUMBERS.get(found["named"].lower(), 0)
    if not found or not 1 <= first <= 12:
        return None
    days = calendar.monthrange(int(found["year"]), last)[1]
    return f"{found['year']}-{first:02}-01{MIDNIGHT}", f"{found['year']}-{last:02}-{days}T23:59:59"


def seconds_of(date: str) -> int | None:
    """As `tree.Seconds`. The calendar has no year 0."""
    fields = [*map(int, re.split("[-T:]", date))]
    return calendar.timegm(tuple(fields)) if fields[0] else None


def kind_of(value: Value) -> Kind | None:
    """As stored, so never a date."""
    if isinstance(value, bool):
        return "boolean"
    return "text" if isinstance(value, str) else "number" if isinstance(value, int | float) else None


def typed(value: Value, kind: Kind, in_text: bool, dates: DateForms) -> Scalar | None:
    """The meaning of `tree.Typed`."""
    if in_text and isinstance(value, str):
        return read_date(value, dates) if kind == "date" else read_number(value)
    return value if kind_of(value) == kind else None  # type: ignore[return-value]


def identity(value: Value) -> Hashable:
    """What equal values share. 1 and 1.0 are equal, and true is neither."""
    return (json.dumps(value, sort_keys=True),) if isinstance(value, bool | list | dict) else value
