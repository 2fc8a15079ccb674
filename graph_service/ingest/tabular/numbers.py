"""Numbers as people of any country write them in a cell, and the plain spelling of each."""

import re
import unicodedata
from decimal import Decimal
from typing import Literal, TypeAlias

# What stands between a number's whole part and its fraction.
Mark: TypeAlias = Literal[".", ","]

_WRITTEN = re.compile(
    r"(?P<open>\()?(?P<sign>-)?(?P<before>[$€£¥])? ?(?P<late_sign>-)?(?P<digits>[0-9.,](?:[0-9.,' ]{0,60}[0-9])?)"
    r"(?P<exponent>[eE][-+][0-9]{1,3})?(?P<after> ?[%$€£¥])?(?P<close>[-)])?"
)
_DIGITS: dict[Mark, re.Pattern[str]] = {
    mark: re.compile(  # type: ignore[misc]
        # India groups by twos, but for the last three digits.
        rf"(?P<whole>0|[1-9][0-9]*|[1-9][0-9]{{0,2}}(?P<gap>[{other}' ])(?:[0-9]{{3}}(?P=gap))*[0-9]{{3}}"
        rf"|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}}|(?=[{mark}]))(?:[{mark}](?P<fraction>[0-9]+))?"
    )
    for mark, other in (".,", ",.")
}
_PLAIN = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")
_TYPOGRAPHY = str.maketrans("−–’", "--'")
_UNGROUPED = str.maketrans("", "", ".,' ")
_ORNAMENTS = " %$€£¥"


def readings(text: str) -> dict[Mark, str]:
    """Its plain spelling under each mark that makes it a number, with any currency or percent sign.

    "(1.250,50 €)" is "-1250.50 €" under the comma. "1,500" is a number under both, and "007" under neither.
    """
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY) if _has_plain_digits(text) else ""
    written = _WRITTEN.fullmatch(text)
    if not written or bool(written["open"]) != (written["close"] == ")"):
        return {}
    signs = [part for part in written.group("sign", "late_sign", "close") if part]
    if len(signs) > 1:
        return {}
    before, after = written["before"] or "", written["after"] or ""
    if after.strip() in ("$", "£", "¥"):
        before, after = after.strip(), ""
    found: dict[Mark, str] = {}
    for mark, pattern in _DIGITS.items():
        if digits := pattern.fullmatch(written["digits"]):
            plain = ".".join(filter(None, [digits["whole"].translate(_UNGROUPED) or "0", digits["fraction"]]))
            if written["exponent"]:
                plain = f"{Decimal(plain + written['exponent']).normalize():f}"
            found[mark] = f"{'-' * len(signs)}{before}{plain}{after}"
    return found


def _has_plain_digits(text: str) -> bool:
    """The ² of 10² is no 2."""
    return all(letter.isdecimal() or not letter.isdigit() for letter in text)


def is_plain(text: str) -> bool:
    return _PLAIN.fullmatch(text) is not None


def amount(cell: object) -> float | None:
    """Of a number, or of its spelling with a point."""
    if isinstance(cell, str):
        plain = readings(cell).get(".")
        return None if plain is None else float("".join(letter for letter in plain if letter not in _ORNAMENTS))
    return float(cell) if type(cell) in (int, float) else None  # type: ignore[arg-type]


def mark_of(language: str) -> Mark | None:
    # Babel's data is slow to load, and few files need it.
    from babel import Locale, UnknownLocaleError
    from babel.numbers import get_decimal_symbol

    try:
        return "," if get_decimal_symbol(Locale.parse(language, sep="-")) == "," else "."
    except (UnknownLocaleError, ValueError):
        return None
