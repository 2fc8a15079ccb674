"""What a sheet holds besides its values, and whether it is within the limits. Rows and columns count from 0."""

import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import NamedTuple
from xml.parsers import expat

from graph_service.ingest.limits import (
    MOST_CELL_CHARACTERS,
    MOST_LINE_BYTES,
    MOST_SHEET_CELLS,
    MOST_SHEET_CHARACTERS,
    too_long,
)
from graph_service.stores.records import BadRecordError

_CHUNK = 1 << 20
_LETTERS = 26
# The numbers of Excel's own formats 0% and 0.00%.
BUILT_IN_PERCENTS = (9, 10)
# In a number format, what is quoted, escaped, bracketed or only makes room.
_LITERAL = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].')


class Merge(NamedTuple):
    top: int
    left: int
    bottom: int
    right: int


@dataclass
class Survey:
    height: int = 0
    width: int = 0
    characters: int = 0
    merges: list[Merge] = field(default_factory=list)
    percents: list[tuple[int, int]] = field(default_factory=list)
    unsaved: list[tuple[int, int]] = field(default_factory=list)
    hidden_columns: set[int] = field(default_factory=set)
    hidden_rows: int = 0

    def reach(self, row: int, column: int) -> None:
        """Takes in a cell that is in use."""
        if row >= self.height or column >= self.width:
            self.height, self.width = max(self.height, row + 1), max(self.width, column + 1)
            if self.height * self.width > MOST_SHEET_CELLS:
                last = f"{column_letters(self.width - 1)}{self.height}"
                raise too_many_cells(f"spans A1:{last}, which is {self.height * self.width:,} cells")

    def hold(self, characters: int) -> None:
        self.characters += characters
        if self.characters > MOST_SHEET_CHARACTERS:
            raise too_long("the sheet's text", MOST_SHEET_CHARACTERS)


def too_many_cells(size: str) -> BadRecordError:
    return BadRecordError(
        f"the sheet {size}, over the limit of {MOST_SHEET_CELLS:,}: clear any stray cells, or save it as CSV"
    )


def check_together(surveys: Iterable[Survey]) -> None:
    """For the formats whose sheets are all held at once."""
    if (cells := sum(survey.height * survey.width for survey in surveys)) > MOST_SHEET_CELLS:
        raise too_many_cells(f"and the others span {cells:,} cells")


def shows_percent(number_format: str) -> bool:
    return "%" in _LITERAL.sub("", number_format)


def check_cell(characters: int) -> None:
    if characters > MOST_CELL_CHARACTERS:
        raise too_long("a cell", MOST_CELL_CHARACTERS)


def column_letters(column: int) -> str:
    before, last = divmod(column, _LETTERS)
    return (column_letters(before - 1) if before else "") + chr(ord("A") + last)


@lru_cache(1_000)
def local(name: str) -> str:
    return name.rpartition(":")[2]


def chunks(archive: zipfile.ZipFile, part: str) -> Iterator[bytes]:
    with archive.open(part) as file:
        yield from iter(partial(file.read, _CHUNK), b"")


def walk(
    archive: zipfile.ZipFile,
    part: str,
    start: Callable[[str, dict[str, str]], None],
    text: Callable[[str], None] | None = None,
) -> None:
    """Streams a part's XML. Names keep their prefixes, which is much faster than resolving them."""
    parser, fed = expat.ParserCreate(), 0
    parser.buffer_text = True
    parser.StartElementHandler, parser.CharacterDataHandler = start, text
    for chunk in chunks(archive, part):
        parser.Parse(chunk)
        fed += len(chunk)
        if fed - parser.CurrentByteIndex > MOST_LINE_BYTES:
            raise too_long(f"an element of {part}")
    parser.Parse(b"", True)


def check_count(archive: zipfile.ZipFile, part: str, starts: tuple[bytes, ...]) -> None:
    """Counts a large part's cells by how they start, many times faster than `walk` would come to the limit."""
    if archive.getinfo(part).file_size > MOST_SHEET_CELLS * min(map(len, starts)):
        count = 0
        for chunk in chunks(archive, part):
            count += sum(map(chunk.count, starts))
            if count > MOST_SHEET_CELLS:
                raise too_many_cells("has too many cells")
