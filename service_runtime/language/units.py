"""Units of measure: their words in a question or a column's name, and the factors between them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from service_runtime.language.text import identifier_words, is_unspaced


class Unit(NamedTuple):
    """`size` is in the dimension's base unit."""

    dimension: str
    size: float
    spellings: str


_DAY = 86_400
# A count of thousands or millions, of money or of anything else.
SCALE = "scale"
# A question gives no rate of exchange, so all currencies are one unit.
UNITS = {
    "ms": Unit("time", 0.001, "milliseconds millisecond millis msec ms 毫秒"),
    "s": Unit("time", 1, "seconds second secs sec s 秒钟 秒"),
    "min": Unit("time", 60, "minutes minute mins min 分钟"),
    "h": Unit("time", 3_600, "hours hour hrs hr h 个小时 小时"),
    "d": Unit("time", _DAY, "days day d 天"),
    "week": Unit("time", 7 * _DAY, "weeks week wks 个星期 星期 周"),
    "month": Unit("time", 365.25 * _DAY / 12, "months month 个月"),
    "year": Unit("time", 365.25 * _DAY, "years year yrs yr 年 岁"),
    "mg": Unit("mass", 1e-6, "milligrams milligram mg 毫克"),
    "g": Unit("mass", 1e-3, "grams gram grammes g 克"),
    "kg": Unit("mass", 1, "kilograms kilogram kilos kilo kgs kg 千克 公斤"),
    "t": Unit("mass", 1e3, "tonnes tonne tons ton t 吨"),
    "jin": Unit("mass", 0.5, "斤"),
    "oz": Unit("mass", 0.028349523125, "ounces ounce oz"),
    "lb": Unit("mass", 0.45359237, "lbs lb pounds pound 磅"),
    "mm": Unit("length", 1e-3, "millimetres millimeters mm 毫米"),
    "cm": Unit("length", 1e-2, "centimetres centimeters cm 厘米"),
    "m": Unit("length", 1, "metres metre meters meter m 米"),
    "km": Unit("length", 1e3, "kilometres kilometre kilometers kilometer kms km 千米 公里"),
    "in": Unit("length", 0.0254, "inches inch 英寸"),
    "ft": Unit("length", 0.3048, "feet foot ft 英尺"),
    "mi": Unit("length", 1609.344, "miles mile mi 英里"),
    "ml": Unit("volume", 1e-3, "millilitres milliliters ml 毫升"),
    "l": Unit("volume", 1, "litres litre liters liter l 升"),
    "B": Unit("data", 1, "bytes byte 字节"),
    "KB": Unit("data", 2**10, "kilobytes kilobyte kib kb"),
    "MB": Unit("data", 2**20, "megabytes megabyte megs mib mb 兆"),
    "GB": Unit("data", 2**30, "gigabytes gigabyte gigs gig gib gb"),
    "TB": Unit("data", 2**40, "terabytes terabyte tib tb"),
    "Wh": Unit("energy", 1, "wh"),
    "kWh": Unit("energy", 1e3, "kwh 千瓦时"),
    "MWh": Unit("energy", 1e6, "mwh"),
    "cent": Unit("money", 0.01, "cents cent pence pennies fen"),
    "money": Unit("money", 1, "dollars dollar bucks usd euros euro eur gbp quid yuan rmb $ € £ ¥ ￥ 美元 块钱 元 块"),
    "fraction": Unit("share", 100, "fraction"),
    "percent": Unit("share", 1, "percent percentage pct % ％"),
    "thousand": Unit(SCALE, 1e3, "thousands thousand"),
    "ten thousand": Unit(SCALE, 1e4, "万元"),
    "million": Unit(SCALE, 1e6, "millions million"),
    "hundred million": Unit(SCALE, 1e8, "亿元"),
    "billion": Unit(SCALE, 1e9, "billions billion"),
}
_BY_SPELLING = {spelling: symbol for symbol, unit in UNITS.items() for spelling in unit.spellings.split()}
_SAID = sorted((each for each, unit in _BY_SPELLING.items() if UNITS[unit].dimension != SCALE), key=len, reverse=True)
_WORDS = [each for each in _SAID if each.isascii() and each.isalpha()]
_SIGNS = [re.escape(each) for each in _SAID if each not in _WORDS]
_SPELLING = re.compile(rf"(?<![a-z'’])(?:{'|'.join(_WORDS)})(?![a-z])|{'|'.join(_SIGNS)}", re.IGNORECASE)
# In a name these are a date's parts, or the opposite of "max", more often than units.
_NO_UNIT_IN_A_NAME = frozenset("second minute min hour day d week month year yr t h l 年 周 天".split())


class UnitMention(NamedTuple):
    start: int
    end: int
    symbol: str


def find_units(text: str) -> Iterator[UnitMention]:
    found = ((each, _BY_SPELLING.get(each[0].lower())) for each in _SPELLING.finditer(text))
    return (UnitMention(*each.span(), symbol) for each, symbol in found if symbol)


def unit_in_name(name: str) -> str:
    """The unit that ends a column's name, as in `price_cents` and "Weight (kg)". A rate (`km_per_l`) has none."""
    words = identifier_words(name.replace("%", " percent "))
    if not words or "per" in words or "/" in name:
        return ""
    endings = ["".join(words[-length:]) for length in (3, 2, 1)] if is_unspaced(words[-1]) else [words[-1]]
    # A letter is a unit only after a word for what it measures.
    known = (each for each in endings if each not in _NO_UNIT_IN_A_NAME and (len(words) > 1 or len(each) > 2))
    return next((_BY_SPELLING[each] for each in known if each in _BY_SPELLING), "")


def factor(source: str, target: str) -> float | None:
    """What to multiply by, or None if they do not measure the same thing."""
    one, other = UNITS.get(source), UNITS.get(target)
    return one.size / other.size if one and other and one.dimension == other.dimension else None
