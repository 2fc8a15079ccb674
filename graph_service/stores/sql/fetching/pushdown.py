"""A query as one statement on a database's own tables."""

from collections.abc import Mapping
from typing import cast

import sqlalchemy as sa
from sqlalchemy.sql import visitors

from graph_service.query import tree
from graph_service.query.planning import Follow
from graph_service.stores.relational.compiler import compile_query
from graph_service.stores.relational.dialects import Sql
from graph_service.stores.relational.layout import Bound, DeclinedError, Joined
from graph_service.stores.relational.statement import Statement
from graph_service.stores.sql.backends import Backend
from graph_service.stores.sql.fetching.rows import Joiner, Row, UnnumberedError
from graph_service.stores.sql.fetching.scoping import simplified
from graph_service.stores.sql.keys import by_table
from graph_service.stores.sql.schema.mapping import Entity, GraphMapping
from graph_service.stores.sql.schema.telling import keys_of


def statement_for(
    query: tree.Query, most: int | None, mapping: GraphMapping, dialect: str, backend: Backend
) -> Statement | None:
    """None unless each variable is of one table, and each step of one foreign key or link table, taken once."""
    if any(isinstance(part, tree.Repeat) for part in tree.walk(query)):
        return None
    if any(isinstance(part, tree.Labelled) for part in tree.walk(query)):
        labels = {name: {each.label for each in tables} for name, tables in _possible_tables(query, mapping).items()}
        query = simplified(query, labels, keys_of(mapping, dialect).one_out)
    layout = _Tables(mapping, dialect, backend, query)
    while True:
        try:
            return compile_query(query, layout, most)
        except UnnumberedError as error:
            layout.numbered.add(error.entity)
        except DeclinedError:
            return None


def shows_hidden(sql: sa.ClauseElement, mapping: GraphMapping) -> bool:
    """Whether a statement names a hidden column, as a join along a hidden key does."""
    entities = (*mapping.nodes.values(), *(way.link for way in mapping.ways if way.link))
    hidden = {(each.table.name, name) for each in entities for name in each.table.columns.keys() - set(each.shown)}
    columns = (part for part in visitors.iterate(sql) if isinstance(part, sa.ColumnClause))
    tables = ((getattr(column.table, "element", None), column.name) for column in columns)
    return any(isinstance(table, sa.TableClause) and (table.name, name) in hidden for table, name in tables)


def _possible_tables(query: tree.Query, mapping: GraphMapping) -> dict[str, set[Entity]]:
    """For each variable, by its labels, its ids and the steps that its own match requires of it."""
    matches = [part for part in tree.walk(query) if isinstance(part, tree.Match)]
    possible = {}
    for node in (node for match in matches for node in match.nodes):
        labelled = {entity for label, entity in mapping.nodes.items() if not node.labels or label in node.labels}
        by_id = labelled & by_table(mapping.nodes, node.ids).keys()
        # With none of its ids in any of its tables, any one of those gives the same nothing.
        possible[node.name] = by_id or labelled
    changed = True
    while changed:
        changed = False
        for match in matches:
            own = {node.name for node in match.nodes}
            for link in match.links:
                ends = [way.ends(step) for step in link.steps for way in mapping.ways if way.type == step.type]
                ends = [(a, b) for a, b in ends if a in possible[link.start] and b in possible[link.end]]
                for side, name in enumerate((link.start, link.end)):
                    narrowed = {pair[side] for pair in ends}
                    if name in own and (side or not link.optional) and narrowed and narrowed < possible[name]:
                        possible[name], changed = narrowed, True
    return possible


class _Tables:
    tests_joins = True

    def __init__(self, mapping: GraphMapping, dialect: str, backend: Backend, query: tree.Query) -> None:
        self.dialect = backend
        self.numbered: set[Entity] = set()
        self._mapping = mapping
        self._possible = _possible_tables(query, mapping)
        self._read = {part.key for part in tree.walk(query) if isinstance(part, tree.Property)}
        self._joiner = Joiner(dialect, backend, self._row)

    def _row(self, entity: Entity) -> Row:
        """Each column takes time to make, so it has only those that the query may need."""
        needed = {*self._read, *entity.name, *self._mapping.key_columns.get(entity, ())}
        return Row(entity, self.dialect, entity in self.numbered, needed)

    def start(self, variable: tree.Variable) -> Joined:
        if len(tables := self._possible[variable.name]) != 1:
            raise DeclinedError
        row = self._joiner.row(*tables)
        return Joined(row.table, [row.among(variable.ids)] if variable.ids else [], {variable.name: row})

    def follow(self, move: Follow, bound: Mapping[str, Bound]) -> Joined:
        near, given = cast(Row, bound[move.near]), None if move.brings else cast(Row, bound[move.far])
        tables = {given.entity} if given else self._possible[move.far]
        ways = [(way, step) for step in move.steps for way in self._mapping.following(step, near.entity)]
        ways = [(way, step) for way, step in ways if way.ends(step)[1] in tables]
        if len(ways) != 1:
            raise DeclinedError
        hop = self._joiner.hop(*ways[0], near, given)
        among = [hop.far.among(move.brings.ids)] if move.brings and move.brings.ids else []
        return Joined(hop.table, [hop.test, *among], {move.far: hop.far, move.link.edge: hop.edge})

    def join(self, left: sa.FromClause, right: sa.FromClause, on: Sql, optional: bool) -> sa.FromClause:
        return left.join(right, on, isouter=optional)
