"""The SQLite type of a column, chosen so that no value changes by being stored."""

import json
import math
import re
from collections.abc import Callable, Iterable
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from graph_service.stores.records import as_value

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")
_FRACTION = re.compile(r"-?[0-9]+(\.[0-9]+)?(e[-+][0-9]+)?")
_INTEGERS = range(-(2**63), 2**63)
# The first type that holds all of a column's kinds of value. NUMERIC keeps 2 and 2.5 as they are, but not 2.0.
_TYPES = [
    ("TEXT", {"text"}),
    ("INTEGER", {"integer"}),
    ("REAL", {"fraction", "whole float"}),
    ("NUMERIC", {"integer", "fraction"}),
    ("BOOLEAN", {"boolean"}),
    ("DATE", {"date"}),
    ("TIMESTAMP", {"date", "timestamp"}),
    ("BLOB", {"blob"}),
]


def _kind_of_text(text: str) -> str:
    if _INTEGER.fullmatch(text):
        return "integer" if int(text) in _INTEGERS else "text"
    if _FRACTION.fullmatch(text) and repr(float(text)) == text != "-0.0":
        return _kind_of_value(float(text))
    return "text"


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


class ColumnType:
    """Learns a column's type from all of its cells. Those of a CSV file are `written` as text."""

    def __init__(self, written: bool, may_mix: bool) -> None:
        self._written, self._may_mix = written, may_mix
        self._kinds: set[str] = set()

    @property
    def is_empty(self) -> bool:
        return not self._kinds

    def see(self, cells: Iterable[Any]) -> None:
        if not self._written:
            self._kinds.update(_kind_of_value(cell) for cell in cells if cell != "")
        elif "text" not in self._kinds:
            self._kinds.update(map(_kind_of_text, set(cells) - {""}))

    @property
    def declared(self) -> str:
        """A sheet's column of numbers and text declares no type, and keeps both."""
        return next((name for name, kinds in _TYPES if self._kinds <= kinds), "" if self._may_mix else "TEXT")

    @property
    def convert(self) -> Callable[[Any], object]:
        """For a cell that is not empty."""
        converters: dict[str, Callable[[Any], object]] = {
            "INTEGER": int,
            "REAL": float,
            "NUMERIC": _as_number,
            "BOOLEAN": int,
            "BLOB": bytes,
            "": _as_it_is,
        }
        return converters.get(self.declared, str if self._written else _as_text)
