"""The SQLite type of a column, chosen so that no value changes by being stored."""

import json
import math
import re
from collections.abc import Callable, Iterable
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from graph_service.ingest.tabular.spelling import Spelling
from graph_service.query.profile.notations import names_codes
from graph_service.stores.records import as_value

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")
_FRACTION = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?(e[-+][0-9]+)?")
_SHORT_NUMBERS = re.compile(r"(?:-?(?:0|[1-9][0-9]{0,8})(?:\.[0-9]{1,4})?\0)*+")
_INTEGERS = range(-(2**63), 2**63)
# Any decimal of so many digits comes back from a float as it went in.
_EXACT_DIGITS = 15
# A "padded" fraction ends in a zero, as 1.50 does.
_NUMBERS = frozenset({"integer", "fraction", "whole float", "padded"})
# The first type that holds all of a column's kinds of value.
_TYPES = [
    ("TEXT", {"text"}),
    ("INTEGER", {"integer"}),
    ("REAL", {"fraction", "whole float"}),
    ("NUMERIC", {"integer", "fraction", "whole float"}),
    ("BOOLEAN", {"boolean"}),
    ("DATE", {"date"}),
    ("TIMESTAMP", {"date", "timestamp"}),
    ("BLOB", {"blob"}),
]


def _kind_of_text(text: str) -> str:
    if _INTEGER.fullmatch(text):
        return "integer" if int(text) in _INTEGERS else "text"
    if not _FRACTION.fullmatch(text):
        return "text"
    if repr(number := float(text)) == text:
        return _kind_of_value(number)
    return "padded" if "." in text and "e" not in text and len(text) <= _EXACT_DIGITS + 1 else "text"


def _kind_of_value(cell: object) -> str:
    match cell:
        case bool():
            return "boolean"
        case int() if cell in _INTEGERS:
            return "integer"
        case float() if math.isfinite(cell):
            return "whole float" if cell.is_integer() else "fraction"
        case Decimal() if cell == int(cell) and int(cell) in _INTEGERS:
            return "integer"
        case Decimal() if Decimal(repr(float(cell))) == cell:
            return "fraction"
        case datetime():
            return "timestamp"
        case date():
            return "date"
        case bytes():
            return "blob"
    return "text"


def _as_text(cell: object) -> str:
    value = as_value(cell)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _as_number(cell: Any) -> int | float:
    kind = _kind_of_text(cell) if isinstance(cell, str) else _kind_of_value(cell)
    return int(cell) if kind == "integer" else float(cell)


def _as_it_is(cell: object) -> object:
    return cell if type(cell) in (int, float) else _as_text(cell)


def _as_number_or_text(cell: object) -> object:
    return _as_number(cell) if isinstance(cell, str) and _kind_of_text(cell) in _NUMBERS else _as_it_is(cell)


def _of_each_shape(cells: Iterable[Any]) -> Iterable[Any]:
    """Of short, plain numbers, the length, the point's place and the last digit say all."""
    distinct = set(cells) - {""}
    if not _SHORT_NUMBERS.fullmatch("".join(f"{cell}\0" for cell in distinct)):
        return distinct
    return {(len(text := str(cell)), text.find("."), text[0], text[-1]): cell for cell in distinct}.values()


class ColumnType:
    """Learns a column's type from all of its cells. With no `spelling`, the file declares it, and text is text."""

    def __init__(self, spelling: Spelling | None, may_mix: bool) -> None:
        self._spelling, self._may_mix = spelling, may_mix
        self._has_amounts = bool(spelling and spelling.is_numeric)
        self._has_strays = bool(spelling and spelling.is_numeric and spelling.others + spelling.moments)
        self._kinds: set[str] = set()
        # How many digits its numbers have before the point, at most, and after it.
        self._whole, self._scales = 0, set[int]()

    @property
    def is_empty(self) -> bool:
        return not self._kinds

    @property
    def has_figures(self) -> bool:
        return self._has_amounts or self._kinds <= _NUMBERS

    def see(self, cells: Iterable[Any]) -> None:
        if "text" in self._kinds and not (self._may_mix or self._has_strays):
            return
        for cell in _of_each_shape(cells) if self._spelling else cells:
            if cell == "":
                continue
            kind = _kind_of_text(cell) if self._spelling and isinstance(cell, str) else _kind_of_value(cell)
            self._kinds.add(kind)
            if kind in _NUMBERS:
                whole, _, fraction = (text := str(cell)).lstrip("-").partition(".")
                self._whole = max(self._whole, _EXACT_DIGITS if "e" in text.lower() else len(whole))
                self._scales.add(len(fraction))

    @property
    def _keeps_padding(self) -> bool:
        """Version 1.10 is not version 1.1. Amounts are padded to one length."""
        if "padded" not in self._kinds or not self._spelling or self._spelling.respells_numbers:
            return False
        return len(self._scales - {0}) > 1 or names_codes(self._spelling.heading)

    @property
    def declared(self) -> str:
        """A column of numbers and text declares no type, and keeps both. A decimal's scale lets sums be exact."""
        kinds, scale = self._kinds, max(self._scales, default=0)
        if kinds <= _NUMBERS and kinds - {"integer"} and not self._keeps_padding:
            if scale and self._whole + scale <= _EXACT_DIGITS:
                return f"DECIMAL({self._whole + scale}, {scale})"
            kinds = {"fraction" if kind == "padded" else kind for kind in kinds}
        mixes = self._may_mix or self._has_strays
        return next((name for name, held in _TYPES if kinds <= held), "" if mixes else "TEXT")

    @property
    def convert(self) -> Callable[[Any], object]:
        """For a cell that is not empty."""
        converters: dict[str, Callable[[Any], object]] = {
            "INTEGER": int,
            "REAL": float,
            "DECIMAL": float,
            "NUMERIC": _as_number,
            "BOOLEAN": int,
            "BLOB": bytes,
            "": _as_number_or_text if self._has_strays else _as_it_is,
        }
        is_written = self._spelling and not self._may_mix
        return converters.get(self.declared.partition("(")[0], str if is_written else _as_text)
