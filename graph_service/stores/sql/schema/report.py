"""How a database was mapped, as plain data for a person to check."""

from typing import Any

from graph_service.stores import Outline
from graph_service.stores.sql.schema.mapping import Entity, GraphMapping, Way
from graph_service.stores.sql.schema.tables import ForeignKey


def describe_mapping(mapping: GraphMapping, outline: Outline) -> dict[str, Any]:
    """Hidden columns are counted, and not named. Those that are withheld are among them, but for government ids."""
    links = {way.link: way for way in mapping.ways if way.link}
    tables = [_table(entity, "nodes", outline.labels[label]) for label, entity in mapping.nodes.items()]
    tables += [_table(link, "edges", link.table.rows) for link in links]
    notes = [*mapping.warnings, *mapping.notes]
    return {"tables": tables, "relations": [*map(_relation, mapping.ways)], "notes": notes}


def _table(entity: Entity, role: str, rows: int) -> dict[str, Any]:
    table = entity.table
    has_key = bool(entity.key) and entity.key[0] is not table.row_id
    return {
        "table": entity.label,
        "as": role,
        "rows": rows,
        "view": table.is_view,
        "key": list(table.key) if has_key else [],
        "key_origin": table.key_origin if has_key else "none",
        "name": list(entity.name),
        "columns": {name: table.columns[name].type for name in entity.shown},
        "hidden_columns": len(table.columns) - len(entity.shown),
    }


def _key(owner: Entity, key: ForeignKey, parent: Entity) -> dict[str, Any]:
    def shown(entity: Entity, columns: tuple[str, ...]) -> list[str]:
        return [name if name in entity.shown else "(hidden)" for name in columns]

    ends = {"table": owner.label, "columns": shown(owner, key.columns)}
    return ends | {"to": key.table, "referred": shown(parent, key.referred), "origin": key.origin}


def _relation(way: Way) -> dict[str, Any]:
    keys = [_key(way.link or way.src, way.key, way.dst)]
    if way.link and way.link_key:
        keys.insert(0, _key(way.link, way.link_key, way.src))
    return {"type": way.type, "src": way.src.label, "dst": way.dst.label, "keys": keys}
