"""Numbers and dates as people write them. The public patterns mean the same in every store's regex dialect."""

import calendar
import json
import math
import re
from collections.abc import Hashable
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

from graph_service.query.durations import read_duration
from graph_service.query.tree import Kind, Notation, Scalar
from jev_graph import Value
from service_runtime.language.periods import MONTHS

# Up to 15 digits, which a double holds exactly. Longer runs are codes.
_DIGITS = "(([1-9][0-9]{0,2}(,[0-9]{3}){1,4}|[0-9]{1,15})([.][0-9]{1,30})?|[.][0-9]{1,30})"
NUMBER_PATTERN = f" *([-+]?[$€£¥]?|[$€£¥]-){_DIGITS}( ?[%€])? *"
# What is left of a match without these is a plain number.
NUMBER_ORNAMENTS = " ,+$€£¥%"
# In this order, they turn 1.250,5 and 1 250,5 into numbers with a decimal point.
MARK_SWAPS = (" ", ""), ("\u00a0", ""), ("\u202f", ""), (".", ";"), (",", "."), (";", ",")
_ZONE = "( ?(Z|UTC|[-+][0-9]{2}(:?[0-9]{2})?))"
_ISO_DAY = "[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])"
_ISO_TIME = "[T ]([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]+)?)?"
ISO_DATE_PATTERN = f"{_ISO_DAY}({_ISO_TIME}{_ZONE}?)?"
ZONED_DATE_PATTERN = _ISO_DAY + _ISO_TIME + _ZONE
MIDNIGHT = "T00:00:00"
# PostgreSQL's and DuckDB's, which come after and before every date.
ENDLESS = {"infinity": "9999-12-31T23:59:59", "-infinity": "0001-01-01T00:00:00"}
# The notations of a date as a number, and how many of an epoch's units make a second.
COUNTS: dict[Notation, int] = {
    "epoch_seconds": 1,
    "epoch_milliseconds": 10**3,
    "epoch_microseconds": 10**6,
    "serial_date": 0,
}
DURATIONS = "duration", "hours_minutes"
# A spreadsheet's number for 1 January 1970.
SERIAL_1970 = 25_569
# From 1970 to the years 2 and 9999, so that no zone takes a date out of the calendar.
CALENDAR_SECONDS = -62_104_060_800, 253_370_764_800

_NUMBER, _ISO_DATE = re.compile(NUMBER_PATTERN), re.compile(ISO_DATE_PATTERN)
_PLAIN = str.maketrans("", "", NUMBER_ORNAMENTS)
_OFFSET = re.compile(r":\d\d(?:\.\d+)? ?(?:[ap]m ?)?(?:Z|UTC|([-+])(\d\d):?(\d\d)?) *\Z", re.IGNORECASE | re.ASCII)
_MONTH_NUMBERS = {name[:n].lower(): number for number, name in enumerate(MONTHS, 1) for n in (3, 4, len(name))}
_TIME = (
    r"(?:(?:T|,? )(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d)(?:\.\d+)?)? ?(?P<half>[ap]m)?"
    rf"{_ZONE}?)?"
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


def with_point(text: str) -> str:
    for old, new in MARK_SWAPS:
        text = text.replace(old, new)
    return text


def decimals_of(number: float) -> int:
    digits, _, exponent = repr(number).partition("e")
    return max(len(digits.partition(".")[2].rstrip("0")) - int(exponent or 0), 0)


def read_list(value: Value) -> Value:
    """The list that text spells in JSON, or else the value itself."""
    try:
        return json.loads(value) if isinstance(value, str) and value[:1] == "[" else value
    except (ValueError, RecursionError):
        return value


def offset_of(date: str) -> int | None:
    """In seconds east of UTC, if its text has one."""
    if not (found := _OFFSET.search(date)):
        return None
    sign, hours, minutes = found.groups("0")
    return (-60 if sign == "-" else 60) * (60 * int(hours) + int(minutes))


def read_date(text: str, forms: Notation, zone: str = "") -> str | None:
    """To the second. With no `zone` to move it to, or no offset of its own, it is as written."""
    if _ISO_DATE.fullmatch(text):
        seconds = text[17:19] if text[16:17] == ":" else "00"
        date: str | None = f"{text[:10]}T{text[11:16] or '00:00'}:{seconds}"
    elif forms == "iso" or len(text) > _LONGEST_DATE:
        return None
    else:
        date = ENDLESS.get(text) or _read_other_date(text.strip(), forms)
    if not (date and zone) or (offset := offset_of(text)) is None or (since := seconds_of(date)) is None:
        return date
    return in_zone(since - offset, zone) if CALENDAR_SECONDS[0] <= since <= CALENDAR_SECONDS[1] else date


@lru_cache(maxsize=8_192)
def _read_other_date(text: str, forms: Notation) -> str | None:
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


def read_count(number: float, notation: Notation, zone: str = "") -> str | None:
    """The date that so many seconds or days stand for. 0 is what programs write for none."""
    in_a_second = COUNTS[notation]
    seconds = number / in_a_second if in_a_second else (number - SERIAL_1970) * 86_400 + 0.5
    if not (number and CALENDAR_SECONDS[0] <= seconds <= CALENDAR_SECONDS[1]):
        return None
    return in_zone(math.floor(seconds), zone)


def in_zone(seconds: int, zone: str) -> str:
    moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)
    return moment.astimezone(ZoneInfo(zone) if zone else UTC).replace(tzinfo=None).isoformat()


def read_period(text: str, forms: Notation, zone: str = "") -> tuple[str, str] | None:
    """The first and the last second of a year, a quarter, a month, a day or a moment."""
    if moment := read_date(text, forms, zone):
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


def typed(value: Value, kind: Kind, in_text: bool, notation: Notation, zone: str = "") -> Scalar | None:
    """The meaning of `tree.Typed`."""
    if notation in COUNTS:
        number = typed(value, "number", in_text, "iso")
        return read_count(number, notation, zone) if isinstance(number, int | float) else None
    if not (in_text and isinstance(value, str)):
        return value if kind_of(value) == kind else None  # type: ignore[return-value]
    if kind == "date":
        return read_date(value, notation, zone)
    if notation in DURATIONS:
        return read_duration(value, hours_first=notation == "hours_minutes")
    return read_number(with_point(value) if notation == "decimal_comma" else value)


def identity(value: Value) -> Hashable:
    """What equal values share. 1 and 1.0 are equal, and true is neither."""
    return (json.dumps(value, sort_keys=True),) if isinstance(value, bool | list | dict) else value
