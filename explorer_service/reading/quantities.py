"""Finds the numbers and dates that a question spells out."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_UNITS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
seventeen eighteen nineteen""".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_WORDS = (
    {word: value for value, word in enumerate(_UNITS)}
    | {word: 10 * value for value, word in enumerate(_TENS, 2)}
    | {"once": 1, "single": 1, "twice": 2, "thrice": 3}
)
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "k": 10**3, "million": 10**6, "billion": 10**9}
_SPELT = rf"(?P<tens>{'|'.join(_TENS)})[- ](?P<unit>{'|'.join(_UNITS[1:10])})|(?P<word>{'|'.join(_WORDS)})"
_DIGITS = r"(?:\d{1,3}(?:,\d{3}){1,4}(?!\d)|\d{1,18})(?:\.\d{1,18})?|\.\d{1,18}"
_SCALE = "|".join(_SCALES)
_NUMBER = re.compile(
    rf"(?<![\w.])(?:(?P<minus>(?<![^\s(])-)?(?P<digits>{_DIGITS})(?!\d)|(?:{_SPELT})\b|a(?= (?:{_SCALE})\b))"
    rf"(?: ?(?P<scale>{_SCALE})\b)?",
    re.IGNORECASE | re.ASCII,
)

_MONTH_NAMES = "january february march april may june july august september october november december".split()
_MONTHS = {name[:length]: number for number, name in enumerate(_MONTH_NAMES, 1) for length in (3, len(name))}
_MONTH = rf"(?P<month>{'|'.join(sorted({*_MONTHS, 'sept'}, key=lambda name: (-len(name), name)))})\b"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?\b"
_YEAR = r"(?:\.?,? (?:of |in )?(?P<year>\d{4})\b)"
_NAMED_DATES = [
    re.compile(pattern, re.IGNORECASE | re.ASCII)
    for pattern in (
        rf"\b{_DAY} (?:of )?{_MONTH}{_YEAR}?",
        rf"\b{_MONTH}\.? (?:the )?{_DAY}{_YEAR}?",
        rf"\b{_MONTH}{_YEAR}?",
    )
]
_NUMERIC_DATE = re.compile(
    r"\b(?:\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d))(?:[ T]\d\d?:\d\d(?::\d\d)?)?\b|\b\d{4}-[01]\d\b",
    re.ASCII,
)


class Date(NamedTuple):
    """`text` is a day or a month as a query takes it. With no year there is none, and only the parts are known."""

    text: str = ""
    month: int = 0
    day: int = 0


def numbers(text: str) -> Iterator[tuple[int, int, int | float]]:
    """Each with its start and end."""
    for found in _NUMBER.finditer(text):
        value: int | float = 1
        if digits := (found["digits"] or "").replace(",", ""):
            value = float(digits) if "." in digits else int(digits)
        elif found["tens"] or found["word"]:
            value = sum(_WORDS[word.lower()] for word in found.group("tens", "unit", "word") if word)
        yield *found.span(), value * _SCALES.get((found["scale"] or "").lower(), 1) * (-1 if found["minus"] else 1)


def dates(text: str) -> Iterator[tuple[int, int, Date]]:
    """Each with its start and end. The graph service knows whether a property puts the day or the month first."""
    yield from ((*found.span(), Date(found[0])) for found in _NUMERIC_DATE.finditer(text))
    taken: set[int] = set()
    for found in (found for pattern in _NAMED_DATES for found in pattern.finditer(text)):
        if found.start("month") not in taken:
            taken.add(found.start("month"))
            month, day = _MONTHS[found["month"].lower()[:3]], int(found.groupdict().get("day") or 0)
            whole = f"{found['year']}-{month:02}" + (f"-{day:02}" if day else "") if found["year"] else ""
            yield *found.span(), Date(whole, month, day)
