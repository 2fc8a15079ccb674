"""Reads what jev-graph query is given."""

import json
import sys
from pathlib import Path
from typing import Any

from jev_graph import InvalidArgumentError
from jev_graph._shared.client import query_message
from jev_graph.v1.query_pb2 import Query
from service_runtime.language.spelling import quote


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON would keep only the last of two fields with one name, and so drop a condition silently."""
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if key in fields:
            raise ValueError(f"the field {quote(key)} is given twice in one object")
        fields[key] = value
    return fields


def _parse(data: bytes) -> Query:
    if not data.strip():
        raise ValueError("it is empty")
    # Given bytes, `loads` takes UTF-8 and UTF-16, with or without a byte-order mark.
    fields = json.loads(data, object_pairs_hook=_object)
    if not isinstance(fields, dict):
        raise ValueError("it must hold one JSON object")
    return query_message(fields)


def read_sql(given: str) -> str:
    if given != "-":
        return given
    data = sys.stdin.buffer.read()
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        raise InvalidArgumentError("BAD_FILE", "cannot read SQL from standard input: it is not UTF-8 text") from None


def read_query(file: str) -> Query:
    try:
        return _parse(sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes())
    except OSError as error:
        problem = str(error.strerror)
    except UnicodeDecodeError:
        problem = "it is not UTF-8 text"
    except json.JSONDecodeError as error:
        problem = f"it is not JSON at line {error.lineno}, column {error.colno}: {error.msg}"
    except RecursionError:
        problem = "it is nested too deeply"
    except (ValueError, InvalidArgumentError) as error:
        problem = str(error)
    source = "standard input" if file == "-" else file
    raise InvalidArgumentError("BAD_FILE", f"cannot read a query from {source}: {problem}")
