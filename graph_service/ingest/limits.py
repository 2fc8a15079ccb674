"""How large a part of a file may be. A small file can unpack to gigabytes, so these are checked while it is read."""

import io
from typing import IO, Any

from graph_service.stores.records import MOST_VALUE_BYTES, BadRecordError

MOST_CELL_CHARACTERS = MOST_VALUE_BYTES
# Also of a CSV row, and of one record of JSON, XML or RDF. Parsed, it may take thirty times as much.
MOST_LINE_BYTES = 16 << 20
# As many as Excel has. Most of them may be empty.
MOST_FIELDS = 16_384
# From A1 to the last row and column in use, since the reader keeps room for each.
MOST_SHEET_CELLS = 10_000_000
MOST_SHEET_CHARACTERS = 256 << 20
MOST_WORKBOOK_BYTES = 256 << 20
MOST_UNPACKED_BYTES = 1 << 30


def too_long(what: str, most: int = MOST_LINE_BYTES) -> BadRecordError:
    return BadRecordError(f"{what} is over the limit of {most >> 20:,} MiB")


class Metered(io.RawIOBase):
    """Refuses to read on once one `part` is too long. Whoever reads sets `taken` to 0 at the end of each."""

    def __init__(self, file: IO[bytes], part: str) -> None:
        self._file, self._part = file, part
        self.taken = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self._file.read(len(buffer))
        buffer[: len(chunk)] = chunk
        self._count(chunk)
        if self.taken > MOST_LINE_BYTES:
            raise too_long(self._part)
        return len(chunk)

    def _count(self, chunk: bytes) -> None:
        self.taken += len(chunk)

    def close(self) -> None:
        self._file.close()
        super().close()


class MeteredLines(Metered):
    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file, "line 1")
        self._line = 1

    def _count(self, chunk: bytes) -> None:
        end = max(chunk.rfind(b"\n"), chunk.rfind(b"\r"))
        self.taken = self.taken + len(chunk) if end < 0 else len(chunk) - end - 1
        self._line += chunk.count(b"\n")
        self._part = f"line {self._line}"
