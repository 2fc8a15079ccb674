"""Finds the numbers that a text spells out, with their units."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from service_runtime.language.units import UNITS, find_units

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
seventeen eighteen nineteen""".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()
_WORDS = {word: value for value, word in enumerate(_SMALL)} | {word: 10 * tens for tens, word in enumerate(_TENS, 2)}
_TIMES = {
    "once": 1,
    "single": 1,
    "twice": 2,
    "double": 2,
    "doubled": 2,
    "thrice": 3,
    "triple": 3,
    "tripled": 3,
    "couple": 2,
}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_SHORT_SCALES = {"k": 10**3, "grand": 10**3, "m": 10**6, "mn": 10**6, "mil": 10**6, "b": 10**9, "bn": 10**9}
_HAN_DIGITS = {digit: value for value, digit in enumerate("零一二三四五六七八九")} | {"两": 2, "〇": 0}
_HAN_SCALES = {"十": 10, "百": 100, "千": 10**3, "万": 10**4, "亿": 10**8}
_MULTIPLIERS = _SCALES | _SHORT_SCALES | _HAN_SCALES | {"w": 10**4}

_WORD, _SCALE = "|".join(sorted(_WORDS, key=len, reverse=True)), "|".join(_SCALES)
# Patterns for a whole number in words.
SPELT = rf"(?:(?:{_WORD})\b(?:[- ](?:(?<=d )and )?(?:{_WORD}|{_SCALE})\b){{0,7}})"
HAN = f"(?:[{''.join(_HAN_DIGITS)}十][{''.join([*_HAN_DIGITS, *_HAN_SCALES])}]{{0,15}})"
_DIGITS = r"(?:\d{1,3}(?:,\d{3}){1,6}(?!\d)|\d{1,30})(?:\.\d{1,18})?(?:e[-+]?\d{1,2}\b)?|\.\d{1,18}"
_SUFFIX = rf"(?: ?(?:{_SCALE}|{'|'.join(_SHORT_SCALES)})\b(?!/s\b|[²³^])|w\b|[百千万亿]{{1,2}}(?![克米瓦]))"
_NUMBER = re.compile(
    rf"""\b(?P<hour>1[0-2]|0?[1-9])(?::00)?\ ?(?P<half_day>[ap])m\b
    | \b(?P<parts>a(?=\ quarter\ |\ third(?!\ (?!of\b)\w))|one|two|three)[ -]
        (?:(?P<thirds>thirds?)\b(?:\ of\ an?\b)?|quarters?\ of\ an?\b)(?:\ (?P<whole>{_SCALE})\b)?
    | \b(?P<place>\d{{1,4}})(?:st|nd|rd|th)\b | \b(?P<ordinal>{"|".join(ORDINALS)})\b | 第(?P<rank>{HAN}|\d{{1,4}})
    | (?P<percent>百分之)?(?:
        (?<![\w.])(?P<minus>(?<![^\s($€£¥])[-−])?(?P<digits>{_DIGITS})(?!\d)(?P<suffix>(?-x:{_SUFFIX}))?
        | (?P<han>{HAN})(?:点(?P<decimals>[{"".join(_HAN_DIGITS)}]+)(?P<han_scale>[万亿])?)?
    )(?P<tenths>成(?![员本交功绩立]))?
    | \b(?P<spelt>(?-x:{SPELT})) | \b(?P<times>{"|".join(_TIMES)})\b
    | \b(?:(?P<half>half(?:\ an?)?)|an?)\b(?:\ (?P<scale>{_SCALE})\b)?
    | (?P<han_half>半)""",
    re.IGNORECASE | re.ASCII | re.VERBOSE,
)


class Number(NamedTuple):
    """With `scaled`, it ended in a word such as "million". `unscaled` is its value if "m" there meant metres."""

    start: int
    end: int
    value: int | float
    unit: str = ""
    ordinal: bool = False
    scaled: bool = False
    unscaled: int | float | None = None


def whole_number(text: str) -> int:
    """Of digits, or of what SPELT or HAN matches."""
    if text.isdecimal():
        return int(text)
    if not text.isascii() and _HAN_SCALES.keys().isdisjoint(text):
        return int("".join(str(_HAN_DIGITS[digit]) for digit in text))
    parts = re.findall(r"[a-z]+|[^ -~]", text.lower().replace(" and ", " "))
    # In 一千五 the last digit counts hundreds.
    shortened = len(parts) > 2 and parts[-1] in _HAN_DIGITS and parts[-2] in _HAN_SCALES
    terms: list[int] = []
    for part in parts[:-1] if shortened else parts:
        if scale := _MULTIPLIERS.get(part):
            smaller = [term for term in terms if term < scale]
            terms = [*(term for term in terms if term >= scale), (sum(smaller) or 1) * scale]
        else:
            terms.append((_WORDS | _HAN_DIGITS)[part])
    return sum(terms) + (_HAN_DIGITS[parts[-1]] * _HAN_SCALES[parts[-2]] // 10 if shortened else 0)


def _plain(value: Decimal) -> int | float:
    return int(value) if value == value.to_integral_value() else float(value)


def _number(found: re.Match[str]) -> Number:
    start, end = found.span()
    if found["hour"]:
        return Number(start, end, int(found["hour"]) % 12 + 12 * (found["half_day"].lower() == "p"))
    if place := found["place"] or found["rank"]:
        return Number(start, end, whole_number(place), ordinal=True)
    if found["ordinal"]:
        return Number(start, end, ORDINALS.index(found["ordinal"].lower()) + 1, ordinal=True)
    if found["digits"]:
        value = Decimal(found["digits"].replace(",", "")) * (-1 if found["minus"] else 1)
    elif words := found["han"] or found["spelt"]:
        value = Decimal(f"{whole_number(words)}." + "".join(str(_HAN_DIGITS[each]) for each in found["decimals"] or ""))
    elif found["times"]:
        value = Decimal(_TIMES[found["times"].lower()])
    elif found["parts"]:
        value = Decimal(_WORDS.get(found["parts"].lower(), 1)) / (3 if found["thirds"] else 4)
    else:
        value = Decimal("0.5" if found["half"] or found["han_half"] else 1)
    suffix = (found["suffix"] or found["scale"] or found["whole"] or found["han_scale"] or "").strip().lower()
    unscaled = _plain(value) if suffix == "m" else None
    for part in [suffix] if suffix in _MULTIPLIERS else suffix:
        value *= _MULTIPLIERS[part]
    unit = "percent" if found["percent"] or found["tenths"] else ""
    scaled = bool(suffix) or any(scale in found[0].lower() for scale in ("illion", "万", "亿"))
    return Number(start, end, _plain(value * (10 if found["tenths"] else 1)), unit, False, scaled, unscaled)


def find_numbers(text: str) -> Iterator[Number]:
    """A number's span includes its unit."""
    units = list(find_units(text))
    before = {unit.end: unit for unit in units if UNITS[unit.symbol].dimension == "money"}
    after = {unit.start: unit for unit in units}
    for found in _NUMBER.finditer(text):
        number = _number(found)
        joined = text[number.end : number.end + 1] in " -"
        if not number.ordinal and (unit := before.get(number.start) or after.get(number.end + joined)):
            start, end = min(unit.start, number.start), max(unit.end, number.end)
            yield number._replace(start=start, end=end, unit=unit.symbol, unscaled=None)
        elif found[0].lower() not in ("a", "an"):
            yield number
