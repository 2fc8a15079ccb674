"""Typed values from a file's text, and values that other programs write but a graph cannot hold."""

import math
from collections.abc import Callable

from graph_service.ingest.formats.source import Source
from graph_service.stores.records import BadRecordError
from jev_graph import Value
from service_runtime.language.spelling import quote

# What Gephi writes as an edge's type. It says whether the edge is directed, not what it means.
DIRECTEDNESS = ("directed", "undirected", "mutual")


def _to_boolean(text: str) -> bool:
    return {"true": True, "1": True, "false": False, "0": False}[text.strip().lower()]


PARSERS: dict[str, Callable[[str], Value]] = {
    **dict.fromkeys(("int", "integer", "long", "short", "byte"), int),
    **dict.fromkeys(("float", "double"), float),
    **dict.fromkeys(("bool", "boolean"), _to_boolean),
    **dict.fromkeys("string char date datetime localdatetime time localtime duration point".split(), str),
}


def parse_value(text: str, kind: str, key: str) -> Value:
    try:
        return PARSERS[kind](text)
    except (ValueError, KeyError):
        raise BadRecordError(f"{quote(key)} holds {quote(text)}, which is no {kind}") from None


def storable(properties: dict[str, Value], source: Source) -> dict[str, Value]:
    """NaN is a missing value. Infinities and integers beyond 64 bits become text."""

    def mended(value: Value) -> Value:
        if isinstance(value, list):
            return [*map(mended, value)]
        if isinstance(value, dict):
            return storable(value, source)
        if isinstance(value, float) and math.isnan(value):
            source.note("NaN values, which were read as missing", 1)
            return None
        if value in (math.inf, -math.inf) or (isinstance(value, int) and not -(2**63) <= value < 2**63):
            source.note("numbers too large to store, which were kept as text", 1)
            return str(value)
        return value

    return {key: new for key, old in properties.items() if (new := mended(old)) is not None or old is None}
