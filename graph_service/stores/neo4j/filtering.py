"""A node filter as Cypher."""

from typing import Any

from graph_service.stores import NodeFilter, Scope
from graph_service.stores.neo4j.encoding import id_of, identifier


def condition(allowed: NodeFilter, node: str) -> tuple[str, dict[str, Any]]:
    """What holds for the variable `node` if it passes the filter, and the parameters that this takes."""
    values: list[object] = []

    def bound(value: object) -> str:
        values.append(value)
        return f"$filter[{len(values) - 1}]"

    def labelled(labels: tuple[str, ...]) -> str:
        return f"any(label IN labels({node}) WHERE label IN {bound(labels)})"

    def linked(scope: Scope) -> str:
        if not scope.steps:
            return f"{id_of(node)} = {bound(scope.node_id)}"
        # One clause a step, since one pattern may not use an edge twice.
        clauses, here = [], node
        for number, (relation, direction) in enumerate(scope.steps):
            arrow = f"-[:{identifier(relation)}]->" if direction == "out" else f"<-[:{identifier(relation)}]-"
            clauses.append(f"MATCH ({here}){arrow}(s{number})")
            here = f"s{number}"
        return f"EXISTS {{ {' '.join(clauses)} WHERE {id_of(here)} = {bound(scope.node_id)} }}"

    tests = ["true"]
    if allowed.labels:
        tests.append(labelled(allowed.labels))
    if allowed.exclude_labels:
        tests.append("NOT " + labelled(allowed.exclude_labels))
    if allowed.scopes:
        tests.append(labelled(tuple(label for scope in allowed.scopes for label in scope.labels)))
    tests += [f"(NOT {labelled(scope.labels)} OR {linked(scope)})" for scope in allowed.scopes if scope.node_id]
    return " AND ".join(tests), {"filter": values}
