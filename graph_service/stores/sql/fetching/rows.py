"""A table's row in a statement, as a node or as an edge."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, Literal

import sqlalchemy as sa
from sqlalchemy import func

from graph_service.query import tree
from graph_service.stores.relational.dialects import Sql, Term, raw
from graph_service.stores.relational.layout import DeclinedError
from graph_service.stores.relational.terms import Unreadable, supported, term, where
from graph_service.stores.sql.backends import Backend, untyped
from graph_service.stores.sql.keys import DIGEST, NUMBER, lookup, node_id
from graph_service.stores.sql.schema.mapping import Entity, Way
from graph_service.stores.sql.schema.tables import ForeignKey, joins
from graph_service.stores.sql.schema.wording import noun
from jev_graph import Step


class UnnumberedError(Exception):
    """The statement needs the ids of a table with no key, so it must be made again with that table numbered."""

    def __init__(self, entity: Entity) -> None:
        super().__init__(entity.label)
        self.entity = entity


def _with_digest(entity: Entity, backend: Backend) -> sa.FromClause:
    """What is not plain could be guessed from a hash, so it only orders the copies, and only if edges rest on it."""
    table, rows = entity.table, entity.table.sql()
    scalar = {name: column.type for name, column in table.columns.items() if column.type != "nested"}
    shown = [(rows.c[name], declared) for name, declared in scalar.items() if name in entity.plain]
    hashed = sa.select(*rows.c, supported(backend.digest(shown)).label(DIGEST.name)).subquery()
    keyed = {*table.key, *(name for key in table.foreign_keys for name in key.columns)} - {*entity.plain}
    order = [hashed.c[name] for name in scalar if name in keyed]
    copy = func.row_number().over(partition_by=hashed.c[DIGEST.name], order_by=order or None)
    return sa.select(*hashed.c, copy.label(NUMBER.name)).subquery()


class Row:
    """Numbering takes a sort of the whole table, so it is done only if `numbered`.

    With `only`, no other columns than those and its key can be read.
    """

    def __init__(
        self, entity: Entity, backend: Backend, numbered: bool = True, only: Collection[str] | None = None
    ) -> None:
        self.entity = entity
        self._backend = backend
        is_whole = only is None or not entity.key
        names = [n for n, c in entity.table.columns.items() if is_whole or n in (only or ()) or c in entity.key]
        self.table = entity.table.sql(names)
        self._key = entity.key
        # Set for a row of a link table.
        self.ends: KeyEdge | None = None
        if entity.key and entity.key[0] is entity.table.row_id:
            # SQLite cannot see a row id through the brackets of a join.
            own = self.table.c[entity.key[0].name].label(NUMBER.name)
            self.table = sa.select(*(self.table.c[name] for name in names), own).subquery()
            self._key = (replace(entity.key[0], name=NUMBER.name),)
        elif not entity.key and numbered and backend.scans:
            self.table, self._key = _with_digest(entity, backend), (DIGEST, NUMBER)
        elif not entity.key and numbered:
            columns = entity.table.columns.values()
            order = [backend.key_part(self.table.c[c.name], c.type) for c in columns if c.type != "nested"]
            number = func.row_number().over(order_by=order or None).label(NUMBER.name)
            self.table, self._key = sa.select(*self.table.c, number).subquery(), (NUMBER,)

    def _parts(self) -> list[Sql]:
        if not self._key:
            raise UnnumberedError(self.entity)
        return [self._backend.key_part(self.table.c[column.name], column.type) for column in self._key]

    def number(self) -> Sql | None:
        """The first part of its key, if that is a whole number."""
        return self.table.c[self._key[0].name] if self._key and self._key[0].type == "integer" else None

    def key_text(self) -> Sql:
        return self._backend.packed(self._parts())

    def identity(self) -> Term:
        parts, is_plain = tuple(self._parts()), [column.type for column in self._key] in (["integer"], ["text"])
        indexed = self.table.c[self._key[0].name] if is_plain else None
        return Term(parts, f"row of {self.entity.label}", lambda *parts: node_id(self.entity, parts), indexed)

    def of_edge(self, part: Literal["relation", "src", "dst"]) -> Term:
        if self.ends is None:
            raise DeclinedError
        return self.ends.of_edge(part)

    def stored(self, key: str) -> Term:
        if key not in self.entity.shown:
            return term(self._backend.null("text"), "text")
        return self._backend.stored(self.table.c[key], self.entity.table.columns[key].type)

    def typed(self, read: tree.Typed) -> Term:
        if (key := read.property.key) not in self.entity.shown:
            return term(self._backend.null(read.kind), read.kind)
        return self._backend.typed(self.table.c[key], self.entity.table.columns[key].type, read)

    def given_name(self) -> Sql | None:
        """From its name columns, and null where they are empty."""
        backend, columns = self._backend, self.entity.table.columns
        texts = [backend.as_text(backend.key_part(self.table.c[n], columns[n].type)) for n in self.entity.name]
        if not texts:
            return None
        parts: list[Sql] = [func.coalesce(func.trim(text), raw("''"), type_=sa.Unicode()) for text in texts]
        whole = func.trim(reduce(lambda one, other: one.concat(raw("' '")).concat(other), parts))
        return backend.exact(func.nullif(whole, raw("''")))

    def name(self) -> Term:
        kind = sa.type_coerce(self._backend.constant(f"{noun(self.entity.table)} "), sa.Unicode())
        numbered, given = kind.concat(self.key_text()), self.given_name()
        return term(self._backend.exact(numbered if given is None else func.coalesce(given, numbered)), "text")

    def labelled(self, labels: Sequence[str]) -> Sql:
        return self._parts()[0].is_not(None) if self.entity.label in labels else sa.false()

    def among(self, ids: Sequence[str]) -> Sql:
        return self.found_by(
            {name: untyped(values) for name, values in lookup(self.entity, ids, self._backend).items()}
        )

    def found_by(self, lists: Mapping[str, Any]) -> Sql:
        """`lists` has a parameter for each of those of `keys.lookup`."""
        parts = self._parts()
        if not lists:
            # False, or unknown for a missing row.
            return parts[0] != parts[0]
        key = parts[0] if len(parts) == 1 else self.key_text()
        indexed = (self.table.c[c.name].in_(lists[str(n)]) for n, c in enumerate(self._key) if str(n) in lists)
        return sa.and_(key.in_(lists["key"]), *indexed)


@dataclass(frozen=True)
class KeyEdge(Unreadable):
    """The edge that a foreign key makes. `far` is the row that may be missing."""

    way: Way
    src: Row
    dst: Row
    far: Row
    backend: Backend

    def identity(self) -> Term:
        src, dst = self.src.identity(), self.dst.identity()
        here = self.far.identity().columns[0].is_not(None)
        columns = tuple(sa.case((here, column)) for column in (*src.columns, *dst.columns))

        def decode(*parts: object) -> str:
            ends = src.decode(*parts[: len(src.columns)]), dst.decode(*parts[len(src.columns) :])
            return f"edge:{self.way.type}:{ends[0]}:{ends[1]}"

        return Term(columns, f"edge {id(self.way)}", decode)

    def stored(self, key: str) -> Term:
        return term(self.backend.null("text"), "text")

    def typed(self, read: tree.Typed) -> Term:
        return term(self.backend.null(read.kind), read.kind)

    def of_edge(self, part: Literal["relation", "src", "dst"]) -> Term:
        ends = {"src": self.src, "dst": self.dst}
        value = ends[part].identity() if part in ends else term(self.backend.constant(self.way.type), "text")
        return where(self.far.identity().columns[0].is_not(None), value)


@dataclass(frozen=True)
class Hop:
    """One edge from a row: `table` joins where `test` holds, and has the `far` row unless that was given."""

    table: sa.FromClause | None
    test: Sql
    far: Row
    edge: Row | KeyEdge


@dataclass(frozen=True)
class Joiner:
    """`row` makes a table's row for the statement."""

    dialect: str
    backend: Backend
    row: Callable[[Entity], Row]

    def _refers(self, key: ForeignKey, child: Row, parent: Row) -> Sql:
        return joins(self.dialect, key, child.entity.table, child.table, parent.entity.table, parent.table)

    def hop(self, way: Way, step: Step, near: Row, given: Row | None = None) -> Hop:
        far = given or self.row(way.ends(step)[1])
        src, dst = (near, far) if step.direction == "out" else (far, near)
        edge = KeyEdge(way, src, dst, far, self.backend)
        if not (way.link and way.link_key):
            return Hop(None if given else far.table, self._refers(way.key, src, dst), far, edge)
        link = self.row(way.link)
        link.ends = edge
        to_src, to_dst = self._refers(way.link_key, link, src), self._refers(way.key, link, dst)
        to_near, to_far = (to_src, to_dst) if step.direction == "out" else (to_dst, to_src)
        if given:
            return Hop(link.table, sa.and_(to_near, to_far), far, link)
        return Hop(link.table.join(far.table, to_far), to_near, far, link)
