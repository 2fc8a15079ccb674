"""A node filter as a test of a table's row."""

from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from graph_service.stores.relational.dialects import Sql, raw
from graph_service.stores.sql.fetching.rows import Joiner, Row
from graph_service.stores.sql.schema.mapping import GraphMapping
from jev_graph import Step


@dataclass(frozen=True)
class Tests:
    row: Row
    mapping: GraphMapping
    joiner: Joiner

    def labelled(self, labels: Sequence[str]) -> Sql:
        return sa.true() if self.row.entity.label in labels else sa.false()

    def linked(self, steps: Sequence[Step], node_id: str, others: str = "") -> Sql:
        if not steps and others:
            return sa.and_(self.labelled([others]), sa.not_(self.row.among([node_id])))
        if not steps:
            return self.row.among([node_id])
        tests = []
        for way in self.mapping.following(steps[0], self.row.entity):
            hop = self.joiner.hop(way, steps[0], self.row)
            assert hop.table is not None
            onward = Tests(hop.far, self.mapping, self.joiner).linked(steps[1:], node_id, others)
            tests.append(
                sa.select(raw("1")).select_from(hop.table).where(hop.test, onward).correlate(self.row.table).exists()
            )
        return self.any_of(tests)

    def negated(self, test: Sql) -> Sql:
        return sa.not_(test)

    def any_of(self, tests: Sequence[Sql]) -> Sql:
        return sa.or_(sa.false(), *tests)

    def all_of(self, tests: Sequence[Sql]) -> Sql:
        return sa.and_(sa.true(), *tests)
