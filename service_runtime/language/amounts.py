"""Joins the numbers that are one amount, as in "1 hour 30 minutes", and gives a range's start the unit of its end."""

import re
from itertools import pairwise

from service_runtime.language.numbers import Number, find_numbers
from service_runtime.language.units import factor

_BETWEEN = re.compile(r"\bbetween \Z", re.IGNORECASE)
_ONTO = re.compile(r" ?[-–~] ?| (to|or) |[到至和]")
# A word is a sign only where an amount is awaited. Elsewhere, "minus" subtracts.
_AWAITING = "below|under|over|above|than|at least|at most|is|of|between|and|to"
_SIGN = re.compile(rf"(\b({_AWAITING}) (?P<word>minus |negative )|(?<=[于过是为])负|(?<!\S)[-−])\Z", re.IGNORECASE)
_GROUP = re.compile(r"(['’\xa0\u202f]\d| 0)\d\d(?!\d)")
_MINUTES = re.compile(r"(?<=\dh)[0-5]\d\b")
_DECIMALS = re.compile(r"\d\d?(?![\d.,])")
_BEFORE_A_SCALE = re.compile(r"[\d,.]+|[a-z-]+|[一二两三四五六七八九十]+", re.IGNORECASE)
_FINEST_FRACTION, _SIGNIFICANT_DIGITS, _REACH, _NOON = 16, 14, 20, 12


def find_amounts(text: str) -> list[Number]:
    """As `find_numbers`, with each amount as one number."""
    found: list[Number] = []
    for number in find_numbers(text):
        if minutes := _MINUTES.match(text, number.end):
            number = number._replace(end=minutes.end(), value=60 * number.value + int(minutes[0]), unit="min")
        while found and (whole := _joined(text, found[-1], number)):
            number = whole._replace(start=found.pop().start, end=number.end)
        sign = _SIGN.search(text, max(number.start - _REACH, 0), number.start) if number.value > 0 else None
        if sign and not (found and _ONTO.fullmatch(text, found[-1].end, number.start)):
            number = number._replace(start=sign.start("word" if sign["word"] else 0), value=-number.value)
        found.append(number)
    return [*(_as_start_of_range(text, *pair) for pair in pairwise(found)), *found[-1:]]


def _plain(value: float) -> int | float:
    rounded = float(f"{value:.{_SIGNIFICANT_DIGITS}g}")
    return int(rounded) if rounded.is_integer() else rounded


def _is_bare(number: Number) -> bool:
    return not (number.unit or number.scaled or number.ordinal)


def _opens_range(text: str, first: Number, second: Number) -> bool:
    gap = text[first.end : second.start].lower()
    return bool(_BETWEEN.search(text, 0, first.start) if gap == " and " else _ONTO.fullmatch(gap))


def _joined(text: str, first: Number, second: Number) -> Number | None:
    gap, typed = text[first.end : second.start].lower(), text[second.start : second.end].lower()
    if first.ordinal or first.scaled or first.value < 0 or _opens_range(text, first, second):
        return None
    if _is_bare(first) and text[first.end - 1].isdigit() and _GROUP.match(text, first.end) and not second.scaled:
        return second._replace(value=_plain(1_000 * first.value + second.value))
    if (gap, typed[:4]) == (" and a ", "half") or (gap, typed[:1]) == ("个", "半"):
        # In "two and a half million", the half tells what a whole is.
        return second._replace(value=_plain(second.value * (2 * first.value + 1)), unit=second.unit or first.unit)
    if gap in ("", " ", " and ") and (times := factor(first.unit, second.unit) or 0) > max(second.value, 1):
        return second._replace(value=_plain(first.value * times + second.value))
    # With no unit, these would be dates and lists.
    if not (second.unit and _is_bare(first) and isinstance(first.value, int)):
        return None
    if gap == "/" and first.value < second.value <= _FINEST_FRACTION:
        return second._replace(value=first.value / second.value)
    if gap == " " and "/" in typed and second.value < 1:
        return second._replace(value=first.value + second.value)
    if gap == "," and (decimals := _DECIMALS.match(typed)) and text[first.start - 1 : first.start] != ",":
        return None if second.scaled else second._replace(value=float(f"{first.value}.{decimals[0]}"))
    return None


def _as_start_of_range(text: str, first: Number, second: Number) -> Number:
    """The range "10 to 20k" starts at 10,000, and "500 to 2k" at 500."""
    if first.scaled or first.ordinal or second.ordinal or not _opens_range(text, first, second):
        return first
    if text[: second.end].lower().endswith("pm") and _is_bare(first) and first.value + _NOON <= second.value:
        return first._replace(value=first.value + _NOON)
    head = _BEFORE_A_SCALE.search(text, second.start, second.end) if second.scaled else None
    scale = next((second.value / each.value for each in find_numbers(head[0] if head else "") if each.value), 1)
    if scale > 1 and first.value * scale <= second.value:
        unscaled = None if second.unscaled is None else first.value
        first = first._replace(value=_plain(first.value * scale), scaled=True, unscaled=unscaled)
    return first._replace(unit=second.unit) if not first.unit and first.value <= second.value else first
