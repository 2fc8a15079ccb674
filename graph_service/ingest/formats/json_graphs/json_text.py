"""Streams JSON a record at a time, and knows which line each came from.

The standard decoder parses each record, since streaming parsers refuse the NaN that NetworkX writes.
"""

import json
import re
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import IO, Any

from graph_service.ingest.formats.source import Source, decoded
from graph_service.ingest.limits import MOST_LINE_BYTES, too_long
from graph_service.stores.records import BadRecordError
from service_runtime.language.spelling import quote

_CHUNK = 1 << 16
# A number, a literal or an escape this near the buffer's end may go on beyond it.
_MARGIN = 16
_SPACE = re.compile(r"[ \t\r\n]*")
_CUT = object()


def _repeated(key: str) -> BadRecordError:
    return BadRecordError(f"the key {quote(key)} is repeated")


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        last = {key: place for place, (key, _) in enumerate(pairs)}
        raise _repeated(next(key for place, (key, _) in enumerate(pairs) if last[key] != place))
    return members


_DECODER = json.JSONDecoder(object_pairs_hook=_unique_keys)


def as_object(value: Any, what: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise BadRecordError(f"{what} must be a JSON object")
    return value


class _Cursor:
    """A place in a file of JSON. It keeps the source's line up to date."""

    def __init__(self, file: IO[str], source: Source, start: "Part") -> None:
        self._file, self._source = file, source
        for done in range(0, start.offset, _CHUNK):
            file.read(min(_CHUNK, start.offset - done))
        self._text, self._at, self._dropped, self._ended = "", 0, start.offset, False
        self._line, self._counted, self._line_start = start.line, 0, start.offset

    def _count_lines(self) -> None:
        if breaks := self._text.count("\n", self._counted, self._at):
            self._line += breaks
            self._line_start = self._dropped + self._text.rindex("\n", self._counted, self._at) + 1
        self._counted, self._source.line = self._at, self._line

    def _read_more(self) -> None:
        self._count_lines()
        rest = self._text[self._at :]
        if len(rest) > MOST_LINE_BYTES:
            raise too_long("a record")
        more = self._file.read(max(_CHUNK, min(len(rest), MOST_LINE_BYTES + 1 - len(rest))))
        self._text, self._dropped, self._ended = rest + more, self._dropped + self._at, not more
        self._at = self._counted = 0

    def peek(self) -> str:
        """The next character that is no space, or "" at the end."""
        while True:
            self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._text) or self._ended:
                return self._text[self._at : self._at + 1]
            self._read_more()

    def here(self, name: str) -> "Part":
        opening = self.peek()
        self._count_lines()
        return Part(self._source, name, opening, self._dropped + self._at, self._line)

    def invalid(self, cause: str) -> BadRecordError:
        self._count_lines()
        return BadRecordError(f"not valid JSON at column {self._dropped + self._at - self._line_start + 1}: {cause}")

    def _decode(self) -> Any:
        """The next value, or _CUT if the buffer ends before it does."""
        self._count_lines()
        safe = len(self._text) - (0 if self._ended else _MARGIN)
        try:
            value, end = _DECODER.raw_decode(self._text, self._at)
        except json.JSONDecodeError as error:
            if not self._ended and (error.pos > safe or error.msg.startswith("Unterminated")):
                return _CUT
            self._at = min(error.pos, len(self._text.rstrip()))
            raise self.invalid(error.msg) from None
        except ValueError as error:
            raise BadRecordError(str(error)) from None
        if end > safe:
            return _CUT
        self._at = end
        return value

    def value(self) -> Any:
        self.peek()
        while (value := self._decode()) is _CUT:
            self._read_more()
        return value

    def skip(self) -> None:
        opening = self.peek()
        if opening not in ("[", "{"):
            self.value()
        elif self._decode() is _CUT:
            for _ in self.children():
                self.skip()

    def _take(self, *expected: str) -> str:
        if (found := self.peek()) not in expected:
            raise self.invalid("Expecting " + " or ".join(map(repr, expected)))
        self._at += 1
        return found

    def children(self) -> Iterator[str]:
        """Stops before each value of a list or an object, with its key, for the caller to read or skip."""
        closer = "]" if self._take("[", "{") == "[" else "}"
        ended = self.peek() == closer and self._take(closer) == closer
        while not ended:
            key = ""
            if closer == "}":
                if self.peek() != '"':
                    raise self.invalid("Expecting a key in double quotes")
                key = self.value()
                self._take(":")
            yield key
            ended = self._take(",", closer) == closer


@dataclass(eq=False)
class Part:
    """A value in a file, which is read only on demand. `offset` is in characters."""

    source: Source
    name: str = ""
    opening: str = ""
    offset: int = 0
    line: int = 1
    # Whether more comes after an object, once its members are known.
    is_followed: bool = False

    @contextmanager
    def _cursor(self) -> Iterator[_Cursor]:
        with decoded(self.source.binary()) as file:
            yield _Cursor(file, self.source, self)

    def value(self) -> Any:
        with self._cursor() as cursor:
            return cursor.value()

    @cached_property
    def members(self) -> dict[str, "Part"]:
        """Of an object. Finding them takes a pass over it."""
        found: dict[str, Part] = {}
        with self._cursor() as cursor:
            for key in cursor.children():
                if key in found:
                    raise _repeated(key)
                found[key] = cursor.here(key)
                cursor.skip()
            self.is_followed = bool(cursor.peek())
        return found

    def entries(self) -> Generator[tuple[str, Any], None, None]:
        """The values of a list or an object, with their keys."""
        if self.opening not in ("[", "{"):
            self.source.line, self.source.place = self.line, ""
            raise BadRecordError(f'"{self.name}" must be a list')
        with self._cursor() as cursor:
            for index, key in enumerate(cursor.children()):
                self.source.place = f"{self.name}[{index}]"
                yield key, cursor.value()
            self.source.place = ""
            if not self.name and cursor.peek():
                raise cursor.invalid("Extra data")

    def first(self) -> Any:
        """The first value in a list or an object, or None."""
        if self.opening not in ("[", "{"):
            return None
        with closing(self.entries()) as entries:
            _, first = next(entries, ("", None))
        self.source.place = ""
        return first

    def sequence(self) -> Generator[Any, None, None]:
        """This value and those after it."""
        with self._cursor() as cursor:
            while cursor.peek():
                yield cursor.value()


def top(source: Source) -> Part:
    with decoded(source.binary()) as file:
        return _Cursor(file, source, Part(source)).here("")


def lines(source: Source) -> Iterator[Any]:
    """The value on each line."""
    with source.text() as file:
        for source.line, line in enumerate(file, 1):
            try:
                if not line.isspace():
                    yield _DECODER.decode(line.rstrip())
            except json.JSONDecodeError as error:
                raise BadRecordError(f"not valid JSON at column {error.colno}: {error.msg}") from None
            except ValueError as error:
                raise BadRecordError(str(error)) from None
