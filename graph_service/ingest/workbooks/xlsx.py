"""Surveys the sheets of an Office Open XML workbook."""

import posixpath
import zipfile
from array import array
from collections.abc import Sequence
from functools import lru_cache, reduce

from graph_service.ingest.limits import MOST_FIELDS, MOST_SHEET_CHARACTERS, too_long
from graph_service.ingest.workbooks.survey import (
    BUILT_IN_PERCENTS,
    Merge,
    Survey,
    check_cell,
    check_count,
    local,
    shows_percent,
    walk,
)

_TRUE = ("1", "true")
_DIGITS = "0123456789"


@lru_cache(MOST_FIELDS)
def _column(letters: str) -> int:
    return reduce(lambda number, letter: number * 26 + ord(letter) - ord("A") + 1, letters.upper()[:8], 0) - 1


def _place(reference: str) -> tuple[int, int]:
    letters = reference.rstrip(_DIGITS)
    return int(reference[len(letters) :]) - 1, _column(letters)


class Workbook:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._parts = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
        targets = {link["Id"]: link["Target"] for link in self._all("xl/_rels/workbook.xml.rels", "Relationship")}
        self._sheets = {
            sheet["name"]: posixpath.normpath(posixpath.join("/xl", targets.get(sheet["id"], ""))).lstrip("/").lower()
            for sheet in self._all("xl/workbook.xml", "sheet")
        }
        self._asks_for_results = any(
            found.get("fullCalcOnLoad") in _TRUE for found in self._all("xl/workbook.xml", "calcPr")
        )
        self._percent_styles = self._read_styles()
        self._lengths = self._read_strings()

    def _all(self, part: str, tag: str) -> list[dict[str, str]]:
        """The attributes of each such element."""
        found = []

        def start(name: str, attributes: dict[str, str]) -> None:
            if local(name) == tag:
                found.append({local(key): value for key, value in attributes.items()})

        if part in self._parts:
            walk(self._archive, self._parts[part], start)
        return found

    def _read_styles(self) -> set[str]:
        percents, formats, section = set(map(str, BUILT_IN_PERCENTS)), list[str](), ""

        def start(name: str, attributes: dict[str, str]) -> None:
            nonlocal section
            tag = local(name)
            if tag in ("numFmts", "cellStyleXfs", "cellXfs", "dxfs"):
                section = tag
            elif (section, tag) == ("numFmts", "numFmt") and shows_percent(attributes["formatCode"]):
                percents.add(attributes["numFmtId"])
            elif (section, tag) == ("cellXfs", "xf"):
                formats.append(attributes.get("numFmtId", ""))

        if part := self._parts.get("xl/styles.xml"):
            walk(self._archive, part, start)
        return {str(style) for style, number_format in enumerate(formats) if number_format in percents}

    def _read_strings(self) -> Sequence[int]:
        """The length of each shared string. One is stored once, and read once for each cell that has it."""
        lengths = array("L")

        def start(name: str, attributes: dict[str, str]) -> None:
            if local(name) == "si":
                lengths.append(0)

        def text(content: str) -> None:
            if lengths:
                lengths[-1] += len(content)
                check_cell(lengths[-1])

        if part := self._parts.get("xl/sharedstrings.xml"):
            if self._archive.getinfo(part).file_size > MOST_SHEET_CHARACTERS:
                raise too_long("the workbook's text", MOST_SHEET_CHARACTERS)
            check_count(self._archive, part, (b"<si",))
            walk(self._archive, part, start, text)
        return lengths

    def survey(self, name: str) -> Survey:
        part, reader = self._parts[self._sheets[name]], _SheetReader(self._percent_styles, self._lengths)
        check_count(self._archive, part, (b"</c>", b":c>"))
        walk(self._archive, part, reader.start, reader.text)
        reader.end_cell()
        # Libraries that calculate nothing save 0 for every formula, and ask to have them worked out on opening.
        if self._asks_for_results and not reader.has_results:
            reader.survey.unsaved += reader.zeros
        return reader.survey


class _SheetReader:
    def __init__(self, percent_styles: set[str], lengths: Sequence[int]) -> None:
        self._percent_styles, self._lengths = percent_styles, lengths
        self.survey = Survey()
        # The formulas whose result is 0, and whether any has another.
        self.zeros: list[tuple[int, int]] = []
        self.has_results = False
        self._row = self._column = -1
        self._cell: dict[str, str] = {}
        self._value = ""
        self._in_value = self._has_formula = False

    def start(self, name: str, attributes: dict[str, str]) -> None:
        tag = local(name)
        self._in_value = tag in ("v", "t")
        if tag == "c":
            self.end_cell()
            self._cell, reference = attributes, attributes.get("r")
            self._row, self._column = _place(reference) if reference else (self._row, self._column + 1)
        elif tag == "f":
            # With a prefix of its own, it is a sparkline's or a rule's, after the cells.
            self._has_formula |= name != "xm:f"
        elif tag == "row":
            self.end_cell()
            self._row, self._column = int(attributes.get("r", self._row + 2)) - 1, -1
            self.survey.hidden_rows += attributes.get("hidden") in _TRUE
        elif tag == "col" and (attributes.get("hidden") in _TRUE or not float(attributes.get("width", 1))):
            self.survey.hidden_columns.update(range(int(attributes["min"]) - 1, int(attributes["max"]))[:MOST_FIELDS])
        elif tag == "mergeCell":
            first, _, last = attributes["ref"].partition(":")
            self.survey.merges.append(Merge(*_place(first), *_place(last or first)))

    def text(self, content: str) -> None:
        if self._in_value:
            self._value += content
            check_cell(len(self._value))

    def end_cell(self) -> None:
        value, survey, place = self._value.strip(), self.survey, (self._row, self._column)
        if value or self._has_formula:
            survey.reach(*place)
            kind = self._cell.get("t", "n")
            survey.hold(self._lengths[int(value)] if kind == "s" and value else len(value))
            if self._cell.get("s", "0") in self._percent_styles:
                survey.percents.append(place)
            if self._has_formula:
                self._see_result(value, kind)
        self._value, self._has_formula = "", False

    def _see_result(self, value: str, kind: str) -> None:
        if not value and kind != "str":
            self.survey.unsaved.append((self._row, self._column))
        elif value == "0":
            self.zeros.append((self._row, self._column))
        else:
            self.has_results = True
