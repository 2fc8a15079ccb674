"""Decides how a property's values are written, where they alone do not show it: 1710000000 may be a date."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import cast, get_args

from graph_service.query.durations import is_iso_duration
from graph_service.query.profile.stated import Stated
from graph_service.query.tree import Notation, Scalar
from graph_service.query.values import read_number
from service_runtime.language.text import identifier_words

_NEARLY_ALL = 0.9
# From 1979 to 2100 for an epoch, and from 1954 to 2064 for a spreadsheet's days.
_RANGES: dict[Notation, tuple[float, float]] = {
    "epoch_seconds": (3e8, 4.1e9),
    "epoch_milliseconds": (3e11, 4.1e12),
    "epoch_microseconds": (3e14, 4.1e15),
    "serial_date": (20_000, 60_000),
}
_SUFFIXES: dict[str, Notation] = {
    **dict.fromkeys(("s", "sec", "secs", "seconds"), "epoch_seconds"),
    **dict.fromkeys(("ms", "millis", "milliseconds"), "epoch_milliseconds"),
    **dict.fromkeys(("us", "usec", "micros", "microseconds"), "epoch_microseconds"),
}
_DAY_WORDS = frozenset("date dated datetime dt at on dob birthday birthdate deadline datum fecha 期".split())
_TIME_WORDS = _DAY_WORDS | frozenset(
    """time timestamp ts epoch unixtime utc ctime mtime created updated modified deleted expires expiry
    since until seen login 间 戳""".split()
)
# "date_joined" is a date, and "date_key" or "revenue_to_date" is none.
_LEADING_WORDS = frozenset("date timestamp epoch ts".split())
_NO_MOMENT = frozenset("to id key sk count total sum amount diff delta cpu elapsed duration".split())
_DURATION_WORDS = frozenset("duration elapsed runtime length interval wait lap spent taken uptime downtime".split())
# Such as 2024011512, which as seconds would be in 2034.
_DATE_AND_HOUR = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])([01]\d|2[0-3])(\d\d)?")
_CODE_WORDS = frozenset(
    """id ids code no nr number key ref sku isbn ean zip zipcode postcode phone telephone tel mobile fax ip version
    release build section chapter clause name title""".split()
)


def names_codes(heading: str) -> bool:
    """Whether digits under this heading stand for a thing, and so must be kept as they are written."""
    return not _CODE_WORDS.isdisjoint(identifier_words(heading)[-1:])


def notation_of(key: str, stated: Stated, values: Mapping[Scalar, int], signs: Counter[str]) -> Notation | None:
    if stated.read_as:
        return cast(Notation, stated.read_as) if stated.read_as in get_args(Notation) else None
    words = identifier_words(key)
    if stated.declared == "interval" or (2 * signs["duration"] > signs["text"] and _is_duration(words, values)):
        return "duration"
    if signs["comma only"] > signs["point only"] and not signs["listed"]:
        return "decimal_comma"
    if counts := _possible_counts(words, stated.declared in ("date", "timestamp")):
        numbers = [(read_number(v) if isinstance(v, str) else v, count) for v, count in values.items()]
        given = [(number, count) for number, count in numbers if number]
        if all(_DATE_AND_HOUR.fullmatch(str(number)) for number, _ in given) or signs["iso"]:
            return None
        for notation in counts:
            least, most = _RANGES[notation]
            within = sum(count for number, count in given if least <= number <= most)
            if within >= _NEARLY_ALL * sum(count for _, count in given):
                return notation
    return None


def _is_duration(words: list[str], values: Mapping[Scalar, int]) -> bool:
    """Elsewhere 9:30 is a time of day, and "30 years" an age."""
    named = not _DURATION_WORDS.isdisjoint(words) or words[-2:] in (["run", "time"], ["running", "time"])
    return named or any(isinstance(value, str) and is_iso_duration(value) and "T" in value for value in values)


def _possible_counts(words: list[str], is_declared: bool) -> list[Notation]:
    if is_declared:
        return list(_RANGES)
    if not words or not _NO_MOMENT.isdisjoint(words):
        return []
    if words[-1] in _SUFFIXES:
        return [_SUFFIXES[words[-1]]] if not _TIME_WORDS.isdisjoint(words[-2:-1]) else []
    if words[-1] in _DAY_WORDS or words[0] == "date":
        return list(_RANGES)
    is_timely = words[-1] in _TIME_WORDS or words[0] in _LEADING_WORDS
    return [notation for notation in _RANGES if notation != "serial_date"] if is_timely else []
