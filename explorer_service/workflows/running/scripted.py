"""One step of a scripted node: it says fixed text, calls a tool or asks a graph, and routes with no chat model."""

import json
from dataclasses import dataclass

from pydantic_core import from_json

from explorer_service.api.servicer import ExplorerServicer
from explorer_service.workflows.routers.listening import Listener
from explorer_service.workflows.routers.phrasing import said_outright
from explorer_service.workflows.routers.routing import fallback_step
from explorer_service.workflows.running.memories import explored
from jev_graph import InvalidArgumentError, NodeCell, Value
from jev_graph._shared.client import cell_text
from jev_graph._shared.workflow import MESSAGE_BYTES, USER, check_size, check_state, script, state_messages
from jev_graph.v1.explorer_pb2 import ExploreRequest
from jev_graph.workflow import Node, Transcript, Workflow
from jev_graph.workflow.v1 import transcript_pb2 as pb

State = dict[str, Value]


@dataclass(frozen=True)
class Script:
    workflow: Workflow
    explorer: ExplorerServicer
    listener: Listener

    async def step(self, node: Node, transcript: Transcript) -> pb.Entry:
        """Which part of the node is due follows from the transcript's last entry."""
        last, saved = transcript.entries[-1], State()
        if node.call and not (last.HasField("tool_result") and transcript.steps[-1].node == node.name):
            step = self._call(node, transcript)
        elif node.call:
            worked = not last.tool_result.failed and self._save(node, last.tool_result.content, saved)
            step = self._after(node, "succeeded" if worked else "failed", transcript.state | saved)
        elif node.ask:
            step = self._after(node, await self._ask(node, transcript.state, saved), transcript.state | saved)
        elif last.step.node == USER and transcript.steps[-2].node == node.name:
            step = await self._heard(node, last.step.text, transcript, saved)
        else:
            step = self._say(node, transcript.state)
        step.node = node.name
        entry = pb.Entry(step=step, state=state_messages(saved))
        check_size("message_bytes", entry.ByteSize(), MESSAGE_BYTES)
        return entry

    def _decided(self, node: Node, state: State, outcome: str = "") -> pb.Step | None:
        """The first route whose test or outcome holds, or else the only one."""
        for target, when in node.routes.items():
            holds = (
                script.holds(when, state)
                if script.is_test(when)
                else outcome and script.keyword(when or target) == outcome
            )
            if holds:
                return pb.Step(target=target, rule=pb.RULE_SCRIPT, detail=when)
        target, when = next(iter(node.routes.items()))
        only = len(node.routes) == 1 and not script.is_test(when) and script.keyword(when) not in script.outcomes(node)
        return pb.Step(target=target, rule=pb.RULE_SCRIPT) if only else None

    def _otherwise(self, node: Node) -> pb.Step | None:
        targets = (target for target, when in node.routes.items() if script.keyword(when) == script.OTHERWISE)
        return next((pb.Step(target=target, rule=pb.RULE_SCRIPT, detail=script.OTHERWISE) for target in targets), None)

    def _after(self, node: Node, outcome: str, state: State) -> pb.Step:
        """A test of the state says nothing of a call that failed or a question with no answer."""
        fine = outcome in ("", "succeeded", "answered")
        decided = self._decided(node, state, outcome) if fine else self._for_outcome(node, outcome)
        step = (
            decided
            or self._otherwise(node)
            or fallback_step(self.workflow, f"no route is for this: {outcome or 'no test holds'}")
        )
        step.text = script.filled(node.say, state) if fine else ""
        return step

    def _for_outcome(self, node: Node, outcome: str) -> pb.Step | None:
        targets = (target for target, when in node.routes.items() if script.keyword(when or target) == outcome)
        return next((pb.Step(target=target, rule=pb.RULE_SCRIPT, detail=outcome) for target in targets), None)

    def _say(self, node: Node, state: State) -> pb.Step:
        if node.save or (script.spoken_routes(node) and not self._decided(node, state)):
            return pb.Step(text=script.filled(node.say, state), target=USER, rule=pb.RULE_WAIT)
        return self._after(node, "", state)

    async def _heard(self, node: Node, reply: str, transcript: Transcript, saved: State) -> pb.Step:
        asked = script.filled(node.say, transcript.state)
        if node.save and not (reply.strip() and self._save(node, reply.strip(), saved)):
            return self.listener.again(pb.Step(), asked, transcript)
        if decided := self._decided(node, transcript.state | saved):
            return decided
        routes = script.spoken_routes(node)
        step = await self.listener.route(node, routes, asked, transcript) if routes else pb.Step()
        if step.target == USER:
            step.text = asked
        return step if step.target else self._otherwise(node) or self.listener.again(step, asked, transcript)

    def _call(self, node: Node, transcript: Transcript) -> pb.Step:
        arguments = {name: script.argument(text, transcript.state) for name, text in (node.arguments or {}).items()}
        call = pb.ToolCall(id=f"call_{len(transcript.entries) + 1}_0", name=node.call)
        call.arguments_json = json.dumps(arguments, ensure_ascii=False)
        return pb.Step(tool_calls=[call], target=node.name, rule=pb.RULE_TOOL_RETURN)

    async def _ask(self, node: Node, state: State, saved: State) -> str:
        question = script.filled(node.ask, state)
        fits = question.strip() and len(question.encode()) <= self.explorer.config.limits.max_question_bytes
        result = (
            await explored(self.explorer, ExploreRequest(question=question, graph=node.memories[0])) if fits else None
        )
        saved |= {node.save: None} if node.save else {}
        if result is None or result.outcome != "answered":
            return result.outcome if result else "unsure"
        rows = result.table.rows if result.table else [[answer.text] for answer in result.answers]
        values = [cell_text(row[0]) if isinstance(row[0], NodeCell) else row[0] for row in rows]
        is_cut, kind = result.table and not result.table.complete, self._type(node)
        if kind == "string":
            text = ", ".join(" ".join(map(cell_text, row)) for row in rows) + (" and more" if is_cut else "")
        elif is_cut:
            # Only text can say that there is more, and a route might test the list for what was left out.
            return "unsure"
        else:
            text = json.dumps(values if kind == "array" or len(values) > 1 else values[0])
        return "answered" if self._save(node, text, saved) else "unsure"

    def _type(self, node: Node) -> str:
        return next((field.type for field in self.workflow.state if field.name == node.save), "string")

    def _save(self, node: Node, text: str, saved: State) -> bool:
        """Whether the text is a value of the field's type."""
        if not node.save:
            return True
        try:
            kind = self._type(node)
            said = said_outright(text) if kind == "boolean" else None
            value = text if kind == "string" else from_json(text, allow_inf_nan=False) if said is None else said
            check_state(self.workflow, {node.save: value})
        except (ValueError, InvalidArgumentError):
            return False
        saved[node.save] = value
        return True
