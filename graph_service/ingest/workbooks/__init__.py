"""The sheets of a workbook. calamine gives their values, and a survey of the file gives what it leaves out."""

import io
import struct
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from hashlib import sha256
from threading import Lock
from typing import Any
from xml.parsers.expat import ExpatError

from cachetools import LRUCache, cached

from graph_service.ingest.formats.source import Source
from graph_service.ingest.limits import MOST_UNPACKED_BYTES, MOST_WORKBOOK_BYTES, too_long
from graph_service.ingest.workbooks import ods, xls, xlsx
from graph_service.ingest.workbooks.survey import Survey
from graph_service.stores.records import BadRecordError
from service_runtime.settings.plugins import needs_extra

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_REMEMBERED_SHEETS = 16
# Beyond this a float no longer holds every whole number.
_EXACT_FLOATS = 2**53
# A spreadsheet shows 15 digits. If far fewer say the same, the rest were the noise of a formula's arithmetic.
_SHOWN_DIGITS, _FAR_FEWER = 15, 12


class _Unsaved:
    def __str__(self) -> str:
        return "=…"

    def __reduce__(self) -> str:
        return "UNSAVED"


# The cell of a formula whose result is not in the file.
UNSAVED = _Unsaved()
NO_RESULT = "a formula with no saved result: open the workbook in a spreadsheet program, let it calculate, and save it"


@dataclass
class Sheet:
    """It is surveyed and read when it is first needed, so one that is left out costs nothing."""

    name: str
    is_hidden: bool
    _workbook: Any
    _survey: Callable[[], Survey]

    @cached_property
    def survey(self) -> Survey:
        with _naming_faults():
            return self._survey()

    @cached_property
    def cells(self) -> list[list[Any]]:
        """From A1. A percent cell is the text that it shows."""
        survey = self.survey
        with _naming_faults():
            values = self._workbook.get_sheet_by_name(self.name).to_python(skip_empty_area=False)
        if survey.unsaved:
            width = max(survey.width, len(values[0]) if values else 0)
            values += [[] for _ in range(survey.height - len(values))]
            for row in values:
                row += [""] * (width - len(row))
        for row in values:
            row[:] = map(_tidied, row)
        for number, column in survey.percents:
            if number < len(values) and column < len(row := values[number]) and type(row[column]) in (int, float):
                row[column] = _percent(row[column])
        for number, column in survey.unsaved:
            values[number][column] = UNSAVED
        return values  # type: ignore[no-any-return]


def _tidied(cell: object) -> object:
    if not isinstance(cell, float):
        return cell.strip() if isinstance(cell, str) else cell
    if not cell.is_integer() and (short := float(f"{cell:.{_FAR_FEWER}g}")) == float(f"{cell:.{_SHOWN_DIGITS}g}"):
        cell = short
    return int(cell) if cell.is_integer() and abs(cell) <= _EXACT_FLOATS else cell


def _percent(share: float) -> str:
    return f"{share * 100:.{_FAR_FEWER}f}".rstrip("0").rstrip(".") + "%"


@contextmanager
def _naming_faults() -> Iterator[None]:
    with needs_extra("excel", "reading a workbook"):
        from python_calamine import CalamineError

    try:
        yield
    except BadRecordError:
        raise
    except (
        CalamineError,
        ExpatError,
        zipfile.BadZipFile,
        LookupError,
        ValueError,
        RuntimeError,
        struct.error,
    ) as error:
        raise BadRecordError(f"not a readable workbook: {error}") from None


def sheets(source: Source) -> list[Sheet]:
    with source.binary() as file:
        content = file.read(MOST_WORKBOOK_BYTES + 1)
    if len(content) > MOST_WORKBOOK_BYTES:
        raise too_long("the workbook", MOST_WORKBOOK_BYTES)
    with _naming_faults():
        import python_calamine as calamine

        survey = _surveyor(content)
        digest = sha256(content).digest()
        workbook = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
    return [
        Sheet(
            sheet.name,
            sheet.visible != calamine.SheetVisibleEnum.Visible,
            workbook,
            partial(_once, digest, survey, at, sheet.name),
        )
        for at, sheet in enumerate(workbook.sheets_metadata)
        if sheet.typ == calamine.SheetTypeEnum.WorkSheet
    ]


@cached(LRUCache(_REMEMBERED_SHEETS), key=lambda digest, survey, place, name: (digest, place), lock=Lock())
def _once(digest: bytes, survey: Callable[[int, str], Survey], place: int, name: str) -> Survey:
    """A workbook is opened to choose how to read it, and again to read it. The survey is most of the work."""
    return survey(place, name)


def _surveyor(content: bytes) -> Callable[[int, str], Survey]:
    """What surveys a sheet, given its place and its name. All that calamine reads on opening is checked now."""
    if content.startswith(xls.SIGNATURE):
        by_place = xls.surveys(content)
        return lambda place, name: by_place[place]
    archive = zipfile.ZipFile(io.BytesIO(content))
    if sum(part.file_size for part in archive.infolist()) > MOST_UNPACKED_BYTES:
        raise too_long("unpacked, the workbook", MOST_UNPACKED_BYTES)
    by_name = ods.surveys(archive).__getitem__ if ods.CONTENT in archive.namelist() else xlsx.Workbook(archive).survey
    return lambda place, name: by_name(name)
