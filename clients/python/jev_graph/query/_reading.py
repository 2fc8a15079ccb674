"""A Query message from any of the forms that a caller may hold."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any, TypeAlias

from google.protobuf import json_format

from jev_graph._errors import InvalidArgumentError
from jev_graph._shared.terminal import shown
from jev_graph.query._builder import Query
from jev_graph.v1 import query_pb2 as pb

AnyQuery: TypeAlias = Query | pb.Query | Mapping[str, Any]

# Protobuf's parsers go no deeper.
_MOST_LEVELS = 100


def query_message(query: AnyQuery) -> pb.Query:
    if isinstance(query, Query):
        return query.to_message()
    if isinstance(query, pb.Query):
        return query
    if not isinstance(query, Mapping):
        raise TypeError(f"a query is made by match(), or is a Query message or a dict, not {type(query).__name__}")
    _check_shape(query, pb.Query.DESCRIPTOR, "query", 1)
    try:
        return json_format.ParseDict(dict(query), pb.Query())
    except json_format.ParseError as error:
        # Protobuf wraps the cause once for each level above it.
        cause: BaseException = error
        while isinstance(cause.__cause__, json_format.ParseError):
            cause = cause.__cause__
        raise _invalid(shown(str(cause))) from None


def _invalid(problem: str) -> InvalidArgumentError:
    return InvalidArgumentError("INVALID_REQUEST", problem)


def _check_shape(value: object, descriptor: Any, path: str, level: int) -> None:
    """Protobuf's own errors offer no nearest name, and read a string as an object with a field for each letter."""
    if level > _MOST_LEVELS:
        raise _invalid("the query is nested too deeply")
    fields = {name: field for field in descriptor.fields for name in (field.name, field.json_name)}
    listed = ", ".join(field.json_name for field in descriptor.fields)
    if not isinstance(value, Mapping):
        raise _invalid(f"{path} must be an object, with some of the fields {listed}")
    for key, inner in value.items():
        if key not in fields:
            nearest = get_close_matches(shown(str(key)), fields, n=1)
            hint = f"did you mean {nearest[0]!r}?" if nearest else f"there are: {listed}"
            raise _invalid(f"unknown field {shown(str(key))!r} in {path}; {hint}")
        message = fields[key].message_type
        if message and isinstance(inner, list):
            for number, item in enumerate(inner):
                _check_shape(item, message, f"{path}.{key}[{number}]", level + 1)
        elif message and inner is not None:
            _check_shape(inner, message, f"{path}.{key}", level + 1)
