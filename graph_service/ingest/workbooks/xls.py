"""Surveys the sheets of an Excel 97 workbook: the records of [MS-XLS], in a stream of an [MS-CFB] compound file."""

from collections.abc import Iterator, Sequence
from struct import iter_unpack, unpack_from

from graph_service.ingest.limits import MOST_FIELDS
from graph_service.ingest.workbooks.survey import BUILT_IN_PERCENTS, Merge, Survey, check_together, shows_percent

SIGNATURE = b"\xd0\xcf\x11\xe0"
_ENTRY_BYTES, _SMALL_SECTOR_BYTES, _HEADER_TABLES = 128, 64, 109
_LAST_SECTOR = 0xFFFFFFFA
_BEGIN, _END, _PASSWORD, _SHEET, _FORMAT, _STYLE = 0x809, 0x0A, 0x2F, 0x85, 0x41E, 0xE0
_ROW, _COLUMNS, _MERGES, _NUMBERS = 0x208, 0x7D, 0xE5, 0xBD
# Each starts with its row, its column and its style.
_CELLS = (0x06, 0xD6, 0xFD, 0x203, 0x204, 0x205, 0x27E)
_HIDDEN_ROW, _HIDDEN_COLUMN = 0x20, 0x01


def _numbers(content: bytes) -> list[int]:
    return [number for (number,) in iter_unpack("<I", content)]


def _chain(content: bytes, size: int, table: Sequence[int], sector: int) -> bytes:
    """`table` gives the sector that follows each."""
    parts: list[bytes] = []
    while sector <= _LAST_SECTOR:
        if len(parts) * size > len(content):
            raise ValueError("its sectors form a loop")
        parts.append(content[sector * size : (sector + 1) * size])
        sector = table[sector]
    return b"".join(parts)


def _workbook_stream(content: bytes) -> bytes:
    size = 1 << unpack_from("<H", content, 30)[0]
    directory, _, small_below, small_table, _, more = unpack_from("<6I", content, 48)
    tables, body = [*unpack_from(f"<{_HEADER_TABLES}I", content, 76)], content[size:]
    while more <= _LAST_SECTOR and len(tables) * size < len(body):
        *listed, more = _numbers(body[more * size : (more + 1) * size])
        tables += listed
    table = _numbers(b"".join(body[at * size : (at + 1) * size] for at in tables if at <= _LAST_SECTOR))
    entries = _chain(body, size, table, directory)
    for at in range(0, len(entries), _ENTRY_BYTES):
        if entries[at : at + 64].decode("utf-16-le", "replace").partition("\0")[0].lower() in ("workbook", "book"):
            first, length = unpack_from("<2I", entries, at + 116)
            if length >= small_below:
                return _chain(body, size, table, first)[:length]
            small = _chain(body, size, table, unpack_from("<I", entries, 116)[0])
            return _chain(small, _SMALL_SECTOR_BYTES, _numbers(_chain(body, size, table, small_table)), first)[:length]
    raise ValueError("it is protected by a password, or is another kind of document")


def _records(stream: bytes, at: int) -> Iterator[tuple[int, bytes]]:
    """Of the workbook or the sheet that begins there, without those of its charts."""
    depth = 0
    while at + 4 <= len(stream):
        kind, length = unpack_from("<2H", stream, at)
        depth += (kind == _BEGIN) - (kind == _END)
        if depth < 1:
            return
        if depth == 1:
            yield kind, stream[at + 4 : at + 4 + length]
        at += 4 + length


def surveys(content: bytes) -> list[Survey]:
    """Of all sheets in order, since calamine reads them all on opening."""
    stream, percents, formats, starts = _workbook_stream(content), set(BUILT_IN_PERCENTS), list[int](), list[int]()
    for kind, record in _records(stream, 0):
        if kind == _PASSWORD:
            raise ValueError("it is protected by a password")
        if kind == _SHEET:
            starts.append(unpack_from("<I", record)[0])
        elif kind == _STYLE:
            formats.append(unpack_from("<H", record, 2)[0])
        elif kind == _FORMAT and shows_percent(record[3:].decode("latin-1").replace("\0", "")):
            percents.add(unpack_from("<H", record)[0])
    styles = {style for style, number_format in enumerate(formats) if number_format in percents}
    found = [_survey(_records(stream, start), styles) for start in starts]
    check_together(found)
    return found


def _survey(records: Iterator[tuple[int, bytes]], percent_styles: set[int]) -> Survey:
    survey = Survey()
    for kind, record in records:
        if kind in _CELLS or kind == _NUMBERS:
            row, first, style = unpack_from("<3H", record)
            styles = [style for style, _ in iter_unpack("<HI", record[4:-2])] if kind == _NUMBERS else [style]
            survey.reach(row, first + len(styles) - 1)
            survey.percents += [(row, column) for column, style in enumerate(styles, first) if style in percent_styles]
        elif kind == _ROW:
            survey.hidden_rows += bool(record[12] & _HIDDEN_ROW)
        elif kind == _COLUMNS:
            first, last, width, _, flags = unpack_from("<5H", record)
            if flags & _HIDDEN_COLUMN or not width:
                survey.hidden_columns.update(range(first, last + 1)[:MOST_FIELDS])
        elif kind == _MERGES:
            ranges = iter_unpack("<4H", record[2:])
            survey.merges += [Merge(top, left, bottom, right) for top, bottom, left, right in ranges]
    return survey
