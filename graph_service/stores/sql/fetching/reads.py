"""A store's plain reads. Each takes a connection, and runs in the database's threads."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import sqlalchemy as sa

from graph_service.query.reference.source import batches
from graph_service.stores import EdgeRead, Outline, RelationOutline, RelationSample
from graph_service.stores.filtering import NodeFilter
from graph_service.stores.records import MOST_VALUE_BYTES, derived_id
from graph_service.stores.relational.statement import Statement
from graph_service.stores.sql.database import Database
from graph_service.stores.sql.fetching.statements import Statements, indexed_columns
from graph_service.stores.sql.keys import by_table, lookup
from graph_service.stores.sql.schema.mapping import Entity, GraphMapping, Way
from graph_service.stores.sql.schema.reflection import COUNTED_ROWS
from jev_graph import Edge, Node, Step, Value
from service_runtime.language.text import FUNCTION_WORDS, identifier_words, stem

# With a few parameters for each, this is within every database's limit.
_IDS_PER_STATEMENT = 2_000
_EXAMPLES = 32
_LONGEST_NAME = 1_000


class Reads:
    def __init__(self, mapping: GraphMapping, database: Database, is_wide: bool) -> None:
        self._mapping = mapping
        self._backend = database.backend
        self._is_wide = is_wide
        self._statements = Statements(mapping, database)

    @cached_property
    def _usual(self) -> set[str]:
        """The stems of function words, and of the names of tables and of the columns that are shown."""
        names = (name for entity in self._mapping.nodes.values() for name in (entity.label, *entity.shown))
        return {stem(word) for word in (*FUNCTION_WORDS, *(word for name in names for word in identifier_words(name)))}

    def _lookups(self, ids: Sequence[str]) -> Iterator[tuple[Entity, dict[str, list[Any]]]]:
        for entity, own in by_table(self._mapping.nodes, ids).items():
            found = (lookup(entity, some, self._backend) for some in batches(own, _IDS_PER_STATEMENT))
            yield from ((entity, lists) for lists in found if lists)

    def get_nodes(self, connection: sa.Connection, ids: Sequence[str]) -> dict[str, Node]:
        found: dict[str, Node] = {}
        for entity, lists in self._lookups(ids):
            given = {"most": len(lists["key"]), **_as("near", lists)}
            rows = _run(connection, self._statements.nodes(entity, (*lists,)), given)
            found |= {node.id: node for node in _nodes(entity, rows)}
        return found

    def names(self, connection: sa.Connection, entity: Entity, limit: int, with_texts: bool) -> Iterator[Node]:
        """The first rows, with only the starts of their texts."""
        columns = indexed_columns(entity) if with_texts else entity.aliases
        statement = self._statements.names(entity, columns, limit)
        connection = connection.execution_options(compiled_cache=None)
        for rows in connection.execute(statement.sql.execution_options(yield_per=_IDS_PER_STATEMENT)).partitions():
            yield from _nodes(entity, statement.decode(rows), columns)

    def named(self, connection: sa.Connection, entity: Entity, names: Sequence[str], allowed: NodeFilter) -> list[str]:
        """The ids of some rows that may have one of the names, in one of the usual cases."""
        if self._backend.scans:
            # It takes a scan, which words such as those of "how many orders" are not worth.
            names = [name for name in names if not self._usual.issuperset(map(stem, identifier_words(name)))]
        forms = {form for name in names for form in (name, name.lower(), name.title(), name.upper())}
        spelt = sorted(filter(self._backend.holds, forms))
        statement = self._statements.named(entity, all(map(self._backend.indexes, spelt)), allowed)
        return [node_id for (node_id,) in _run(connection, statement, {"names": spelt})] if spelt else []

    def holding(
        self,
        connection: sa.Connection,
        entity: Entity,
        keys: tuple[str, ...],
        texts: Sequence[str],
        allowed: NodeFilter,
    ) -> list[Node]:
        """As `TableStore.find_values`."""
        cases = {form for text in texts for form in (text, text.lower(), text.title(), text.upper(), text.capitalize())}
        spelt = sorted({form.replace(" ", gap) for form in filter(self._backend.holds, cases) for gap in " _-"})
        if not (keys and spelt):
            return []
        statement = self._statements.holding(entity, keys, all(map(self._backend.indexes, spelt)), allowed)
        rows = _run(connection, statement, {"texts": spelt})
        return [Node("", (entity.label,), properties=dict(zip(keys, row, strict=True))) for row in rows]

    def list_nodes(self, connection: sa.Connection, after: str, limit: int) -> list[Node]:
        found: list[Node] = []
        for prefix, entity in sorted((f"{label}:", entity) for label, entity in self._mapping.nodes.items()):
            if len(found) >= limit and prefix > found[limit - 1].id:
                break
            if prefix > after or after.startswith(prefix):
                found += _nodes(entity, _run(connection, self._statements.page(entity, after, limit)))
                found.sort(key=lambda node: node.id)
        return found[:limit]

    def sample_nodes(self, connection: sa.Connection, label: str, limit: int) -> list[Node]:
        # Its statements are seldom run again.
        entity, connection = self._mapping.nodes[label], connection.execution_options(compiled_cache=None)
        if self._backend.scans:
            # Of a large table, the limit is reached once about COUNTED_ROWS have been read.
            rows_read = min(entity.table.rows, COUNTED_ROWS)
            thinned = replace(entity.table, percent=100 * limit / rows_read if rows_read > limit else None)
            return _nodes(entity, _run(connection, self._statements.sample(replace(entity, table=thinned), 1, limit)))
        # An odd stride, since keys often go up in twos or tens.
        stride = entity.table.rows // limit | 1
        rows = _run(connection, self._statements.sample(entity, stride, 2 * limit))
        if stride > 1 and len(rows) < limit // 4:
            rows = _run(connection, self._statements.sample(entity, 1, limit))
        return _nodes(entity, rows)

    def sample_relation(self, connection: sa.Connection, name: str, limit: int) -> RelationSample:
        """Only a link table's edges have properties, and so need reading."""
        ways = [way for way in self._mapping.ways if way.type == name]
        linked = [(way, self._statements.examples(way, limit)) for way in ways if way.link]
        return RelationSample(
            [_edge(way, cells) for way, statement in linked for cells in _run(connection, statement)],
            [(way.src.label, way.dst.label) for way in ways],
            many_in=len(ways) > 1 or not _is_one_to_one(ways[0]),
        )

    def count_relations(self, connection: sa.Connection, ids: Sequence[str]) -> dict[str, dict[Step, int]]:
        counts: dict[str, dict[Step, int]] = {}
        for entity, lists in self._lookups(ids):
            for way, step in ((way, Step(way.type, to)) for way in self._mapping.ways for to in ("out", "in")):
                if way.ends(step)[0] is entity:
                    degrees = self._statements.degrees(way, step, (*lists,))
                    for node_id, count in _run(connection, degrees, _as("near", lists)):
                        at_node = counts.setdefault(node_id, {})
                        at_node[step] = at_node.get(step, 0) + count
        return counts

    def read_edges(self, connection: sa.Connection, read: EdgeRead, neighbors: NodeFilter) -> list[Edge]:
        found: dict[str, list[tuple[str, str, Edge]]] = {node_id: [] for node_id in read.node_ids}
        for edge in self._edges(connection, read, neighbors):
            near, far = edge.ends(read.step.direction)
            if not read.after or (far, edge.id) > read.after:
                found[near].append((far, edge.id, edge))
        firsts = (sorted(found[node_id], key=lambda each: each[:2])[: read.limit] for node_id in read.node_ids)
        return [edge for some in firsts for _, _, edge in some]

    def _edges(self, connection: sa.Connection, read: EdgeRead, neighbors: NodeFilter) -> Iterator[Edge]:
        among = list(self._lookups(read.among))
        for entity, lists in self._lookups(read.node_ids):
            for way in self._mapping.following(read.step, entity):
                far = way.ends(read.step)[1]
                for far_lists in [each for table, each in among if table is far] if read.among else [{}]:
                    statement = self._statements.edges(way, read.step, (*lists,), (*far_lists,), neighbors, read.after)
                    parameters = {"most": read.limit + 1, **_as("near", lists), **_as("far", far_lists)}
                    yield from (_edge(way, cells) for cells in _run(connection, statement, parameters))

    def passing(self, connection: sa.Connection, ids: Sequence[str], allowed: NodeFilter) -> list[str]:
        return [
            node_id
            for entity, lists in self._lookups(ids)
            for (node_id,) in _run(connection, self._statements.passing(entity, (*lists,), allowed), _as("near", lists))
        ]

    def outline(self, connection: sa.Connection) -> Outline:
        """A large table keeps the size that it had at the start, and each of its rows is taken to have its edges."""

        def count(counted: Entity | Way, entity: Entity) -> int:
            if entity.table.rows >= COUNTED_ROWS or self._backend.scans:
                return entity.table.rows
            return int(_run(connection, self._statements.count(counted))[0][0])

        labels = {label: count(entity, entity) for label, entity in self._mapping.nodes.items()}
        relations: dict[str, RelationOutline] = {}
        for way in self._mapping.ways:
            # Whoever takes examples goes on to read their ends by id.
            is_costly = self._backend.scans or (self._is_wide and not way.link)
            examples = [] if is_costly else _run(connection, self._statements.examples(way, _EXAMPLES))
            known = relations.get(way.type, RelationOutline(0, ()))
            edges = [*known.examples[: _EXAMPLES // 2], *(_edge(way, cells) for cells in examples)]
            relations[way.type] = RelationOutline(known.count + count(way, way.link or way.src), edges)
        return Outline(labels, relations, self._mapping.glosses())


def _is_one_to_one(way: Way) -> bool:
    return not way.link and bool(way.src.table.key) and set(way.src.table.key) <= set(way.key.columns)


def _as(role: str, lists: Mapping[str, list[Any]]) -> dict[str, Any]:
    return {role + name: values for name, values in lists.items()}


def _run(connection: sa.Connection, statement: Statement, given: Mapping[str, Any] | None = None) -> list[list[Any]]:
    return statement.decode(connection.execute(statement.sql, given).all())


def _fitted(columns: Sequence[str], values: Sequence[Value]) -> dict[str, Value]:
    """A row has to fit a reply. Text too long for that is cut, and ends in an ellipsis."""
    texts = [value for value in values if isinstance(value, str)]
    room = MOST_VALUE_BYTES // 4  # in characters, of up to four bytes
    if sum(map(len, texts)) > room:
        share = room // len(texts)
        values = [f"{v[:share]}…" if isinstance(v, str) and len(v) > share else v for v in values]
    return dict(zip(columns, values, strict=True))


def _nodes(entity: Entity, rows: Sequence[Sequence[Any]], columns: Sequence[str] | None = None) -> list[Node]:
    keys = entity.shown if columns is None else columns
    return [_node(entity, node_id, name, _fitted(keys, values)) for node_id, name, *values in rows]


def _node(entity: Entity, node_id: str, name: str, properties: dict[str, Value]) -> Node:
    codes = (properties[key] for key in entity.aliases)
    # A bare number in a question is no name.
    aliases = {c[:_LONGEST_NAME]: None for c in codes if isinstance(c, str) and c != name and c.strip("0123456789 ")}
    return Node(node_id, (entity.label,), name[:_LONGEST_NAME], tuple(aliases), properties)


def _edge(way: Way, cells: Sequence[Any]) -> Edge:
    src, dst, *own = cells
    if way.link:
        return Edge(own[0], way.type, src, dst, _fitted(way.link.shown, own[1:]))
    edge = Edge("", way.type, src, dst)
    edge.id = derived_id(edge)
    return edge
