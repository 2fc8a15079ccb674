"""The cells of a CSV file, a Parquet file or a workbook's sheet, before anything is made of them."""

import csv
import glob
import re
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import dropwhile, islice
from typing import Any, Literal, TypeAlias

from graph_service.ingest.formats.source import Source, decoded, file_stem
from graph_service.ingest.limits import MOST_CELL_CHARACTERS, MOST_FIELDS, too_long
from graph_service.ingest.workbooks import WORKBOOKS, Sheet, sheets
from graph_service.ingest.workbooks.survey import Merge
from graph_service.stores.records import BadRecordError
from service_runtime.language.spelling import quote
from service_runtime.settings.plugins import needs_extra

# An empty cell is "". In a CSV file every cell is text.
Row: TypeAlias = Sequence[Any]
NumberedRows: TypeAlias = Generator[tuple[int, Row], None, None]

SUFFIXES = (".csv", ".tsv", ".parquet", *WORKBOOKS)
# Enough to see past the titles, and what the rows are like.
FIRST_ROWS = 100
_LINES_ABOVE_HEADER = 20
# Twice this is within the limit on a cell, which is what a line is under the wrong delimiter.
_FIRST_CHARACTERS = MOST_CELL_CHARACTERS // 2
_DELIMITERS = ",;\t|"
_DECLARED_DELIMITER = re.compile(r'"?sep=(.)"?\s*')
_UNNAMED_SHEET = re.compile(r"(sheet|tabelle|feuille?|hoja|foglio|planilha|blad|лист|工作表) ?\d*", re.IGNORECASE)
_PARQUET_BATCH = 10_000


@dataclass(frozen=True)
class Grid:
    """`read` starts again each time, and numbers the rows as the person sees them."""

    name: str
    source: Source
    kind: Literal["text", "sheet", "parquet"]
    read: Callable[[], NumberedRows]
    _sheet: Sheet | None = None

    @property
    def sheet(self) -> str:
        return self._sheet.name if self._sheet else ""

    @property
    def is_hidden(self) -> bool:
        return bool(self._sheet and self._sheet.is_hidden)

    def hidden_columns(self) -> set[int]:
        return self._sheet.survey.hidden_columns if self._sheet else set()

    def merges(self) -> Sequence[Merge]:
        return self._sheet.survey.merges if self._sheet else ()

    def notes(self, headings: Sequence[str]) -> Iterator[str]:
        """What a person should know of a sheet's hidden parts."""
        if not self._sheet:
            return
        survey = self._sheet.survey
        if hidden := [quote(heading) for at, heading in enumerate(headings) if heading and at in survey.hidden_columns]:
            yield f"hidden columns were left out: {', '.join(hidden)}"
        if survey.hidden_rows:
            yield f"hidden rows, which were read like the others: {survey.hidden_rows:,}"

    def point_at(self, number: int) -> None:
        """Makes an error name this row, or none for 0."""
        source = self.source
        source.sheet, source.line, source.unit = self.sheet, number, "line" if self.kind == "text" else "row"


def grids(source: Source) -> Iterator[Grid]:
    if source.suffix in WORKBOOKS:
        yield from _sheets(source)
    elif source.suffix == ".parquet":
        yield Grid(file_stem(source.path), source, "parquet", partial(_parquet_rows, source))
    else:
        yield Grid(file_stem(source.path), source, "text", partial(_text_rows, source))


def _parsed(lines: Iterable[str], delimiter: str, strict: bool) -> Any:
    csv.field_size_limit(max(csv.field_size_limit(), MOST_CELL_CHARACTERS + 1))
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _invalid(error: csv.Error) -> BadRecordError:
    if "field limit" in str(error):
        return too_long("a cell, or what follows an unclosed quote,", MOST_CELL_CHARACTERS)
    return BadRecordError(f"not valid CSV: {error}")


def first_lines(source: Source, count: int = _LINES_ABOVE_HEADER) -> list[str]:
    """Fewer, and cut, if they are very long."""
    lines, room = [], _FIRST_CHARACTERS
    with source.text(newline="") as file:
        for line in islice(file, count):
            lines.append(line[:_FIRST_CHARACTERS])
            if (room := room - len(line)) < 0:
                break
    return lines


def cells_of(line: str, delimiter: str) -> list[str]:
    return next(_parsed([line], delimiter, strict=False), [])


def delimited_rows(source: Source, delimiter: str, skipped: int = 0) -> Generator[tuple[int, list[str]], None, None]:
    """After the lines that are `skipped`, each row with the number of its first line."""
    source.delimiter, line = delimiter, skipped + 1
    binary, meter = source.metered("a row")
    with decoded(binary, newline="") as file:
        rows = _parsed(islice(file, skipped, None), delimiter, strict=True)
        try:
            for row in rows:
                if len(row) > MOST_FIELDS:
                    raise BadRecordError(f"the row has {len(row):,} fields, over the limit of {MOST_FIELDS:,}")
                yield line, row
                line, meter.taken = skipped + rows.line_num + 1, 0
        except (csv.Error, BadRecordError) as error:
            source.line = line
            raise _invalid(error) if isinstance(error, csv.Error) else error from None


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
    first = first_lines(source, FIRST_ROWS)
    declared = _DECLARED_DELIMITER.fullmatch(first[0]) if first else None
    delimiter = declared[1] if declared else _delimiter(first, "\t" if source.suffix == ".tsv" else ",")
    with closing(delimited_rows(source, delimiter, skipped=bool(declared))) as rows:
        for line, row in rows:
            yield line, [*map(str.strip, row)]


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
    found = deque(sheets(source))
    shown = [sheet.name for sheet in found if not sheet.is_hidden]
    # Where nobody named the sheets, the file's name says more.
    named_by_file = shown[:1] if all(map(_UNNAMED_SHEET.fullmatch, shown)) else []
    # Taken off the list, so that only one sheet's cells are held at a time.
    while found:
        sheet = found.popleft()
        table = file_stem(source.path) if sheet.name in named_by_file else sheet.name.strip()
        grid = Grid(table, source, "sheet", partial(_sheet_rows, sheet), sheet)
        grid.point_at(0)
        yield grid


def _sheet_rows(sheet: Sheet) -> NumberedRows:
    yield from enumerate(sheet.cells, 1)
