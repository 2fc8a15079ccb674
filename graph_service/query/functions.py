"""What each function of a query means. None of these is given a missing value, and any may give one."""

import fnmatch
import math
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any, TypeAlias

from graph_service.query.values import read_number

Number: TypeAlias = int | float

# A double only comes near 2.675. So little more puts it past the half, where people take it to be.
ROUNDING_NUDGE = 1.000000000000001
# An exact sum keeps this many decimals more than its values were seen to have, for those that a sample missed.
SPARE_DECIMALS = 3
# No function makes longer text.
LONGEST_TEXT = 1 << 21
_GLOB = {"%": "*", "_": "?", "*": "[*]", "?": "[?]", "[": "[[]"}


def fitted(number: Number) -> Number | None:
    """Past 64 bits a whole number becomes a double, and past that it is missing."""
    if isinstance(number, int):
        return number if -(2**63) <= number < 2**63 else float(number)
    return number if math.isfinite(number) else None


def _round(number: Number, digits: int) -> Number | None:
    return number if isinstance(number, int) else fitted(round(number * ROUNDING_NUDGE, digits) + 0.0)


def _remainder(number: Number, divisor: Number) -> Number | None:
    return (-1 if number < 0 else 1) * (abs(number) % abs(divisor)) if divisor else None


def _power(base: Number, exponent: Number) -> Number | None:
    try:
        return math.pow(base, exponent)
    except (ValueError, OverflowError):
        return None


def _substring(text: str, start: Number, length: Number | None = None) -> str:
    """The characters at those of the places that the text has."""
    end = len(text) if length is None else max(int(start) - 1 + int(length), 0)
    return text[max(int(start) - 1, 0) : end]


def _replace(text: str, old: str, new: str) -> str | None:
    if not old:
        return text
    return text.replace(old, new) if len(text) + text.count(old) * (len(new) - len(old)) <= LONGEST_TEXT else None


def _concat(*texts: str) -> str | None:
    return "".join(texts) if sum(map(len, texts)) <= LONGEST_TEXT else None


def _digits(number: Number) -> str:
    return str(int(number)) if number == int(number) else format(Decimal(f"{number:.15g}"), "f")


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": lambda number: fitted(abs(number)),
    "floor": lambda number: fitted(math.floor(number)),
    "ceiling": lambda number: fitted(math.ceil(number)),
    "truncate": lambda number: fitted(math.trunc(number)),
    "round": _round,
    "remainder": _remainder,
    "power": _power,
    "sqrt": lambda number: math.sqrt(number) if number >= 0 else None,
    "digits": _digits,
    "number": read_number,
    "upper": str.upper,
    "trim": lambda text: text.strip(" "),
    "length": len,
    "position": lambda text, part: text.find(part) + 1,
    "substring": _substring,
    "replace": _replace,
    "concat": _concat,
}


def pattern_parts(pattern: str) -> list[tuple[str, bool]]:
    """Each character of a LIKE pattern, and whether it is a wildcard."""
    return [(part[-1], part in ("%", "_")) for part in re.findall(r"\\.|.", pattern, re.DOTALL)]


def as_glob(pattern: str) -> str:
    return "".join(_GLOB[sign] if wild or sign in "*?[" else sign for sign, wild in pattern_parts(pattern))


def like(pattern: str) -> Callable[[str], bool]:
    # fnmatch writes an expression that does not backtrack, however many wildcards there are.
    fits = re.compile(fnmatch.translate(as_glob(pattern))).match
    return lambda text: fits(text) is not None
