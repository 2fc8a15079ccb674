"""The cells of a CSV file, a Parquet file or a workbook's sheet, before anything is made of them."""

import csv
import glob
import re
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import dropwhile, islice
from typing import Any, Literal, TypeAlias

from graph_service.ingest.formats.source import Source, file_stem
from graph_service.stores.records import MOST_VALUE_BYTES, BadRecordError
from service_runtime.plugins import needs_extra
from service_runtime.spelling import quote

# An empty cell is "". In a CSV file every cell is text.
Row: TypeAlias = Sequence[Any]
NumberedRows: TypeAlias = Generator[tuple[int, Row], None, None]

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
SUFFIXES = (".csv", ".tsv", ".parquet", *WORKBOOKS)
# Enough to see past the titles, and what the rows are like.
FIRST_ROWS = 100
_DELIMITERS = ",;\t|"
_DECLARED_DELIMITER = re.compile(r'"?sep=(.)"?\s*')
_UNNAMED_SHEET = re.compile(r"(sheet|tabelle|feuille?|hoja|foglio|planilha|blad|лист|工作表) ?\d*", re.IGNORECASE)
_PARQUET_BATCH = 10_000
# Beyond this a float no longer holds every whole number.
_EXACT_FLOATS = 2**53


@dataclass(frozen=True)
class Grid:
    """`read` starts again each time, and numbers the rows as the person sees them."""

    name: str
    source: Source
    kind: Literal["text", "sheet", "parquet"]
    read: Callable[[], NumberedRows]
    sheet: str = ""

    def point_at(self, number: int) -> None:
        """Makes an error name this row, or none for 0."""
        if self.kind == "text":
            self.source.line = number
        else:
            self.source.sheet = self.sheet
            parts = f"sheet {quote(self.sheet)}" if self.sheet else "", f"row {number}" if number else ""
            self.source.place = ", ".join(filter(None, parts))


def grids(source: Source) -> Iterator[Grid]:
    if source.suffix in WORKBOOKS:
        yield from _sheets(source)
    elif source.suffix == ".parquet":
        yield Grid(file_stem(source.path), source, "parquet", partial(_parquet_rows, source))
    else:
        yield Grid(file_stem(source.path), source, "text", partial(_text_rows, source))


def _parsed(lines: Iterable[str], delimiter: str, strict: bool) -> Any:
    csv.field_size_limit(max(csv.field_size_limit(), MOST_VALUE_BYTES + 1))
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _delimiter(lines: Sequence[str], usual: str) -> str:
    """The one that gives the most rows of one width."""

    def fit(delimiter: str) -> tuple[int, bool, int]:
        widths = [len(row) for row in _parsed(lines, delimiter, strict=False) if row]
        below_titles = list(dropwhile(lambda width: width == 1, widths))
        width, rows = Counter(below_titles).most_common(1)[0] if below_titles else (1, 0)
        # In a table of one column, a value may hold any of them.
        is_chance = width == 1 or (rows == 1 and widths[0] == 1)
        return (0, delimiter == usual, 0) if is_chance else (rows, delimiter == usual == "\t", width)

    return max(_DELIMITERS, key=fit)


def _text_rows(source: Source) -> NumberedRows:
    line = 1
    try:
        with source.text(newline="") as file:
            first = list(islice(file, FIRST_ROWS))
        declared = _DECLARED_DELIMITER.fullmatch(first[0]) if first else None
        delimiter = declared[1] if declared else _delimiter(first, "\t" if source.suffix == ".tsv" else ",")
        with source.text(newline="") as file:
            rows = _parsed(file, delimiter, strict=True)
            for row in rows:
                if line > 1 or not declared:
                    yield line, [*map(str.strip, row)]
                line = rows.line_num + 1
    except csv.Error as error:
        source.line = line
        raise BadRecordError(f"not valid CSV: {error}") from None


def _parquet_rows(source: Source) -> NumberedRows:
    with needs_extra("parquet", "reading Parquet"):
        import duckdb

    try:
        with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
            connection.execute("SET TimeZone = 'UTC'")
            path = glob.escape(str(source.path.resolve()))
            rows = connection.execute("SELECT * FROM read_parquet(?, hive_partitioning = false)", [path])
            yield 0, [column[0] for column in rows.description]
            number = 0
            while batch := rows.fetchmany(_PARQUET_BATCH):
                for row in batch:
                    number += 1
                    # Data frames write NaN for a missing number.
                    yield number, ["" if cell is None or cell != cell else cell for cell in row]
    except duckdb.Error as error:
        raise BadRecordError(f"not a readable Parquet file: {str(error).splitlines()[0]}") from None


def _sheets(source: Source) -> Iterator[Grid]:
    with needs_extra("excel", "reading a workbook"):
        import python_calamine as calamine

    try:
        with source.binary() as file:
            workbook = calamine.CalamineWorkbook.from_filelike(file)
        names = [sheet.name for sheet in workbook.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
        unnamed = [name for name in names if _UNNAMED_SHEET.fullmatch(name)]
        for name in names:
            cells = workbook.get_sheet_by_name(name).to_python(skip_empty_area=False)
            # Where nobody named the sheets, the file's name says more.
            is_only = unnamed == names and name == names[0]
            table = file_stem(source.path) if is_only else name.strip()
            yield Grid(table, source, "sheet", partial(_sheet_rows, cells), name)
    except calamine.CalamineError as error:
        source.place = ""
        raise BadRecordError(f"not a readable workbook: {error}") from None


def _sheet_rows(cells: Sequence[Row]) -> NumberedRows:
    for number, row in enumerate(cells, 1):
        yield number, [*map(_sheet_cell, row)]


def _sheet_cell(cell: object) -> object:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) <= _EXACT_FLOATS:
        return int(cell)
    return cell.strip() if isinstance(cell, str) else cell
