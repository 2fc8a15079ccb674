"""A mapping's tables and keys, as the query layer may know them."""

from collections import Counter

from graph_service.stores.sql.schema.mapping import Entity, GraphMapping, Way
from graph_service.stores.sql.schema.tables import ForeignKey
from graph_service.stores.table_keys import Keys, LinkKeys, Reference, TableKeys


def keys_of(mapping: GraphMapping, dialect: str) -> Keys:
    tables: dict[str, TableKeys] = {}
    for label, entity in mapping.nodes.items():
        own = (way for way in mapping.ways if way.src is entity and not way.link)
        references = {_reference(way.key, entity, way.dst): way.type for way in own}
        shown = {reference: name for reference, name in references.items() if reference.columns}
        tables[label] = TableKeys(_columns(entity), _key(entity), shown, entity.table.schema, orders=_orders(entity))
    for way in mapping.ways:
        if way.link and way.link_key:
            ends = _reference(way.link_key, way.link, way.src), _reference(way.key, way.link, way.dst)
            tables[way.link.label] = LinkKeys(
                _columns(way.link), _key(way.link), {}, way.link.table.schema, way.type, *ends, orders=_orders(way.link)
            )
    leaving = Counter((way.type, way.src) for way in mapping.ways)
    many = {way.type for way in mapping.ways if leaving[way.type, way.src] > 1 or not _leads_to_one(way)}
    entering, joins = Counter((way.type, way.dst) for way in mapping.ways), dict[str, tuple[tuple[str, str], ...]]()
    many_in = {way.type for way in mapping.ways if entering[way.type, way.dst] > 1 or not _comes_from_one(way)}
    for way in mapping.ways:
        joins[way.type] = *joins.get(way.type, ()), (way.src.label, way.dst.label)
    return Keys(dialect, tables, frozenset(joins.keys() - many), one_in=frozenset(joins.keys() - many_in), joins=joins)


def _columns(entity: Entity) -> dict[str, str]:
    return {name: entity.table.columns[name].type for name in entity.shown}


def _orders(entity: Entity) -> dict[str, tuple[str, ...]]:
    return {name: order for name in entity.shown if (order := entity.table.columns[name].order)}


def _key(entity: Entity) -> tuple[str, ...]:
    return entity.table.key if set(entity.table.key) <= set(entity.plain) else ()


def _reference(key: ForeignKey, child: Entity, parent: Entity) -> Reference:
    """It has no columns if any of them is hidden."""
    if set(key.columns) <= set(child.shown) and set(key.referred) <= set(parent.shown):
        return Reference(key.columns, parent.label, key.referred)
    return Reference((), parent.label, ())


def _comes_from_one(way: Way) -> bool:
    return not way.link and bool(way.src.table.key) and set(way.src.table.key) <= set(way.key.columns)


def _leads_to_one(way: Way) -> bool:
    return not way.link and bool(way.dst.table.key) and set(way.dst.table.key) <= set(way.key.referred)
