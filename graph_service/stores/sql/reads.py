"""The statements behind a store's plain reads. Each takes a connection, and runs in the database's threads."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
from sqlalchemy import func

from graph_service.query.reference.source import batches
from graph_service.stores import EdgeRead, Outline, RelationOutline
from graph_service.stores.filtering import NodeFilter, expressed
from graph_service.stores.records import MOST_VALUE_BYTES, derived_id
from graph_service.stores.relational.compiler import Statement, selecting
from graph_service.stores.relational.dialects import Sql, raw
from graph_service.stores.relational.terms import term
from graph_service.stores.sql.backends import Backend, untyped
from graph_service.stores.sql.keys import by_table
from graph_service.stores.sql.mapping import Entity, GraphMapping, Way
from graph_service.stores.sql.reflection import COUNTED_ROWS
from graph_service.stores.sql.rows import Hop, Joiner, Row
from jev_graph import Edge, Node, Step, Value

# With three parameters for each, this is within every database's limit.
_IDS_PER_STATEMENT = 2_000
_EXAMPLES = 32
_LONGEST_NAME, _INDEXED_CHARACTERS = 1_000, 200
_MOST_NAMESAKES = 200
_ONE = raw("1")


def _fitted(columns: Sequence[str], values: Sequence[Value]) -> dict[str, Value]:
    """A row has to fit a reply. Text too long for that is cut, and ends in an ellipsis."""
    texts = [value for value in values if isinstance(value, str)]
    room = MOST_VALUE_BYTES // 4  # in characters, of up to four bytes
    if sum(map(len, texts)) > room:
        share = room // len(texts)
        values = [f"{v[:share]}…" if isinstance(v, str) and len(v) > share else v for v in values]
    return dict(zip(columns, values, strict=True))


class Reads:
    def __init__(self, mapping: GraphMapping, dialect: str, backend: Backend) -> None:
        self._mapping = mapping
        self._backend = backend
        self._joiner = Joiner(dialect, backend, lambda entity: Row(entity, backend))

    def _by_table(self, ids: Sequence[str]) -> Iterator[tuple[Entity, list[str]]]:
        for entity, own in by_table(self._mapping.nodes, ids).items():
            yield from ((entity, some) for some in batches(own, _IDS_PER_STATEMENT))

    def nodes(
        self, connection: sa.Connection, entity: Entity, choose: Callable[[Row, sa.Select[Any]], sa.Select[Any]]
    ) -> list[Node]:
        row = self._joiner.row(entity)
        terms = [row.identity(), row.name(), *map(row.stored, entity.shown)]
        nodes = []
        for node_id, name, *values in _run(
            connection, selecting(choose(row, sa.select().select_from(row.table)), terms)
        ):
            properties = _fitted(entity.shown, values)
            nodes.append(_node(entity, node_id, name, properties))
        return nodes

    def names(self, connection: sa.Connection, entity: Entity, limit: int) -> Iterator[Node]:
        """The first rows, with only the starts of their texts."""
        row, columns = self._joiner.row(entity), entity.table.columns
        texts = [name for name in entity.shown if name in entity.aliases or columns[name].type in ("text", "any")]
        starts = (
            term(func.substr(row.stored(name).sql, _ONE, raw(str(_INDEXED_CHARACTERS))), "text") for name in texts
        )
        statement = selecting(sa.select().select_from(row.table).limit(limit), [row.identity(), row.name(), *starts])
        for rows in connection.execute(statement.sql.execution_options(yield_per=_IDS_PER_STATEMENT)).partitions():
            for node_id, name, *values in statement.decode(rows):
                yield _node(entity, node_id, name, dict(zip(texts, values, strict=True)))

    def named(self, connection: sa.Connection, entity: Entity, names: Sequence[str]) -> list[str]:
        """The ids of some rows that may have one of the names, in one of the usual cases."""
        row, columns = self._joiner.row(entity), entity.table.columns
        spelt = {
            form for name in names if "\0" not in name for form in (name, name.lower(), name.title(), name.upper())
        }
        bare = [*entity.aliases, *(entity.name if len(entity.name) == 1 else ())]
        # A bare column is cheap to test, and may have an index.
        tests = [
            row.table.c[name].in_(untyped(sorted(spelt))) for name in bare if columns[name].type in ("text", "any")
        ]
        if (given := row.given_name()) is not None and (len(entity.name) > 1 or entity.table.rows < COUNTED_ROWS):
            lowered = self._backend.lowered(given) if entity.table.rows < COUNTED_ROWS else None
            tests.append((given if lowered is None else lowered).in_(untyped(sorted(spelt))))
        rows = sa.select().select_from(row.table).where(sa.or_(sa.false(), *tests)).limit(_MOST_NAMESAKES)
        return [node_id for (node_id,) in _run(connection, selecting(rows, [row.identity()]))] if spelt else []

    def get_nodes(self, connection: sa.Connection, ids: Sequence[str]) -> dict[str, Node]:
        return {
            node.id: node
            for entity, some in self._by_table(ids)
            for node in self.nodes(connection, entity, lambda row, rows, some=some: rows.where(row.among(some)))  # type: ignore[misc]
        }

    def list_nodes(self, connection: sa.Connection, after: str, limit: int) -> list[Node]:
        found: list[Node] = []
        for prefix, entity in sorted((f"{label}:", entity) for label, entity in self._mapping.nodes.items()):
            if len(found) >= limit and prefix > found[limit - 1].id:
                break
            if prefix > after or after.startswith(prefix):

                def page(row: Row, rows: sa.Select[Any], prefix: str = prefix) -> sa.Select[Any]:
                    return rows.where(self._past(row, prefix, after, ">")).order_by(row.key_text()).limit(limit)

                found = sorted([*found, *self.nodes(connection, entity, page)], key=lambda node: node.id)
        return found[:limit]

    def _past(self, row: Row, prefix: str, after: str, sign: str) -> Sql:
        """How the row's id, which starts with `prefix`, compares with `after`."""
        if not after.startswith(prefix):
            return sa.true() if prefix > after and sign == ">" else sa.false()
        return row.key_text().bool_op(sign)(self._backend.constant(after[len(prefix) :].partition("\0")[0]))

    def sample_nodes(self, connection: sa.Connection, label: str, limit: int) -> list[Node]:
        entity = self._mapping.nodes[label]
        # An odd stride, since keys often go up in twos or tens.
        stride = entity.table.rows // limit | 1

        def spread(row: Row, rows: sa.Select[Any]) -> sa.Select[Any]:
            number = row.number()
            return rows.where(sa.false() if number is None else number % raw(str(stride)) == raw("0")).limit(2 * limit)

        if stride > 1 and len(nodes := self.nodes(connection, entity, spread)) >= limit // 4:
            return nodes
        return self.nodes(connection, entity, lambda row, rows: rows.limit(limit))

    def _from(self, way: Way, step: Step) -> tuple[Row, Hop, sa.Select[Any]]:
        near = self._joiner.row(way.ends(step)[0])
        hop = self._joiner.hop(way, step, near)
        assert hop.table is not None
        return near, hop, sa.select().select_from(near.table.join(hop.table, hop.test))

    def count_relations(self, connection: sa.Connection, ids: Sequence[str]) -> dict[str, dict[Step, int]]:
        counts: dict[str, dict[Step, int]] = {}
        for entity, some in self._by_table(ids):
            for way, step in ((way, Step(way.type, to)) for way in self._mapping.ways for to in ("out", "in")):
                if way.ends(step)[0] is entity:
                    near, _, edges = self._from(way, step)
                    table, (node,) = selecting(edges.where(near.among(some)), [near.identity()]).as_table()
                    grouped = sa.select().select_from(table).group_by(*node.columns)
                    for node_id, count in _run(connection, selecting(grouped, [node, term(func.count(), "number")])):
                        at_node = counts.setdefault(node_id, {})
                        at_node[step] = at_node.get(step, 0) + count
        return counts

    def _edges(self, way: Way, step: Step, near: Row, hop: Hop, rows: sa.Select[Any]) -> Statement:
        own = [hop.edge.identity(), *map(hop.edge.stored, way.link.shown)] if way.link else []
        ends = (near, hop.far) if step.direction == "out" else (hop.far, near)
        return selecting(rows, [*(end.identity() for end in ends), *own])

    def read_edges(self, connection: sa.Connection, read: EdgeRead, neighbors: NodeFilter) -> list[Edge]:
        found: dict[str, list[Edge]] = {node_id: [] for node_id in read.node_ids}
        for entity, some in self._by_table(read.node_ids):
            for way in self._mapping.following(read.step, entity):
                for edge in self._read_way(connection, way, read, some, neighbors):
                    found[edge.ends(read.step.direction)[0]].append(edge)
        for edges in found.values():
            edges.sort(key=lambda edge: (edge.ends(read.step.direction)[1], edge.id))
        return [edge for node_id in read.node_ids for edge in found[node_id][: read.limit]]

    def _read_way(
        self, connection: sa.Connection, way: Way, read: EdgeRead, ids: Sequence[str], neighbors: NodeFilter
    ) -> Iterator[Edge]:
        for among in batches(read.among, _IDS_PER_STATEMENT) if read.among else [[]]:
            near, hop, rows = self._from(way, read.step)
            far, link = hop.far, hop.edge if isinstance(hop.edge, Row) else None
            rows = rows.where(near.among(ids), self._passes(far, neighbors), far.among(among) if among else sa.true())
            if read.after:
                rows = rows.where(self._follows(way, read, far, link))
            order = [far.key_text(), *([link.key_text()] if link else [])]
            place = term(func.row_number().over(partition_by=near.identity().columns, order_by=order), "number")
            edges = self._edges(way, read.step, near, hop, rows)
            table, (*terms, place) = selecting(rows, [*edges.terms, place]).as_table()
            # One more, in case a foreign key's edge is the one that `after` names.
            first = sa.select().select_from(table).where(place.sql <= raw(str(int(read.limit) + 1)))
            for edge in (_edge(way, cells) for cells in _run(connection, selecting(first, terms))):
                if not read.after or (edge.ends(read.step.direction)[1], edge.id) > read.after:
                    yield edge

    def _follows(self, way: Way, read: EdgeRead, far: Row, link: Row | None) -> Sql:
        after_node, after_edge = read.after or ("", "")
        prefix = f"{far.entity.label}:"
        later_edge = self._past(link, f"{link.entity.label}:", after_edge, ">") if link else sa.true()
        same_node = sa.and_(self._past(far, prefix, after_node, "="), later_edge)
        return sa.or_(self._past(far, prefix, after_node, ">"), same_node)

    def _passes(self, row: Row, allowed: NodeFilter) -> Sql:
        return expressed(allowed, _Tests(row, self._mapping, self._joiner))

    def passing(self, connection: sa.Connection, ids: Sequence[str], allowed: NodeFilter) -> list[str]:
        passed: list[str] = []
        for entity, some in self._by_table(ids):
            row = self._joiner.row(entity)
            rows = sa.select().select_from(row.table).where(row.among(some), self._passes(row, allowed))
            passed += (node_id for (node_id,) in _run(connection, selecting(rows, [row.identity()])))
        return passed

    def outline(self, connection: sa.Connection) -> Outline:
        """A large table keeps the size that it had at the start, and each of its rows is taken to have its edges."""

        def count(rows: sa.Select[Any], entity: Entity) -> int:
            if entity.table.rows >= COUNTED_ROWS:
                return entity.table.rows
            return int(connection.scalar(rows.add_columns(func.count())) or 0)

        labels = {n: count(sa.select().select_from(e.table.sql()), e) for n, e in self._mapping.nodes.items()}
        relations: dict[str, RelationOutline] = {}
        for way in self._mapping.ways:
            near, hop, rows = self._from(way, step := Step(way.type, "out"))
            examples = _run(connection, self._edges(way, step, near, hop, rows.limit(_EXAMPLES)))
            known = relations.get(way.type, RelationOutline(0, ()))
            edges = [*known.examples[: _EXAMPLES // 2], *(_edge(way, cells) for cells in examples)]
            relations[way.type] = RelationOutline(known.count + count(rows, way.link or way.src), edges)
        return Outline(labels, relations, self._mapping.glosses())


def _run(connection: sa.Connection, statement: Statement) -> list[list[Any]]:
    return statement.decode(connection.execute(statement.sql).all())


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


@dataclass(frozen=True)
class _Tests:
    """A filter's tests of one row."""

    row: Row
    mapping: GraphMapping
    joiner: Joiner

    def labelled(self, labels: Sequence[str]) -> Sql:
        return sa.true() if self.row.entity.label in labels else sa.false()

    def linked(self, steps: Sequence[Step], node_id: str) -> Sql:
        if not steps:
            return self.row.among([node_id])
        tests = []
        for way in self.mapping.following(steps[0], self.row.entity):
            hop = self.joiner.hop(way, steps[0], self.row)
            assert hop.table is not None
            onward = _Tests(hop.far, self.mapping, self.joiner).linked(steps[1:], node_id)
            tests.append(
                sa.select(_ONE).select_from(hop.table).where(hop.test, onward).correlate(self.row.table).exists()
            )
        return self.any_of(tests)

    def negated(self, test: Sql) -> Sql:
        return sa.not_(test)

    def any_of(self, tests: Sequence[Sql]) -> Sql:
        return sa.or_(sa.false(), *tests)

    def all_of(self, tests: Sequence[Sql]) -> Sql:
        return sa.and_(sa.true(), *tests)
