"""A node filter as SQL."""

from typing import Any

from graph_service.stores import NodeFilter, Scope
from graph_service.stores.sqlite.layout import BY_DIRECTION, id_list


class Condition:
    """`sql` holds for a row `n` of the nodes table that passes the filter. It takes the named `parameters`."""

    def __init__(self, allowed: NodeFilter) -> None:
        self.parameters: dict[str, Any] = {}
        tests = ["true"]
        if allowed.labels:
            tests.append(self._labelled(allowed.labels))
        if allowed.exclude_labels:
            tests.append("NOT " + self._labelled(allowed.exclude_labels))
        tests += [f"(NOT {self._labelled(s.labels)} OR {self._linked(s)})" for s in allowed.scopes if s.node_id]
        if allowed.scopes:
            tests.append(self._labelled(tuple(label for scope in allowed.scopes for label in scope.labels)))
        self.sql = " AND ".join(tests)

    def _bound(self, value: str) -> str:
        self.parameters[name := f"filter{len(self.parameters)}"] = value
        return f":{name}"

    def _labelled(self, labels: tuple[str, ...]) -> str:
        return f"""EXISTS (SELECT 1 FROM json_each(n.body, '$[0]') label
                           WHERE label.value IN (SELECT value FROM json_each({self._bound(id_list(labels))})))"""

    def _linked(self, scope: Scope) -> str:
        tables, tests, here = [], [], "n.id"
        for number, (relation, direction) in enumerate(scope.steps):
            near, far = ("src", "dst") if direction == "out" else ("dst", "src")
            tables.append(f"edges s{number} {BY_DIRECTION[direction]}")
            tests.append(f"s{number}.{near} = {here} AND s{number}.type = {self._bound(relation)}")
            here = f"s{number}.{far}"
        tests.append(f"{here} = {self._bound(scope.node_id)}")
        return (
            f"EXISTS (SELECT 1 FROM {' CROSS JOIN '.join(tables)} WHERE {' AND '.join(tests)})" if tables else tests[0]
        )
