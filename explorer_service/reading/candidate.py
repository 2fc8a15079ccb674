"""One reading of a question, with what trying it showed."""

from collections.abc import Hashable
from dataclasses import dataclass, field

from explorer_service.reading.catalog import Kind
from explorer_service.reading.coverage import Coverage
from explorer_service.reading.search import Proposal
from explorer_service.reading.trials import Trial
from explorer_service.walk.ending import is_empty
from explorer_service.walk.trails import Trail
from jev_graph._shared.wire import read_value
from jev_graph.v1.query_pb2 import Query, Table


def result_of(table: Table) -> Hashable:
    """Equal for tables with the same rows, in any order of rows and columns. A node counts as its name."""
    cells = ((cell.node.name or str(read_value(cell.value)) for cell in row.cells) for row in table.rows)
    return None if is_empty(table) else frozenset(map(frozenset, cells))


@dataclass(eq=False)
class Candidate:
    """`score` is the chance that this very reading is meant, and `confidence` that its table is right."""

    proposal: Proposal
    query: Query
    coverage: Coverage
    trail: Trail | None
    trial: Trial | None = None
    facts: dict[str, float] = field(default_factory=dict)
    correction: float = 0.0
    score: float = 0.0
    confidence: float = 0.0

    @property
    def result(self) -> Hashable:
        """Equal for readings that give the same rows."""
        if not (self.trial and self.trial.response):
            return self
        return None if self.void else result_of(self.trial.response.table)

    @property
    def void(self) -> bool:
        """Whether it asks about a node that the graph does not have, so that even "0" or "no" would mislead."""
        tests, unknown = self.coverage.form.tests, [term for term, _ in self.coverage.unknown()]
        needed = () if any(test.otherwise for test in tests) else [test for test in tests if test.operator == "="]
        return any(isinstance(test.term.item, Kind) and test.term in unknown for test in needed)
