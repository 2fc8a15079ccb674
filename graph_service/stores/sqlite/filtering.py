"""A node filter as SQL."""

from collections.abc import Sequence
from typing import Any

from graph_service.stores.filtering import Keywords, NodeFilter, expressed
from graph_service.stores.sqlite.layout import BY_DIRECTION, id_list
from jev_graph import Step


class Condition(Keywords):
    """`sql` holds for a row `n` of the nodes table that passes the filter. It takes the named `parameters`."""

    def __init__(self, allowed: NodeFilter) -> None:
        self.parameters: dict[str, Any] = {}
        self.sql = expressed(allowed, self)

    def _bound(self, value: str) -> str:
        self.parameters[name := f"filter{len(self.parameters)}"] = value
        return f":{name}"

    def labelled(self, labels: Sequence[str]) -> str:
        return f"""EXISTS (SELECT 1 FROM json_each(n.body, '$[0]') label
                           WHERE label.value IN (SELECT value FROM json_each({self._bound(id_list(labels))})))"""

    def linked(self, steps: Sequence[Step], node_id: str, others: str = "") -> str:
        tables, tests, here = [], [], "n.id"
        for number, (relation, direction) in enumerate(steps):
            near, far = ("src", "dst") if direction == "out" else ("dst", "src")
            tables.append(f"edges s{number} {BY_DIRECTION[direction]}")
            tests.append(f"s{number}.{near} = {here} AND s{number}.type = {self._bound(relation)}")
            here = f"s{number}.{far}"
        tests.append(f"{here} {'<>' if others else '='} {self._bound(node_id)}")
        if others:
            tests.append(f"EXISTS (SELECT 1 FROM nodes n WHERE n.id = {here} AND {self.labelled([others])})")
        return (
            f"EXISTS (SELECT 1 FROM {' CROSS JOIN '.join(tables)} WHERE {' AND '.join(tests)})" if tables else tests[0]
        )
