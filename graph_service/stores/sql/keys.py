"""A node's id: its table's label, a colon, and its key."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from typing import Any

from graph_service.stores.sql.backends import Backend
from graph_service.stores.sql.schema.mapping import Entity
from graph_service.stores.sql.schema.tables import Column

# What a numbered table is keyed by.
NUMBER = Column("jev_graph_row", "integer", nullable=False)
# Where a sort would cost too much, it is keyed by a hash of the row, and by a number among the rows that share that.
DIGEST = Column("jev_graph_digest", "text", nullable=False)
_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,37}")
_ESCAPES = {"%25": "%", "%2C": ","}


def key_text(parts: Sequence[object]) -> str:
    """Several parts are joined by commas, with their own commas and percent signs escaped."""
    if len(parts) == 1:
        return str(parts[0])
    return ",".join(str(part).replace("%", "%25").replace(",", "%2C") for part in parts)


def node_id(entity: Entity, parts: Sequence[object]) -> str:
    return f"{entity.label}:{key_text(parts)}"


def keys_of(entity: Entity, ids: Iterable[str], width: int) -> list[tuple[str, ...]]:
    """The keys in those of the ids that could be this table's."""
    prefix, keys = f"{entity.label}:", []
    for text in (each[len(prefix) :] for each in ids if each.startswith(prefix) and "\0" not in each):
        parts = [text] if width == 1 else [re.sub("%25|%2C", lambda m: _ESCAPES[m[0]], p) for p in text.split(",")]
        if len(parts) == width and key_text(parts) == text:
            keys.append(tuple(parts))
    return keys


def key_columns(entity: Entity, backend: Backend) -> tuple[Column, ...]:
    return entity.key or ((DIGEST, NUMBER) if backend.scans else (NUMBER,))


def lookup(entity: Entity, ids: Iterable[str], backend: Backend) -> dict[str, list[Any]]:
    """What finds the rows of these ids, or nothing if none can be this table's.

    Under "key" is each key as `Row` compares it. Under a key column's number is what to look for in its index.
    """
    columns = key_columns(entity, backend)
    whole = [backend.keeps_whole(column.type) for column in columns]
    held = keys_of(entity, filter(backend.holds, ids), len(columns))
    keys = [key for key in held if all(map(_WHOLE.fullmatch, compress(key, whole)))]
    if not keys:
        return {}
    if whole == [True]:
        return {"key": [int(text) for (text,) in keys]}
    found: dict[str, list[Any]] = {"key": [*map(key_text, keys)]}
    for number, column in enumerate(columns):
        if values := backend.key_values(column.type, list({key[number]: None for key in keys})):
            found[str(number)] = values
    return found


def by_table(nodes: Mapping[str, Entity], ids: Iterable[str]) -> dict[Entity, list[str]]:
    found: dict[Entity, list[str]] = {}
    for each in dict.fromkeys(ids):
        # A label may have a colon of its own.
        for colon in re.finditer(":", each[:300]):
            if entity := nodes.get(each[: colon.start()]):
                found.setdefault(entity, []).append(each)
    return found
