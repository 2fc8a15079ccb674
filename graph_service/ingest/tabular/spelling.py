"""Learns from all of a column's cells how it writes numbers and missing values, and spells them plainly."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from graph_service.ingest.tabular.layout import MOMENT
from graph_service.ingest.tabular.numbers import Mark, is_plain, readings
from graph_service.ingest.workbooks import UNSAVED
from graph_service.query.profile.notations import names_codes
from graph_service.query.values import read_number

# Only a program writes these, so they are missing values in any column.
_ERRORS = frozenset(r"NULL \N NaN #N/A #DIV/0! #VALUE! #REF! #NAME? #NUM! #NULL! #SPILL! #CALC!".split())
# These are missing values among numbers or dates. Elsewhere NA may be Namibia, and None an answer.
_MARKERS = frozenset("na n/a n.a. <na> nan nat null (null) none nil missing unknown - -- – — ? . .. ...".split())
_LONGEST_MARKER = max(map(len, _ERRORS | _MARKERS))
# Such as 1,2,3 or 10.0.0.1 or 007. Beside these, 1,2 is no fraction.
_LISTED_OR_PADDED = re.compile(r"[0-9]+([.,] ?[0-9]+){2,}|[0-9]+, [0-9]+|0[0-9]+")
_SHORT_CODE = re.compile(r"[A-Z]{2,5}")
_STARTS_A_NUMBER = frozenset("(-.,$€£¥−–－￥")


def _is_marker(text: str) -> bool:
    return len(text) <= _LONGEST_MARKER and (text in _ERRORS or text.lower() in _MARKERS)


@dataclass
class Spelling:
    """A place is a row's number. Once it has seen every cell, set `mark` and `missing`, and it can respell them."""

    heading: str
    numbers: int = 0
    moments: int = 0
    others: int = 0
    markers: Counter[str] = field(default_factory=Counter)
    # The marks that some cell can only be read with, and the first cell that reads differently under each.
    proven: set[Mark] = field(default_factory=set)
    ambiguous: tuple[int, str] | None = None
    first_other: int = 0
    first_unsaved: int = 0
    has_codes: bool = False
    has_only_short_codes: bool = True
    # Whether each number so far is plain as it is, if the mark is a point.
    is_plain: bool = True

    mark: Mark = "."
    missing: Collection[str] = ()

    def see(self, places: Sequence[int], cells: Sequence[Any]) -> None:
        for cell, count in Counter(cells).items():
            if not isinstance(cell, str):
                self.numbers += count * (type(cell) in (int, float))
                self.moments += count * hasattr(cell, "isoformat")
                if cell is UNSAVED:
                    self.first_unsaved = self.first_unsaved or places[cells.index(cell)]
            elif cell.isdecimal() and cell[0] != "0" and cell.isascii():
                self.numbers += count
            elif not cell:
                continue
            elif _is_marker(cell):
                self.markers[cell] += count
            elif not (cell[0].isdecimal() or cell[0] in _STARTS_A_NUMBER) or not (marks := self._marks(cell)):
                self._see_text(cell, count)
                if self.others and not self.first_other:
                    self.first_other = places[cells.index(cell)]
            else:
                self.numbers += count
                if len(marks) == 1:
                    self.proven.update(marks)
                elif not self.ambiguous and len(set(marks.values())) > 1:
                    self.ambiguous = places[cells.index(cell)], cell

    def _marks(self, cell: str) -> dict[Mark, str]:
        if is_plain(cell) and "." in cell and cell[-4:-3] != ".":
            return {".": cell}  # most of a large file, in a fifth of the time
        found = readings(cell)
        self.is_plain &= not found or found.get(".") == cell
        return found

    def _see_text(self, text: str, count: int) -> None:
        # Most columns of text show at once that they are nothing else.
        if self.others <= self.numbers + self.moments + 100:
            if MOMENT.fullmatch(text):
                self.moments += count
                return
            self.has_codes |= bool(_LISTED_OR_PADDED.fullmatch(text))
            self.has_only_short_codes &= bool(_SHORT_CODE.fullmatch(text))
        self.others += count

    @property
    def is_numeric(self) -> bool:
        """Whether it is of amounts, though some cells may hold something else."""
        return self.numbers > self.others + self.moments and not (self.has_codes or names_codes(self.heading))

    @property
    def is_text(self) -> bool:
        return self.numbers + self.moments <= self.others

    def missing_values(self, elsewhere: Collection[str]) -> set[str]:
        """A marker counts in a column of text too if it is one of those that the table's numbers have `elsewhere`."""
        if not self.is_text:
            return set(self.markers)
        among_codes = self.others and self.has_only_short_codes
        return {text for text in self.markers if text in _ERRORS or (text in elsewhere and not among_codes)}

    @property
    def respells_numbers(self) -> bool:
        return self.is_numeric and not (self.is_plain and self.mark == ".")

    def respelled(self, cells: Sequence[Any]) -> Sequence[Any]:
        """A missing value becomes an empty cell."""
        if not (self.missing or self.respells_numbers or (self.others and not _is_ascii(cells))):
            return cells
        changed = {cell: self.respell(cell) for cell in set(cells) if isinstance(cell, str)}
        return [changed.get(cell, cell) for cell in cells]

    def respell(self, text: str) -> str:
        if text in self.missing:
            return ""
        if self.respells_numbers and (found := readings(text)):
            plain = found.get(self.mark) or next(iter(found.values()))
            # An amount with a sign stays text, so it may as well stay as it is, if queries read it rightly.
            return text if not is_plain(plain) and read_number(text) == read_number(plain) else plain
        # macOS writes an accent apart from its letter.
        return unicodedata.normalize("NFC", text)


def _is_ascii(cells: Sequence[Any]) -> bool:
    return "".join(map(str, cells)).isascii()
