"""The offline page with every round, which names each node that the walk visited."""

from jev_graph._exports.html import events_of
from jev_graph._exports.page import saved_page
from jev_graph._findings import Findings

_ROUND_KINDS = ("decision_received", "run_resumed", "subgraph_updated", "round_finished")


def render(result: Findings) -> str:
    return saved_page(events_of(result, [event for event in result.events if event.WhichOneof("kind") in _ROUND_KINDS]))
