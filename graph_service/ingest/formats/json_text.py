"""Parses JSON strictly, and knows which line a record came from."""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any

from graph_service.ingest.formats.source import Source
from graph_service.stores.records import BadRecordError
from service_runtime.spelling import quote


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        keys = [key for key, _ in pairs]
        raise BadRecordError(f"the key {quote(next(key for key in keys if keys.count(key) > 1))} is repeated")
    return members


_DECODER = json.JSONDecoder(object_pairs_hook=_unique_keys)


def parse(text: str, source: Source) -> Any:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        source.line = source.line or error.lineno
        raise BadRecordError(f"not valid JSON at column {error.colno}: {error.msg}") from None
    except RecursionError:
        raise BadRecordError("the JSON is nested too deeply") from None
    except ValueError as error:
        raise BadRecordError(str(error)) from None


def as_object(value: Any, what: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise BadRecordError(f"{what} must be a JSON object")
    return value


class Document:
    """A whole file that holds one JSON value."""

    def __init__(self, source: Source) -> None:
        self._source = source
        with source.text() as file:
            self._text = file.read()
        self.content = parse(self._text, source)

    def records(self, key: str) -> Iterator[dict[str, Any]]:
        """The objects listed under a top-level key."""
        records = self.content.get(key, [])
        self._source.place, self._source.find_line = "", None
        if not isinstance(records, list):
            raise BadRecordError(f'"{key}" must be a list')
        for index, record in enumerate(records):
            self._source.place, self._source.find_line = f"{key}[{index}]", partial(_line_of, self._text, key, index)
            yield as_object(record, "a record")


def _line_of(text: str, key: str, index: int) -> int:
    """The line where item `index` of the list under the top-level `key` starts, in valid JSON."""

    def next_value(position: int) -> int:
        while text[position] in " \t\r\n,:":
            position += 1
        return position

    def skip(position: int) -> int:
        return next_value(_DECODER.raw_decode(text, position)[1])

    position = next_value(text.index("{") + 1)
    while _DECODER.raw_decode(text, position)[0] != key:
        position = skip(skip(position))
    position = next_value(skip(position) + 1)
    for _ in range(index):
        position = skip(position)
    return text.count("\n", 0, position) + 1
