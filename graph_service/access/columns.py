"""Finds the columns of a SQL database that hold credentials, card numbers or government ids."""

from collections.abc import Collection, Iterator, Mapping
from decimal import Decimal

import sqlalchemy as sa

from graph_service.access.judging import SAMPLED_VALUES, TEXT_TYPES, Verdict, is_named
from graph_service.access.signs import SHORTEST_SHAPE, Kind, is_as_long_as_a_card, may_hold_secret
from graph_service.settings import TablesSettings
from graph_service.stores.sql.schema.tables import Table

_READ_AS_THEY_ARE = "text", "any", "integer", "decimal"
_READ_AS_TEXT = "uuid", "caseless", "other"
_KEYS_TOGETHER = 2_000
# A larger table would slow the start. Its keys are judged as they are read.
_MOST_SEARCHED_ROWS = 1_000_000
# A card number starts with 2 to 6, and has 13 to 19 digits, perhaps in five groups.
_CARD_STARTS, _CARD_LENGTHS = ("2", "7"), (13, 23)


def withheld_columns(
    connection: sa.Connection,
    tables: Mapping[str, Table],
    settings: TablesSettings,
    hidden: Collection[tuple[str, str]],
    is_copy: bool = False,
) -> dict[tuple[str, str], Kind]:
    """By label and name, without those that are `hidden` anyway. Both sides of a foreign key hold the same values.

    In a copy, which is to be kept, every value of a key is judged. Elsewhere, the first are, and any like a card.
    """
    found = {(label, name): kind for label, t in tables.items() for name, kind in _judged(connection, t, settings)}
    for table in (each for each in tables.values() if each.rows > SAMPLED_VALUES):
        for name in (name for name in table.key if table.columns[name].type in TEXT_TYPES):
            if (table.label, name) not in found and (kind := _stray_key(connection, table, name, settings, is_copy)):
                found[table.label, name] = kind
    links = [
        ((table.label, own), (key.table, referred))
        for table in tables.values()
        for key in table.foreign_keys
        for own, referred in zip(key.columns, key.referred, strict=True)
    ]
    # A whole number under a secret's name only points at the row that holds the secret.
    links += [(to, own) for own, to in links if tables[to[0]].columns[to[1]].type != "integer"]
    links = [(one, other) for one, other in links if not is_named(_owners(tables[one[0]]), one[1], settings.reveal)]
    while more := {one: found[other] for one, other in links if other in found and one not in found}:
        found |= more
    return {column: kind for column, kind in sorted(found.items()) if column not in hidden}


def _owners(table: Table) -> tuple[str, str]:
    return table.label, table.name


def _judged(connection: sa.Connection, table: Table, settings: TablesSettings) -> Iterator[tuple[str, Kind]]:
    columns = {name: column for name, column in table.columns.items() if column.type != "boolean"}
    verdicts = {name: Verdict(_owners(table), name, settings) for name in columns}
    rows = table.sql(name for name, column in columns.items() if column.type in (*_READ_AS_THEY_ARE, *_READ_AS_TEXT))
    read = {
        name: rows.c[name] if column.type in _READ_AS_THEY_ARE else sa.cast(rows.c[name], sa.String())
        for name, column in columns.items()
        if column.type in (*_READ_AS_THEY_ARE, *_READ_AS_TEXT) and not verdicts[name].is_settled
    }
    try:
        sample = connection.execute(sa.select(*read.values()).limit(SAMPLED_VALUES)).all() if read else ()
    except sa.exc.DBAPIError:
        # Its values are still judged one by one, as they are read.
        connection.rollback()
        sample = ()
    strays: dict[str, Kind | None] = {}
    for name, values in zip(read, zip(*sample, strict=True), strict=False):
        for value in dict.fromkeys(values):
            verdicts[name].see(str(value) if isinstance(value, Decimal) else value)
        if name in table.key:
            # A key is spelt out in its row's id, so one secret among its values withholds them all.
            strays[name] = next(filter(None, map(verdicts[name].of, values)), None)
    return ((name, kind) for name, verdict in verdicts.items() if (kind := verdict.kind or strays.get(name)))


def _stray_key(
    connection: sa.Connection, table: Table, name: str, settings: TablesSettings, is_copy: bool
) -> Kind | None:
    """It is judged among the keys that are like it, so that one barcode in ten is not taken for a card."""
    column, verdict = table.sql([name]).c[name], Verdict(_owners(table), name, settings)
    keys, length = sa.select(sa.cast(column, sa.String())), sa.func.length(column)
    if is_copy:
        keys = keys.where(length >= SHORTEST_SHAPE)
    elif verdict.judges_numbers and table.rows <= _MOST_SEARCHED_ROWS:
        keys = keys.where(column.between(*_CARD_STARTS), length.between(*_CARD_LENGTHS)).limit(_KEYS_TOGETHER)
    else:
        return None
    try:
        with connection.scalars(keys) as found:
            for some in (some for some in found.partitions(_KEYS_TOGETHER) if may_hold_secret("\n".join(some))):
                for key in filter(is_as_long_as_a_card, some):
                    verdict.see(key)
                if kinds := {*map(verdict.by_value, some)} - {None, "government id"}:
                    return "credential" if "credential" in kinds else "card number"
    except sa.exc.DBAPIError:
        connection.rollback()
    return None
