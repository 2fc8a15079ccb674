"""One reading of a question, with what trying it showed."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

from explorer_service.answering.coverage import Coverage
from explorer_service.answering.doubting.aspects import Aspect, aspects_of
from explorer_service.answering.trials import Trial, result_of
from explorer_service.reading.catalog import Item, Kind
from explorer_service.reading.grammar.forms import Form, Test, clauses
from explorer_service.reading.grammar.holding import equated_by
from explorer_service.reading.linking.literals import Literal
from explorer_service.reading.model.decoding import Proposal
from explorer_service.walk.trails import Trail
from jev_graph.v1.query_pb2 import Query, Table


@dataclass(eq=False)
class Candidate:
    """`score` is the chance that this very reading is meant, and `confidence` that its table is right."""

    proposal: Proposal
    query: Query
    coverage: Coverage
    trail: Trail | None
    trial: Trial | None = None
    score: float = 0.0
    confidence: float = 0.0

    @property
    def form(self) -> Form:
        return self.proposal.form

    @cached_property
    def aspects(self) -> dict[str, Aspect]:
        return aspects_of(self.form)

    @property
    def whole(self) -> frozenset[str]:
        """The key that no other form has."""
        return frozenset(key for key, aspect in self.aspects.items() if aspect.role == "routes")

    @property
    def prior(self) -> float:
        """A log-probability, before it is tried."""
        return self.proposal.likelihood + self.coverage.log_held

    @property
    def table(self) -> Table | None:
        return self.trial.response.table if self.trial and self.trial.response else None

    @property
    def result(self) -> Hashable:
        """Equal for readings that give the same rows."""
        return self if self.table is None else None if self.void else result_of(self.table)

    @cached_property
    def equated(self) -> list[tuple[Item, Literal]]:
        return equated_by(self.form)

    @property
    def unknown(self) -> list[tuple[Item, Literal]]:
        """Those that the graph was not found to have."""
        return [(item, literal) for item, literal in self.equated if item not in literal.matches]

    @cached_property
    def void(self) -> bool:
        """Whether it asks about a node that the graph does not have, so that even "0" or "no" would mislead."""
        needed = [test for test, *others in clauses(self.form.tests) if not others and isinstance(test, Test)]
        said = [
            *(test.operands[0] for test in needed if test.operator == "="),
            *(self.form.path.ends if self.form.path else ()),
        ]
        return any(isinstance(item, Kind) and literal in said for item, literal in self.unknown)
