"""Surveys the sheets of an OpenDocument spreadsheet, where one element may stand for many rows or cells."""

import zipfile
from itertools import product

from graph_service.ingest.limits import MOST_FIELDS
from graph_service.ingest.workbooks.survey import Merge, Survey, check_cell, check_count, check_together, walk

CONTENT = "content.xml"


def surveys(archive: zipfile.ZipFile) -> dict[str, Survey]:
    """Of all sheets, since calamine reads them all on opening."""
    reader = _Reader()
    check_count(archive, CONTENT, (b"<table:table-cell",))
    walk(archive, CONTENT, reader.start, reader.text)
    check_together(reader.surveys.values())
    return reader.surveys


class _Reader:
    def __init__(self) -> None:
        self.surveys: dict[str, Survey] = {}
        self._survey = Survey()
        self._rows = self._columns = range(0)
        self._length = 0

    def start(self, name: str, attributes: dict[str, str]) -> None:
        is_hidden = attributes.get("table:visibility", "visible") != "visible"
        if name == "table:table":
            self._survey = self.surveys[attributes.get("table:name", "")] = Survey()
            self._rows = self._columns = range(0)
        elif name == "table:table-row":
            self._rows = _following(self._rows, attributes.get("table:number-rows-repeated"))
            self._columns = range(0)
            self._survey.hidden_rows += len(self._rows) * is_hidden
        elif name in ("table:table-column", "table:table-cell", "table:covered-table-cell"):
            self._columns = _following(self._columns, attributes.get("table:number-columns-repeated"))
            if name != "table:table-column":
                self._cell(attributes)
            elif is_hidden:
                self._survey.hidden_columns.update(self._columns[:MOST_FIELDS])
        elif name == "text:s":
            self._hold(int(attributes.get("text:c", 1)))

    def _cell(self, attributes: dict[str, str]) -> None:
        survey, rows, columns, kind = self._survey, self._rows, self._columns, attributes.get("office:value-type")
        self._length = 0
        if not (kind or "table:formula" in attributes or "office:value" in attributes):
            return
        survey.reach(rows[-1], columns[-1])
        self._hold(len(attributes.get("office:string-value", "")))
        if kind == "percentage":
            survey.percents += product(rows, columns)
        height, width = (int(attributes.get(f"table:number-{way}-spanned", 1)) for way in ("rows", "columns"))
        if height * width > 1:
            survey.merges.append(Merge(rows[0], columns[0], rows[0] + height - 1, columns[0] + width - 1))

    def text(self, content: str) -> None:
        self._hold(len(content))

    def _hold(self, characters: int) -> None:
        self._length += characters
        check_cell(self._length)
        self._survey.hold(characters * len(self._rows) * len(self._columns))


def _following(last: range, repeats: str | None) -> range:
    return range(last.stop, last.stop + int(repeats or 1))
