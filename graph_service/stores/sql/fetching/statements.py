"""The statements behind a store's plain reads. Making one takes far longer than running it, so each is kept."""

from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import Any, TypeAlias

import sqlalchemy as sa
from sqlalchemy import func
from sqlalchemy.types import NullType

from graph_service.stores.filtering import NodeFilter, expressed
from graph_service.stores.relational.dialects import Sql, Term, raw
from graph_service.stores.relational.statement import Statement, selecting
from graph_service.stores.relational.terms import term, where
from graph_service.stores.sql.database import Database
from graph_service.stores.sql.fetching.filtering import Tests
from graph_service.stores.sql.fetching.rows import Hop, Joiner, Row
from graph_service.stores.sql.schema.mapping import Entity, GraphMapping, Way
from graph_service.stores.sql.schema.reflection import COUNTED_ROWS
from graph_service.stores.sql.schema.tables import ColumnType
from jev_graph import Step

# The names of the lists that `keys.lookup` gave. Their parameters are called "near" or "far", and that name.
Lists: TypeAlias = tuple[str, ...]

_KEPT = 512
_ANY_COLUMN = "jev_any_column"
_INDEXED_CHARACTERS = 200
_MOST_NAMESAKES = 200


def _listed(name: str) -> Any:
    return sa.bindparam(name, type_=NullType(), expanding=True)


def _among(row: Row, role: str, lists: Iterable[str]) -> Sql:
    return row.found_by({name: _listed(role + name) for name in lists})


def _all(row: Row) -> sa.Select[Any]:
    return sa.select().select_from(row.table)


def _edges(way: Way, step: Step, near: Row, hop: Hop, rows: sa.Select[Any]) -> Statement:
    own = [hop.edge.identity(), *map(hop.edge.stored, way.link.shown)] if way.link else []
    ends = (near, hop.far) if step.direction == "out" else (hop.far, near)
    return selecting(rows, [*(end.identity() for end in ends), *own])


def indexed_columns(entity: Entity) -> list[str]:
    columns = entity.table.columns
    return [name for name in entity.plain if name in entity.aliases or columns[name].type in ("text", "any")]


class Statements:
    """A node's cells are its id, its name and its columns. An edge's are its ends, and a link's id and columns."""

    def __init__(self, mapping: GraphMapping, database: Database) -> None:
        dialect, backend = database.dialect, database.backend
        self._database = database
        self._reading = cache(self._reading_of)
        self._mapping = mapping
        self._backend = backend
        self._joiner = Joiner(dialect, backend, self._narrow)
        kept = lru_cache(_KEPT)
        self.nodes = kept(self._nodes)
        self.named = kept(self._named)
        self.degrees = kept(self._degrees)
        self.edges = kept(self._edges)
        self.passing = kept(self._passing)
        self.holding = kept(self._holding)
        self.examples = kept(self._examples)
        self.count = lru_cache(2 * _KEPT)(self._count)

    def _narrow(self, entity: Entity, *columns: str) -> Row:
        """With only its keys and these columns, which makes a statement on a wide table much quicker to make."""
        return Row(entity, self._backend, only={*self._mapping.key_columns.get(entity, ()), *columns})

    def _whole(self, entity: Entity) -> Row:
        """For `_as_nodes`. A row id comes through a sub-query, which must then have every column."""
        return self._narrow(entity, *(entity.shown if entity.table.row_id in entity.key else entity.name))

    def _reading_of(self, declared: ColumnType) -> tuple[Term, str]:
        stored = self._backend.stored(raw(_ANY_COLUMN), declared)
        return stored, self._database.written(stored.sql)

    def _as_nodes(self, row: Row, rows: sa.Select[Any]) -> Statement:
        """Its columns are written as one text, which takes a fifth of the time and the memory that their trees do."""
        statement, columns = selecting(rows, [row.identity(), row.name()]), row.entity.table.columns
        readings = {self._database.quoted(name): self._reading(columns[name].type) for name in row.entity.shown}
        texts = [f"{sql.replace(_ANY_COLUMN, name)} AS v{n}" for n, (name, (_, sql)) in enumerate(readings.items())]
        whole = statement.sql.add_columns(raw(", ".join(texts))) if texts else statement.sql
        return Statement(whole, [*statement.terms, *(stored for stored, _ in readings.values())])

    def _nodes(self, entity: Entity, lists: Lists) -> Statement:
        """A scan can end once it has found as many as the parameter "most"."""
        row = self._whole(entity)
        rows = _all(row).where(_among(row, "near", lists))
        return self._as_nodes(
            row, rows.limit(sa.bindparam("most", type_=sa.BigInteger())) if self._backend.scans else rows
        )

    def page(self, entity: Entity, after: str, limit: int) -> Statement:
        row = self._whole(entity)
        return self._as_nodes(row, _all(row).where(self._past(row, ">", after)).order_by(row.key_text()).limit(limit))

    def sample(self, entity: Entity, stride: int, limit: int) -> Statement:
        """With a stride over 1, no rows unless the key is a number."""
        row = self._whole(entity)
        test: Sql = sa.true()
        if stride > 1:
            test = sa.false() if (number := row.number()) is None else number % raw(str(stride)) == raw("0")
        return self._as_nodes(row, _all(row).where(test).limit(limit))

    def names(self, entity: Entity, columns: Sequence[str], limit: int) -> Statement:
        """Nodes with only the starts of these columns."""
        row = self._narrow(entity, *entity.name, *columns)
        texts = (row.stored(name).sql for name in columns)
        starts = (term(func.substr(text, raw("1"), raw(str(_INDEXED_CHARACTERS))), "text") for text in texts)
        return selecting(_all(row).limit(limit), [row.identity(), row.name(), *starts])

    def _named(self, entity: Entity, indexed: bool, allowed: NodeFilter) -> Statement:
        """The ids of some rows whose name or alias is among the parameter "names". See `Backend.indexes`."""
        row, columns, names = (
            self._narrow(entity, *entity.name, *entity.aliases),
            entity.table.columns,
            _listed("names"),
        )
        is_small = entity.table.rows < COUNTED_ROWS
        # A bare column is cheap to test, and may have an index.
        bare = [*entity.aliases, *(entity.name if len(entity.name) == 1 else ())]
        texts = (name for name in bare if columns[name].type in ("text", "any"))
        tests = [(row.table.c[name] if indexed else row.stored(name).sql).in_(names) for name in texts]
        if (given := row.given_name()) is not None and (len(entity.name) > 1 or is_small):
            lowered = self._backend.lowered(given) if is_small else None
            tests.append((given if lowered is None else lowered).in_(names))
        rows = _all(row).where(sa.or_(sa.false(), *tests), self._passes(row, allowed))
        return selecting(rows.limit(_MOST_NAMESAKES), [row.identity()])

    def _holding(self, entity: Entity, keys: tuple[str, ...], indexed: bool, allowed: NodeFilter) -> Statement:
        """Each combination of those values of the columns that are among the parameter "texts"."""
        row, texts = self._narrow(entity, *keys), _listed("texts")
        is_bare = {key: indexed and entity.table.columns[key].type in ("text", "any") for key in keys}
        tests = {key: (row.table.c[key] if is_bare[key] else row.stored(key).sql).in_(texts) for key in keys}
        rows = _all(row).where(sa.or_(*tests.values()), self._passes(row, allowed)).distinct().limit(_MOST_NAMESAKES)
        return selecting(rows, [where(test, row.stored(key)) for key, test in tests.items()])

    def _past(self, row: Row, sign: str, after: str) -> Sql:
        """That the row's id is "=" to `after`, or ">" it."""
        if not after.startswith(prefix := f"{row.entity.label}:"):
            return sa.true() if prefix > after and sign == ">" else sa.false()
        return row.key_text().bool_op(sign)(self._backend.constant(after[len(prefix) :].partition("\0")[0]))

    def _from(self, way: Way, step: Step) -> tuple[Row, Hop, sa.Select[Any]]:
        near = self._joiner.row(way.ends(step)[0])
        hop = self._joiner.hop(way, step, near)
        assert hop.table is not None
        return near, hop, sa.select().select_from(near.table.join(hop.table, hop.test))

    def _degrees(self, way: Way, step: Step, lists: Lists) -> Statement:
        near, _, edges = self._from(way, step)
        table, (node,) = selecting(edges.where(_among(near, "near", lists)), [near.identity()]).as_table()
        return selecting(sa.select().select_from(table).group_by(*node.columns), [node, term(func.count(), "number")])

    def _edges(
        self, way: Way, step: Step, lists: Lists, far_lists: Lists, allowed: NodeFilter, after: tuple[str, str] | None
    ) -> Statement:
        """Each node's first edges, as many as the parameter "most". A foreign key's edge at `after` is one."""
        near, hop, rows = self._from(way, step)
        far, link = hop.far, hop.edge if isinstance(hop.edge, Row) else None
        rows = rows.where(_among(near, "near", lists), self._passes(far, allowed))
        if far_lists:
            rows = rows.where(_among(far, "far", far_lists))
        if after:
            same_node = sa.and_(self._past(far, "=", after[0]), self._past(link, ">", after[1]) if link else sa.true())
            rows = rows.where(sa.or_(self._past(far, ">", after[0]), same_node))
        order = [far.key_text(), *([link.key_text()] if link else [])]
        place = term(func.row_number().over(partition_by=near.identity().columns, order_by=order), "number")
        table, (*terms, place) = selecting(rows, [*_edges(way, step, near, hop, rows).terms, place]).as_table()
        return selecting(
            sa.select().select_from(table).where(place.sql <= sa.bindparam("most", type_=sa.BigInteger())), terms
        )

    def _passes(self, row: Row, allowed: NodeFilter) -> Sql:
        return expressed(allowed, Tests(row, self._mapping, self._joiner))

    def _passing(self, entity: Entity, lists: Lists, allowed: NodeFilter) -> Statement:
        row = self._joiner.row(entity)
        return selecting(_all(row).where(_among(row, "near", lists), self._passes(row, allowed)), [row.identity()])

    def _examples(self, way: Way, limit: int) -> Statement:
        near, hop, rows = self._from(way, step := Step(way.type, "out"))
        return _edges(way, step, near, hop, rows.limit(limit))

    def _count(self, counted: Entity | Way) -> Statement:
        if isinstance(counted, Way):
            rows = self._from(counted, Step(counted.type, "out"))[2]
        else:
            rows = sa.select().select_from(counted.table.sql(()))
        return selecting(rows, [term(func.count(), "number")])
