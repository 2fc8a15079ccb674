"""What the chat model is shown when a node speaks."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from explorer_service.workflows.chat import Message
from explorer_service.workflows.routers.markers import defused, marker
from explorer_service.workflows.routers.routing import routes_of
from jev_graph._shared.workflow import BUILT_IN_NODES, USER, json_object
from jev_graph.workflow import Node, Transcript, Workflow
from jev_graph.workflow.v1 import transcript_pb2 as pb


def messages(
    workflow: Workflow, node: Node, transcript: Transcript, facts: Mapping[str, str], markers: bool
) -> list[Message]:
    parts = [*_briefing(workflow, node, transcript, facts), *(_markers(workflow, node) if markers else ())]
    system = "\n\n".join(filter(None, parts))
    said: list[Message] = [{"role": "system", "content": system}]
    for entry in transcript.entries:
        step = entry.step
        if entry.HasField("tool_result"):
            result = entry.tool_result
            content = ("Error: " if result.failed else "") + defused(result.content)
            said.append({"role": "tool", "tool_call_id": result.call_id, "content": content})
        elif step.node in BUILT_IN_NODES and (step.text or step.node == USER):
            said.append({"role": "user", "content": defused(step.text) or "(The user said nothing.)"})
        elif step.text or step.tool_calls:
            said += [*_cue(said, step.node), _spoken(step)]
    return [*said, *_cue(said, node.name)]


def _cue(said: list[Message], node: str) -> list[Message]:
    """Servers refuse two assistant messages in a row, or take the last for one to continue."""
    needed = said[-1]["role"] in ("system", "assistant")
    return [{"role": "user", "content": f"(The user has said nothing new. Go on with the step {node}.)"}] * needed


def _spoken(step: pb.Step) -> Message:
    # Without its earlier markers in sight, a model stops writing them.
    routed = f"\n{marker(step.target)}" if step.rule == pb.RULE_MARKER else ""
    message: dict[str, Any] = {"role": "assistant", "content": defused(step.text) + routed}
    if step.tool_calls:
        message["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments_json}}
            | ({"extra_content": extra} if (extra := json_object(call.extra_content_json)) else {})
            for call in step.tool_calls
        ]
    if step.HasField("reasoning_content"):
        message["reasoning_content"] = step.reasoning_content
    return message


def _briefing(workflow: Workflow, node: Node, transcript: Transcript, facts: Mapping[str, str]) -> Iterator[str]:
    yield workflow.global_instruction
    yield f"# Your step: {node.name}\n{node.duty}".strip()
    yield node.instruction
    if node.type == "connect":
        yield "Only find out which way the conversation should go. Other steps do the work."
    if workflow.state:
        values = transcript.state
        lines = (
            f"- {field.name} = {json.dumps(values.get(field.name), ensure_ascii=False)}  {field.description}".rstrip()
            for field in workflow.state
        )
        yield "# State\n" + defused("\n".join(lines))
    for name, text in facts.items():
        yield f"# Facts from the memory {name}\n{defused(text) or 'It holds nothing on this.'}".strip()


def _markers(workflow: Workflow, node: Node) -> Iterator[str]:
    routes = routes_of(workflow, node)
    if workflow.router == "marker" and routes:
        lines = (f"- {marker(target)} {condition}".rstrip() for target, condition in routes.items())
        yield "# What comes next\nUnless you call a function, end your reply with exactly one of these markers:"
        yield "\n".join(lines)
