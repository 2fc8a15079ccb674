"""The functions that a node is offered, and the chat model's calls of them."""

import json
from collections.abc import Sequence
from typing import Any

from explorer_service.workflows.chat import BadReplyError, FunctionCall
from jev_graph import InvalidArgumentError
from jev_graph._shared.workflow import (
    STATE_FUNCTION,
    check_state,
    json_object,
    quoted,
    state_messages,
    tools_of,
    unknown,
)
from jev_graph.workflow import Node, Tool, Workflow
from jev_graph.workflow.v1.service_pb2 import Reply
from jev_graph.workflow.v1.transcript_pb2 import ToolCall


def _callers(workflow: Workflow, node: Node) -> dict[str, Tool]:
    return {tool.name: tool for tool in workflow.tools if tool.name in (*tools_of(node), workflow.exit_function)}


def offered(workflow: Workflow, node: Node) -> dict[str, Tool]:
    tools = _callers(workflow, node)
    if name := workflow.exit_function:
        tools.setdefault(name, Tool(name, "Ends the conversation at once."))
    fields: dict[str, Any] = {
        # The chat API wants `items` in the schema of every array.
        field.name: {
            "type": field.type,
            "description": field.description,
            **({"items": {}} if field.type == "array" else {}),
        }
        for field in workflow.state
        if field.set_by_model
    }
    if fields:
        schema = {"type": "object", "properties": fields, "additionalProperties": False}
        tools[STATE_FUNCTION] = Tool(STATE_FUNCTION, "Sets fields of the state, which later steps see.", schema)
    return tools


def declaration(tool: Tool) -> dict[str, Any]:
    parameters = tool.parameters or {"type": "object", "properties": {}}
    return {
        "type": "function",
        "function": {"name": tool.name, "description": tool.description, "parameters": parameters},
    }


def read_calls(calls: Sequence[FunctionCall], tools: dict[str, Tool], entry_number: int) -> list[ToolCall]:
    read: list[ToolCall] = []
    for call in calls:
        name, arguments = call.function.name, call.function.arguments
        if name not in tools:
            raise BadReplyError(unknown("function", name, tools))
        text = json.dumps(arguments) if isinstance(arguments, dict) else (arguments or "").strip() or "{}"
        if json_object(text) is None:
            raise BadReplyError(f"the arguments of {quoted(name)} are not a JSON object")
        # Some local servers give every call the same id, or none.
        own_id = call.id if all(call.id != other.id for other in read) else None
        read.append(ToolCall(id=own_id or f"call_{entry_number}_{len(read)}", name=name, arguments_json=text))
        read[-1].extra_content_json = "" if call.extra_content is None else json.dumps(call.extra_content)
    return read


def own_result(workflow: Workflow, node: Node, call: ToolCall) -> Reply | None:
    """The result of a built-in function, or None for one that the caller runs."""
    if call.name in _callers(workflow, node):
        return None
    if call.name not in offered(workflow, node):
        return Reply(call_id=call.id, text=f"There is no function {quoted(call.name)}.", failed=True)
    if call.name != STATE_FUNCTION:
        return Reply(call_id=call.id, text="Done.")
    values = json_object(call.arguments_json) or {}
    try:
        check_state(workflow, values)
    except InvalidArgumentError as error:
        return Reply(call_id=call.id, text=error.message, failed=True)
    if locked := [field.name for field in workflow.state if field.name in values and not field.set_by_model]:
        return Reply(call_id=call.id, text=f"The field {quoted(locked[0])} is not yours to set.", failed=True)
    return Reply(call_id=call.id, text="Done.", state=state_messages(values))
