"""A node filter as SPARQL."""

from collections.abc import Sequence
from dataclasses import dataclass

from graph_service.stores.rdf_terms import local_name
from graph_service.stores.sparql.endpoint import iris
from jev_graph import FailedPreconditionError, Step


@dataclass(frozen=True)
class Tests:
    """Tests of the node ?o, in a graph with these `classes`."""

    classes: Sequence[str]

    def labelled(self, labels: Sequence[str]) -> str:
        listed = ", ".join(iris(iri for iri in self.classes if local_name(iri) in labels))
        return f"EXISTS {{ ?o a ?c FILTER(?c IN ({listed})) }}"

    def linked(self, steps: Sequence[Step], node_id: str, others: str = "") -> str:
        raise FailedPreconditionError("SCOPES_UNSUPPORTED", "a SPARQL store cannot apply scopes")

    def negated(self, test: str) -> str:
        return f"!({test})"

    def any_of(self, tests: Sequence[str]) -> str:
        return f"({' || '.join(tests)})"

    def all_of(self, tests: Sequence[str]) -> str:
        return " && ".join(tests)
