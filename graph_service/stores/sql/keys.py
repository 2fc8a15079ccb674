"""A node's id: its table's label, a colon, and its key."""

import re
from collections.abc import Iterable, Mapping, Sequence

from graph_service.stores.sql.mapping import Entity

_ESCAPES = {"%25": "%", "%2C": ","}


def key_text(parts: Sequence[object]) -> str:
    """Several parts are joined by commas, with their own commas and percent signs escaped."""
    if len(parts) == 1:
        return str(parts[0])
    return ",".join(str(part).replace("%", "%25").replace(",", "%2C") for part in parts)


def node_id(entity: Entity, parts: Sequence[object]) -> str:
    return f"{entity.label}:{key_text(parts)}"


def keys_of(entity: Entity, ids: Iterable[str]) -> list[tuple[str, ...]]:
    """The keys in those of the ids that could be this table's."""
    prefix, width, keys = f"{entity.label}:", len(entity.key) or 1, []
    for text in (each[len(prefix) :] for each in ids if each.startswith(prefix) and "\0" not in each):
        parts = [text] if width == 1 else [re.sub("%25|%2C", lambda m: _ESCAPES[m[0]], p) for p in text.split(",")]
        if len(parts) == width and key_text(parts) == text:
            keys.append(tuple(parts))
    return keys


def by_table(nodes: Mapping[str, Entity], ids: Iterable[str]) -> dict[Entity, list[str]]:
    found: dict[Entity, list[str]] = {}
    for each in dict.fromkeys(ids):
        # A label may have a colon of its own.
        for colon in re.finditer(":", each[:300]):
            if entity := nodes.get(each[: colon.start()]):
                found.setdefault(entity, []).append(each)
    return found
