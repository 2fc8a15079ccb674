"""Lengths of time as text: ISO 8601's, a database's intervals, and a clock's digits."""

import re

from service_runtime.language.units import UNITS

_SECONDS = {
    spelling: unit.size for unit in UNITS.values() if unit.dimension == "time" for spelling in unit.spellings.split()
} | dict.fromkeys(("mon", "mons"), UNITS["month"].size)
_AMOUNT = r"[-+]?[0-9]{1,12}(?:\.[0-9]{1,9})?"
_ISO_UNITS = "year", "month", "week", "d", "h", "min", "s"
_ISO = re.compile(
    r"(-?)P(?=.*[0-9])(?:(#)Y)?(?:(#)M)?(?:(#)W)?(?:(#)D)?(?:T(?:(#)H)?(?:(#)M)?(?:(#)S)?)?".replace("#", _AMOUNT)
)
_PART = rf"({_AMOUNT}) ?([a-z]+),? ?"
_CLOCK = r"(?P<sign>[-+]?)(?P<clock>[0-9]{1,9}(?::[0-5][0-9]){1,2}(?:\.[0-9]{1,9})?)"
_WORDED = re.compile(rf"(?P<parts>(?:{_PART}){{0,7}})(?:{_CLOCK})?", re.IGNORECASE | re.ASCII)


def is_iso_duration(text: str) -> bool:
    return _ISO.fullmatch(text) is not None


def read_duration(text: str, hours_first: bool = False) -> int | float | None:
    """In seconds, with a month a twelfth of 365.25 days. 3:45 is minutes and seconds, unless `hours_first`."""
    if iso := _ISO.fullmatch(text):
        sign, *amounts = iso.groups()
        total = sum(float(amount or 0) * UNITS[unit].size for amount, unit in zip(amounts, _ISO_UNITS, strict=True))
        return _plain(-total if sign else total)
    if not (text.strip() and (found := _WORDED.fullmatch(text.strip()))):
        return None
    parts = re.findall(_PART, found["parts"].lower())
    if any(unit not in _SECONDS for _, unit in parts):
        return None
    fields = found["clock"].split(":") if found["clock"] else []
    fields += ["0"] * (hours_first and len(fields) == 2)
    clock = sum(float(field) * 60**place for place, field in enumerate(reversed(fields)))
    whole = sum(float(amount) * _SECONDS[unit] for amount, unit in parts)
    return _plain(whole - clock if found["sign"] == "-" else whole + clock)


def _plain(seconds: float) -> int | float:
    return int(seconds) if seconds == int(seconds) else round(seconds, 9)
