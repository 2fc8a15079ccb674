"""Where a run stands, which follows from its transcript alone."""

from jev_graph import InvalidArgumentError
from jev_graph._shared.workflow import BUILT_IN_NODES, END, START, USER, check_state, quoted, read_state
from jev_graph.workflow import Transcript, Workflow
from jev_graph.workflow.v1 import transcript_pb2 as pb


def _bad(problem: str) -> InvalidArgumentError:
    return InvalidArgumentError("BAD_TRANSCRIPT", f"the transcript cannot be resumed: {problem}")


class Progress:
    """The run is `at` a node once the `pending` calls have their results. `spoken` is the last step of a node."""

    def __init__(self, workflow: Workflow) -> None:
        self._workflow = workflow
        self.transcript = Transcript()
        self.at = START
        self.pending: list[pb.ToolCall] = []
        self.spoken = pb.Step()
        self.steps = self.fallbacks = self.size = 0

    def add(self, entry: pb.Entry) -> None:
        number = len(self.transcript.entries) + 1
        if entry.number != number:
            raise _bad(f"entry {number} is missing or out of order")
        check_state(self._workflow, read_state(entry.state))
        if self.pending:
            self._add_result(entry)
        elif entry.HasField("step") and entry.step.node == self.at != END:
            self._add_step(entry.step)
        else:
            raise _bad(f"entry {number} does not follow from the one before, which leads to {quoted(self.at)}")
        self.transcript.entries.append(entry)
        self.size += entry.ByteSize()

    def _add_result(self, entry: pb.Entry) -> None:
        call = self.pending.pop(0)
        if not entry.HasField("tool_result") or entry.tool_result.call_id != call.id:
            raise _bad(f"entry {entry.number} is not the result of the call {quoted(call.id)}")
        if entry.tool_result.failed and call.name == self._workflow.exit_function:
            self.at = self.spoken.node

    def _add_step(self, step: pb.Step) -> None:
        self.at = step.target
        if step.node not in BUILT_IN_NODES:
            self.spoken, self.pending = step, list(step.tool_calls)
            self.steps += 1
            self.fallbacks += step.rule == pb.RULE_FALLBACK

    def check_place(self) -> None:
        """The workflow may have been edited, as long as it still has the node that goes on."""
        if not self.transcript.entries:
            return
        needed = {self.at} - {END, USER} | ({self.spoken.node} if self.pending or self.at == USER else set())
        if absent := needed - {node.name for node in self._workflow.nodes}:
            raise _bad(f"it goes on at the node {quoted(min(absent))}, which the workflow does not have")
