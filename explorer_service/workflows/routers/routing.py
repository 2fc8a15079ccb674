"""The marker and Jev routers, which choose among a node's routes once it has spoken."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from explorer_service.deciders.jev.client import JevClient
from explorer_service.deciders.jev.replies import TooLargeError
from explorer_service.endpoint import encode
from explorer_service.walk.budget import Meter
from explorer_service.workflows.routers.markers import take_markers
from jev_graph import FailedPreconditionError
from jev_graph._shared.workflow import BUILT_IN_NODES, quoted
from jev_graph.workflow import Node, Transcript, Workflow
from jev_graph.workflow.v1 import transcript_pb2 as pb

_SELF_LOOP = "This step has more to do, and needs nothing from the user for it."
# What is shown to Jev is halved each time that it is refused for its size.
_SHOWN_CHARACTERS = (6_000, 3_000, 1_500, 750)
# Ollama takes no more in one choice.
_MOST_OPTIONS = 26


def routes_of(workflow: Workflow, node: Node) -> dict[str, str]:
    loop = {node.name: _SELF_LOOP} if workflow.self_loops and node.name not in node.routes else {}
    return node.routes | loop


def fallback_step(workflow: Workflow, why: str) -> pb.Step:
    return pb.Step(target=workflow.fallback, rule=pb.RULE_FALLBACK, detail=why)


def by_marker(workflow: Workflow, node: Node, reply: str) -> pb.Step:
    """Like `JevRouter.choose`, gives only the fields of the step that say where it goes, and why."""
    _, targets = take_markers(reply)
    if not targets:
        return fallback_step(workflow, "the reply has no marker")
    if targets[-1] not in routes_of(workflow, node):
        return fallback_step(workflow, f"the marker names {quoted(targets[-1])}, which is not one of the node's routes")
    detail = f"the last of {len(targets)} markers" if len(set(targets)) > 1 else ""
    return pb.Step(target=targets[-1], rule=pb.RULE_MARKER, detail=detail)


@dataclass(frozen=True)
class JevRouter:
    client: JevClient
    meter: Meter
    threshold: float

    async def choose(self, workflow: Workflow, node: Node, transcript: Transcript, reply: str) -> pb.Step:
        if not (routes := routes_of(workflow, node)):
            return fallback_step(workflow, "the node has no routes")
        names, count = list(routes), -(-len(routes) // _MOST_OPTIONS)
        parts = [{name: routes[name] for name in names[number::count]} for number in range(count)]
        asked = {f"{name}{number or ''}": q for number, part in enumerate(parts) for name, q in _questions(part)}
        for room in _SHOWN_CHARACTERS:
            state, cut = _state(node, transcript, reply, room)
            try:
                with self.client.breaker.guard():
                    answered = await self.client.ask(state, asked, self.meter)
                break
            except TooLargeError:
                continue
        else:
            raise FailedPreconditionError("JEV_REJECTED", f"the routes of {quoted(node.name)} are too long for Jev")
        nouls = [answered.answers[f"holds{number or ''}"]["noul"] for number in range(count)]
        holds = max(nouls)
        choice = answered.answers[f"route{nouls.index(holds) or ''}"] if len(routes) > 1 else {}
        if holds < self.threshold:
            step = fallback_step(workflow, f"Jev found that no condition holds ({holds:.2f})")
        else:
            detail = "Jev was shown a part of the conversation or of the state" if cut else ""
            step = pb.Step(target=choice.get("choice", next(iter(routes))), rule=pb.RULE_JEV, detail=detail)
        step.verdict.CopyFrom(
            pb.Verdict(model=answered.model, any_holds=holds, probabilities=choice.get("probabilities"))
        )
        return step


def _questions(routes: dict[str, str]) -> Iterator[tuple[str, dict[str, Any]]]:
    conditions = "\n".join(f"- {condition}" for condition in routes.values())
    yield "holds", {"type": "noul", "instructions": f"At the end of `conversation`, one of these holds:\n{conditions}"}
    # Some servers refuse a choice of one.
    if len(routes) > 1:
        instructions = "Which of these holds at the end of `conversation`?"
        yield "route", {"type": "choice", "instructions": instructions, "criteria": routes}


def _state(node: Node, transcript: Transcript, reply: str, room: int) -> tuple[dict[str, Any], bool]:
    """The newest turns that fit, and whether anything was left out."""
    turns = [turn for entry in transcript.entries for turn in _turns(entry)]
    turns += [("assistant", reply)] if reply else []
    shown: list[dict[str, str]] = []
    left, cut = room, False
    for speaker, text in reversed(turns):
        if left <= 0:
            cut = True
            break
        # The end of a message is where its question usually is.
        part = text if len(text) <= room // 3 else f"{text[: room // 6]} … {text[-(room // 6) :]}"
        shown.append({"from": speaker, "text": take_markers(part)[0]})
        left, cut = left - len(part) - 24, cut or part != text
    values = transcript.state
    fields = {name: value for name, value in values.items() if len(encode(value)) <= room // 6}
    state = {"step": (node.duty or node.name)[: room // 6], "conversation": shown[::-1]}
    return state | ({"fields": fields} if fields else {}), cut or len(fields) < len(values)


def _turns(entry: pb.Entry) -> list[tuple[str, str]]:
    if entry.HasField("tool_result"):
        return [("failed tool" if entry.tool_result.failed else "tool", entry.tool_result.content)]
    step = entry.step
    turns = [("user" if step.node in BUILT_IN_NODES else "assistant", step.text)] if step.text else []
    return turns + [("assistant", f"(calls {call.name} with {call.arguments_json})") for call in step.tool_calls]
