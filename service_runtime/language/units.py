"""Units of measure: their words in a question or a column's name, and the factors between them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from service_runtime.language.text import identifier_words, is_unspaced


class Unit(NamedTuple):
    """`size` is in the dimension's base unit, or 0 if no factor converts it. In a spelling, "_" stands for a space."""

    dimension: str
    size: float
    spellings: str


_DAY = 86_400
# A count of thousands or millions, of money or of anything else.
SCALE = "scale"
# A question gives no rate of exchange, so all currencies are one unit, and `are_other_currencies` tells them apart.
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
    "yd": Unit("length", 0.9144, "yards yds yd"),
    "mi": Unit("length", 1609.344, "miles mile mi 英里"),
    "nmi": Unit("length", 1852, "nautical_miles nautical_mile nmi 海里"),
    "m/s": Unit("speed", 1, "m/s metres_per_second meters_per_second"),
    "km/h": Unit("speed", 1 / 3.6, "km/h kmh kph km_per_hour kilometres_per_hour kilometers_per_hour"),
    "mph": Unit("speed", 0.44704, "mph miles_per_hour"),
    "°C": Unit("temperature", 0, "°c ℃ celsius degrees_celsius degrees_c 摄氏度"),
    "°F": Unit("temperature", 0, "°f ℉ fahrenheit degrees_fahrenheit degrees_f 华氏度"),
    "ha": Unit("area", 1e4, "hectares hectare 公顷"),
    "acre": Unit("area", 4046.8564224, "acres acre 英亩"),
    "ml": Unit("volume", 1e-3, "millilitres milliliters ml 毫升"),
    "l": Unit("volume", 1, "litres litre liters liter l 升"),
    # These differ between countries.
    "gal": Unit("volume", 0, "gallons gallon 加仑"),
    "fl oz": Unit("volume", 0, "fl_oz fluid_ounces"),
    "B": Unit("data", 1, "bytes byte 字节"),
    "KB": Unit("data", 2**10, "kilobytes kilobyte kib kb"),
    "MB": Unit("data", 2**20, "megabytes megabyte megs mib mb 兆"),
    "GB": Unit("data", 2**30, "gigabytes gigabyte gigs gig gib gb"),
    "TB": Unit("data", 2**40, "terabytes terabyte tib tb"),
    "Wh": Unit("energy", 1, "wh"),
    "kWh": Unit("energy", 1e3, "kwh 千瓦时"),
    "MWh": Unit("energy", 1e6, "mwh"),
    "cent": Unit("money", 0.01, "cents cent pence pennies fen"),
    "money": Unit(
        "money",
        1,
        """dollars dollar bucks usd euros euro eur gbp quid yuan rmb cny yen jpy francs chf rupees inr $ € £ ¥ ￥ ₹
        美元 欧元 英镑 日元 块钱 元 块""",
    ),
    "fraction": Unit("share", 100, "fraction"),
    "percent": Unit("share", 1, "percent percentage pct % ％"),
    "thousand": Unit(SCALE, 1e3, "thousands thousand"),
    "ten thousand": Unit(SCALE, 1e4, "万元"),
    "million": Unit(SCALE, 1e6, "millions million"),
    "hundred million": Unit(SCALE, 1e8, "亿元"),
    "billion": Unit(SCALE, 1e9, "billions billion"),
}
_LENGTHS = {symbol: unit for symbol, unit in UNITS.items() if unit.dimension == "length"}
UNITS |= {f"{symbol}2": Unit("area", unit.size**2, "") for symbol, unit in _LENGTHS.items()}
UNITS |= {f"{symbol}3": Unit("volume", 1e3 * unit.size**3, "") for symbol, unit in _LENGTHS.items()}
BY_SPELLING = {each.replace("_", " "): symbol for symbol, unit in UNITS.items() for each in unit.spellings.split()}
_SAID = sorted((each for each, unit in BY_SPELLING.items() if UNITS[unit].dimension != SCALE), key=len, reverse=True)
_WORDS = [each for each in _SAID if each.isascii() and each[0].isalpha()]
_SIGNS = [re.escape(each) for each in _SAID if each not in _WORDS]
_SPELLING = re.compile(rf"(?<![a-z'’])(?!m\d)(?:{'|'.join(_WORDS)})(?![a-z])|{'|'.join(_SIGNS)}", re.IGNORECASE)
_LENGTH = "|".join(re.escape(each) for each in _SAID if BY_SPELLING[each] in _LENGTHS)
# A length that is squared or cubed: "sq ft", "cubic metres", "km²".
_POWER = re.compile(
    rf"""(?<![a-z]) (?P<before> (?P<square>square|sq\.?|平方) | cubic|cu[. ]|立方 )? [ -]?? (?P<length>{_LENGTH})
    (?(before) | \^? (?: (?P<squared>[2²]) | [3³] ) (?![.,]?\d) ) (?![a-z])""",
    re.IGNORECASE | re.VERBOSE,
)
# A sign or a word may stand for several currencies, such as all the dollars.
_CURRENCIES = {
    "USD": "usd $ dollar dollars bucks 美元",
    "CAD": "cad $ dollar dollars bucks",
    "AUD": "aud $ dollar dollars bucks",
    "EUR": "eur € euro euros 欧元",
    "GBP": "gbp £ pounds quid sterling 英镑",
    "CNY": "cny ¥ ￥ yuan rmb 人民币",
    "JPY": "jpy ¥ ￥ yen 日元",
    "CHF": "chf francs",
    "INR": "inr ₹ rupee rupees",
}
# In a name these are a date's parts, or the opposite of "max", more often than units.
_NO_UNIT_IN_A_NAME = frozenset("second minute min hour day d week month year yr t h l 年 周 天".split())


class UnitMention(NamedTuple):
    start: int
    end: int
    symbol: str


def _powers(text: str) -> Iterator[UnitMention]:
    for found in _POWER.finditer(text):
        # "M3" is a road, a car or a postcode.
        if (length := BY_SPELLING.get(found["length"].lower())) and found[0].strip() not in ("M2", "M3"):
            start = found.start("before" if found["before"] else "length")
            yield UnitMention(start, found.end(), length + ("2" if found["square"] or found["squared"] else "3"))


def find_units(text: str) -> list[UnitMention]:
    powers = list(_powers(text))
    plain = (each for each in _SPELLING.finditer(text) if not any(p.start <= each.start() < p.end for p in powers))
    found = ((each, BY_SPELLING.get(each[0].lower())) for each in plain)
    return sorted([*powers, *(UnitMention(*each.span(), symbol) for each, symbol in found if symbol)])


def unit_in_name(name: str) -> str:
    """The unit that ends a column's name, as in `price_cents` and "Weight (kg)". Of rates, only speeds have one."""
    words = identifier_words(name.replace("%", " percent "))
    phrases = (gap.join(words[-length:]) for length in (3, 2) for gap in " /" if words[length - 1 :])
    if symbol := next(filter(None, map(BY_SPELLING.get, phrases)), ""):
        return symbol
    if words[1:] and words[-1] in ("c", "f") and any(word.startswith("temp") for word in words):
        return BY_SPELLING[f"°{words[-1]}"]
    if not words or "per" in words or "/" in name:
        return ""
    spelt = ("" if is_unspaced(words[-1]) else " ").join(words)
    if len(spelt) > 2 and (power := next((each for each in _powers(spelt) if each.end == len(spelt)), None)):
        return power.symbol
    endings = ["".join(words[-length:]) for length in (3, 2, 1)] if is_unspaced(words[-1]) else [words[-1]]
    # A letter is a unit only after a word for what it measures.
    known = (each for each in endings if each not in _NO_UNIT_IN_A_NAME and (len(words) > 1 or len(each) > 2))
    return next((BY_SPELLING[each] for each in known if each in BY_SPELLING), "")


def factor(source: str, target: str) -> float | None:
    """What to multiply by, or None if they do not measure the same thing."""
    one, other = UNITS.get(source), UNITS.get(target)
    if not (one and other and one.dimension == other.dimension):
        return None
    return one.size / other.size if one.size and other.size else 1.0 if one == other else None


def are_at_odds(source: str, target: str) -> bool:
    """Whether they measure the same thing, and yet no factor converts one to the other."""
    one, other = UNITS.get(source), UNITS.get(target)
    return bool(one and other and one.dimension == other.dimension) and factor(source, target) is None


def _currencies_in(text: str) -> set[str]:
    latin = {*re.findall("[a-z]+", " ".join(identifier_words(text)))}
    return {
        code
        for code, spellings in _CURRENCIES.items()
        if any(each in (latin if each.isascii() and each.isalpha() else text) for each in spellings.split())
    }


def are_other_currencies(said: str, name: str) -> bool:
    """Whether some words and a column's name each tell a currency, and cannot mean the same one."""
    one, other = _currencies_in(said), _currencies_in(name)
    return bool(one and other) and one.isdisjoint(other)
