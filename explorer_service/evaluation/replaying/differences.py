"""Says how a replayed event differs from the recorded one. Times, and what a model spent, do not count."""

from collections.abc import Iterator

from google.protobuf.message import Message

from jev_graph import Event
from jev_graph._shared.client import value_text
from jev_graph._shared.wire import enum_word, read_step, read_value
from jev_graph.v1 import event_pb2 as pb
from jev_graph.v1.query_pb2 import Row
from service_runtime.language.spelling import quote

# A replay has no clock to run out, so it is interrupted at the same point instead.
_OUT_OF_TIME = (pb.STOP_REASON_DEADLINE, pb.STOP_REASON_INTERRUPTED)


def _row_text(row: Row) -> str:
    return ", ".join(cell.node.name or value_text(read_value(cell.value)) for cell in row.cells)


def _facts(event: Event) -> Iterator[tuple[str, Message | None]]:
    """What the event says, in words, each with the message that must be equal."""
    match event.WhichOneof("kind"):
        case "seeds_resolved":
            yield from ((f"the seed {quote(seed.node_id)}", seed) for seed in event.seeds_resolved.seeds)
        case "decision_received":
            yield f"the action {enum_word(pb.Action, event.decision_received.action)}", None
            yield from ((f"the choice {quote(choice)}", None) for choice in event.decision_received.choices)
        case "subgraph_updated" | "result" as kind:
            part = getattr(event, kind)
            yield from ((f"the row {quote(_row_text(row))}", row) for row in event.result.table.rows)
            yield from ((f"the answer {quote(answer.text)}", answer) for answer in event.result.answers)
            yield from ((f"the edge {quote(edge.id)}", edge) for edge in part.edges)
            yield from ((f"the node {quote(visited.node.id)}", visited) for visited in part.nodes)
        case "round_finished":
            for branch in event.round_finished.branches:
                yield f"the step {quote(str(read_step(branch.step)))} from branch {branch.parent}", branch
        case "run_finished":
            reason = event.run_finished.stop_reason
            yield "an early stop" if reason in _OUT_OF_TIME else f"the stop {enum_word(pb.StopReason, reason)}", None


def difference(recorded: Event, replayed: Event) -> str:
    """The first difference in words, or "" if there is none."""
    then, now = list(_facts(recorded)), list(_facts(replayed))
    kinds = [str(event.WhichOneof("kind")).replace("_", " ") for event in (recorded, replayed)]
    if kinds[0] == kinds[1] and then == now:
        return ""
    before, after = dict(then), dict(now)
    if gone := [name for name in before if name not in after]:
        return f"the recording has {gone[0]}, and the replay does not"
    if new := [name for name in after if name not in before]:
        return f"the replay has {new[0]}, and the recording does not"
    if kinds[0] != kinds[1]:
        return f"the recording has the event '{kinds[0]}' where the replay has '{kinds[1]}'"
    changed = next((name for name in before if before[name] != after[name]), "")
    return f"{changed} has changed" if changed else "the order has changed"
