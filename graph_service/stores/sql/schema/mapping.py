"""Decides what graph a database is: which tables are nodes and which are edges, and what each is called."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import sqlalchemy as sa

from graph_service.access.columns import withheld_columns
from graph_service.access.redacting import Withheld
from graph_service.settings import TableSettings, TablesSettings
from graph_service.stores.sql.database import Database
from graph_service.stores.sql.inference import infer_keys
from graph_service.stores.sql.schema import wording
from graph_service.stores.sql.schema.overruling import columns_of, hidden_columns, misconfigured, with_configured_keys
from graph_service.stores.sql.schema.reflection import COUNTED_ROWS, Reflection
from graph_service.stores.sql.schema.tables import Column, ForeignKey, Table, joins
from jev_graph import FailedPreconditionError, Step
from service_runtime.language.spelling import quote

# A column names its rows if this share of the first rows' values differ.
_DISTINCT, _SAMPLED_ROWS = 0.8, 200
# A table with no key and more columns than this is a record of something, and not just a link.
_MOST_LINK_COLUMNS = 8


@dataclass(frozen=True, eq=False)
class Entity:
    """A table as callers see it. With no `key`, its rows are numbered in the order of their values.

    Of the columns `shown`, the `government_ids` are in no id, name or index.
    """

    table: Table
    shown: tuple[str, ...]
    key: tuple[Column, ...]
    name: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    government_ids: frozenset[str] = frozenset()

    @property
    def plain(self) -> tuple[str, ...]:
        return tuple(name for name in self.shown if name not in self.government_ids)

    @property
    def label(self) -> str:
        return self.table.label


@dataclass(frozen=True, eq=False)
class Way:
    """The edges of one type from one table to another.

    `key` leads to `dst`: from `src`, or from the table `link`, whose `link_key` then leads to `src`.
    """

    type: str
    src: Entity
    dst: Entity
    key: ForeignKey
    link: Entity | None = None
    link_key: ForeignKey | None = None

    def ends(self, step: Step) -> tuple[Entity, Entity]:
        return (self.src, self.dst) if step.direction == "out" else (self.dst, self.src)


@dataclass(frozen=True)
class GraphMapping:
    """`notes` are for whoever checks the mapping, and `warnings` for every caller."""

    nodes: Mapping[str, Entity]
    ways: Sequence[Way]
    notes: Sequence[str]
    withheld: Withheld
    warnings: tuple[str, ...] = ()

    def following(self, step: Step, near: Entity) -> list[Way]:
        return [way for way in self.ways if way.type == step.type and way.ends(step)[0] is near]

    @cached_property
    def key_columns(self) -> Mapping[Entity, set[str]]:
        """Those that a table is joined by."""
        found: defaultdict[Entity, set[str]] = defaultdict(set)
        for way in self.ways:
            found[way.link or way.src].update(way.link.table.columns if way.link else way.key.columns)
            found[way.dst].update(way.key.referred)
            found[way.src].update(way.link_key.referred if way.link_key else ())
        return found

    def glosses(self) -> dict[str, str]:
        """The comments of tables and columns. That of a foreign key's column also says what its relation means."""
        found: dict[str, str] = {}
        owners = [*self.nodes.items(), *((way.type, way.link) for way in self.ways if way.link)]
        for way in self.ways:
            if not way.link and way.key.columns[0] in way.src.shown:
                found[way.type] = found.get(way.type) or way.src.table.columns[way.key.columns[0]].comment
        for name, entity in owners:
            found[name] = found.get(name) or entity.table.comment
            found |= {f"{name}.{column}": entity.table.columns[column].comment for column in entity.shown}
        return {name: gloss for name, gloss in found.items() if gloss}


def map_database(connection: sa.Connection, database: Database, settings: TablesSettings) -> GraphMapping:
    database.backend.prepare(connection)
    reflection = Reflection(connection, database)
    tables = with_configured_keys(reflection.tables(settings), settings)
    if not tables:
        said = f" ({reflection.notes[0]})" if reflection.notes else ""
        raise FailedPreconditionError("NO_TABLES", f"{database.name} has no table that can be read{said}")
    warnings: list[str] = []
    if settings.infer_keys:
        tables = infer_keys(connection, tables, database.backend.scans, warnings.append)
    mapping = _Mapper(connection, database, settings, tables, reflection.notes).mapping()
    return replace(mapping, warnings=tuple(warnings))


@dataclass
class _Mapper:
    connection: sa.Connection
    database: Database
    settings: TablesSettings
    tables: Mapping[str, Table]
    notes: list[str]

    def mapping(self) -> GraphMapping:
        hidden = hidden_columns(self.tables, self.settings)
        withheld = withheld_columns(self.connection, self.tables, self.settings, hidden)
        ids = {column for column, kind in withheld.items() if kind == "government id"}
        hidden |= withheld.keys() - ids
        entities = {label: self._entity(table, hidden, ids) for label, table in self.tables.items()}
        links = {label for label, entity in entities.items() if self._is_link(entity.table)}
        nodes = {label: self._named(entity) for label, entity in entities.items() if label not in links}
        ways = [way for entity in nodes.values() for way in self._ways_from(entity, nodes, links)]
        for link in (entities[label] for label in sorted(links)):
            first, second = _in_column_order(link.table)
            ways.append(
                Way(
                    self._own(link.table).relation or link.label,
                    nodes[first.table],
                    nodes[second.table],
                    second,
                    link,
                    first,
                )
            )
        for label, table in self.tables.items():
            if self._is_unread(table) and not table.key and self.settings.infer_keys:
                self.notes.append(f"{quote(label)} is too large to infer a key for: name one in store.tables.mapping")
        types = {way.link.label: way.type for way in ways if way.link}
        by_owner = {(types.get(label, label), name): kind for (label, name), kind in withheld.items()}
        return GraphMapping(nodes, ways, self.notes, by_owner)

    def _is_unread(self, table: Table) -> bool:
        return self.database.backend.scans and table.rows > COUNTED_ROWS

    def _own(self, table: Table) -> TableSettings:
        return self.settings.mapping.get(table.label) or TableSettings()

    def _entity(self, table: Table, hidden: set[tuple[str, str]], ids: set[tuple[str, str]]) -> Entity:
        shown = tuple(name for name in table.columns if (table.label, name) not in hidden)
        if table.key_origin == "configured" and table.key and not self._is_unique(table):
            raise misconfigured(f"mapping.{table.label}.key", "its values are missing or repeated in some rows")
        entity = Entity(table, shown, (), government_ids=frozenset(n for n in shown if (table.label, n) in ids))
        # An id spells out its key, so only plain columns are part of one.
        if table.key and set(table.key) <= set(entity.plain):
            return replace(entity, key=tuple(table.columns[name] for name in table.key))
        # In SQLite, an INTEGER PRIMARY KEY is the row id.
        is_key = self.database.dialect == "sqlite" and [table.columns[name].type for name in table.key] == ["integer"]
        return replace(entity, key=(table.row_id,) if table.row_id and not is_key else ())

    def _exists(self, rows: sa.Select[tuple[()]]) -> bool:
        return self.connection.scalar(rows.add_columns(sa.literal_column("1")).limit(1)) is not None

    def _is_unique(self, table: Table) -> bool:
        """A large table is taken on trust."""
        rows = table.sql()
        key, every = [rows.c[name] for name in table.key], sa.select().select_from(rows)
        return table.rows > COUNTED_ROWS or not (
            self._exists(every.where(sa.or_(*(column.is_(None) for column in key))))
            or self._exists(every.group_by(*key).having(sa.func.count() > 1))
        )

    def _named(self, entity: Entity) -> Entity:
        table, configured = entity.table, self._own(entity.table).name

        def mostly_distinct(column: str) -> bool:
            value = self.database.backend.stored(table.sql([column]).c[column], table.columns[column].type).sql
            values = [v for v in self.connection.scalars(sa.select(value).limit(_SAMPLED_ROWS)) if v is not None]
            return len(set(values)) >= _DISTINCT * len(values)

        if configured is None:
            name = wording.name_columns(table, entity.plain, mostly_distinct)
        elif not set(name := columns_of(table, configured, f"mapping.{table.label}.name")) <= set(entity.plain):
            raise misconfigured(f"mapping.{table.label}.name", "a withheld or hidden column cannot name its rows")
        return replace(entity, name=name, aliases=wording.alias_columns(table, entity.plain))

    def _is_link(self, table: Table) -> bool:
        wanted = self._own(table).as_edges
        if wanted is False or not (wanted or _only_joins(table)):
            return False
        if not (obstacle := self._obstacle(table)):
            return True
        if wanted:
            raise misconfigured(f"mapping.{table.label}.as_edges", obstacle)
        self.notes.append(f"{quote(table.label)} joins two tables, but its rows are nodes: {obstacle}")
        return False

    def _obstacle(self, table: Table) -> str:
        """Why its rows and its edges would not be one to one, which would make counts wrong."""
        if len(table.foreign_keys) != 2:
            return "it does not have exactly two foreign keys"
        if any(key.table == table.label for other in self.tables.values() for key in other.foreign_keys):
            return "a foreign key refers to it"
        for key in table.foreign_keys:
            parent = self.tables[key.table]
            if not parent.key or not set(parent.key) <= set(key.referred):
                return f"it refers to something other than the key of {quote(parent.label)}"
            if not self._always_refers(table, key):
                return f"some of its rows may refer to no row of {quote(parent.label)}"
        return ""

    def _always_refers(self, table: Table, key: ForeignKey) -> bool:
        never_null = not any(table.columns[name].nullable for name in key.columns)
        if key.enforced and never_null:
            return True
        parent = self.tables[key.table]
        if self._is_unread(table) or self._is_unread(parent):
            return False
        own, to = table.sql(key.columns), parent.sql(key.referred)
        joined = own.outerjoin(to, joins(self.connection.dialect.name, key, table, own, parent, to))
        try:
            return not self._exists(sa.select().select_from(joined).where(to.c[key.referred[0]].is_(None)))
        except sa.exc.DBAPIError:
            self.connection.rollback()
            return False

    def _ways_from(self, entity: Entity, nodes: Mapping[str, Entity], links: set[str]) -> Iterator[Way]:
        table = entity.table
        setting = f"mapping.{table.label}.relations"
        configured = {columns_of(table, names, setting): name for names, name in self._own(table).relations.items()}
        for columns in configured.keys() - {key.columns for key in table.foreign_keys}:
            raise misconfigured(setting, f"{quote(', '.join(columns))} is no foreign key")
        names = {key: wording.relation_name(key, table, self.tables[key.table]) for key in table.foreign_keys}
        uses = Counter([*names.values(), *links])
        for key, name in names.items():
            plain = "_".join(key.columns)
            yield Way(
                configured.get(key.columns) or (name if uses[name] == 1 else plain), entity, nodes[key.table], key
            )


def _in_column_order(table: Table) -> list[ForeignKey]:
    return sorted(table.foreign_keys, key=lambda key: [*map(list(table.columns).index, key.columns)])


def _only_joins(table: Table) -> bool:
    """Whether a row is no more than its pair of references, perhaps with some facts about the pair."""
    if len(table.foreign_keys) != 2 or table.is_view:
        return False
    first, second = (set(key.columns) for key in table.foreign_keys)
    others = table.columns.keys() - first - second
    if first & second or wording.name_columns(table, sorted(others), lambda _: False):
        return False
    if not table.key:
        return len(table.columns) <= _MOST_LINK_COLUMNS
    return first | second <= set(table.key) or others == set(table.key)
