"""Converts a workflow to and from its protobuf message."""

import json
from typing import Any

from pydantic_core import from_json

from jev_graph._errors import InvalidArgumentError
from jev_graph._shared.wire import enum_word
from jev_graph.workflow._limits import DEFAULT_STEPS
from jev_graph.workflow._model import END, Memory, Node, StateField, Tool, Workflow
from jev_graph.workflow._wording import quoted
from jev_graph.workflow.v1 import workflow_pb2 as pb


def bad_workflow(message: str) -> InvalidArgumentError:
    return InvalidArgumentError("BAD_WORKFLOW", message)


def workflow_message(workflow: Workflow) -> pb.Workflow:
    try:
        return pb.Workflow(
            entry_point=workflow.entry_point,
            global_instruction=workflow.global_instruction,
            nodes=map(_node_message, workflow.nodes),
            tools=map(_tool_message, workflow.tools),
            memories=(pb.Memory(name=memory.name, description=memory.description) for memory in workflow.memories),
            state=map(_field_message, workflow.state),
            router=pb.Router.Value(f"ROUTER_{workflow.router.upper()}"),
            fallback=workflow.fallback,
            self_loops=workflow.self_loops,
            exit_function=workflow.exit_function,
            max_steps=workflow.max_steps,
            reserved_names=workflow.reserved_names,
        )
    except (TypeError, ValueError, AttributeError) as error:
        raise bad_workflow(f"the workflow holds a wrong value: {error}") from None


def _node_message(node: Node) -> pb.Node:
    return pb.Node(
        name=node.name,
        type=pb.NodeType.Value(f"NODE_TYPE_{node.type.upper()}"),
        duty=node.duty,
        instruction=node.instruction,
        tools=node.tools,
        memories=node.memories,
        routes=(pb.Route(target=target, condition=condition) for target, condition in node.routes.items()),
        say=node.say,
        call=node.call,
        arguments=node.arguments,
        ask=node.ask,
        save=node.save,
    )


def _tool_message(tool: Tool) -> pb.Tool:
    schema = "" if tool.parameters is None else json.dumps(tool.parameters, ensure_ascii=False, allow_nan=False)
    return pb.Tool(name=tool.name, description=tool.description, parameters_json=schema)


def _field_message(field: StateField) -> pb.StateField:
    kind = pb.FieldType.Value(f"FIELD_TYPE_{field.type.upper()}")
    return pb.StateField(name=field.name, type=kind, description=field.description, set_by_model=field.set_by_model)


def read_workflow(message: pb.Workflow) -> Workflow:
    return Workflow(
        entry_point=message.entry_point,
        global_instruction=message.global_instruction,
        nodes=[_read_node(node) for node in message.nodes],
        tools=[_read_tool(tool) for tool in message.tools],
        memories=[Memory(memory.name, memory.description) for memory in message.memories],
        state=[
            StateField(field.name, _word(pb.FieldType, field.type), field.description, field.set_by_model)
            for field in message.state
        ],
        router=_word(pb.Router, message.router),
        fallback=message.fallback or END,
        self_loops=message.self_loops,
        exit_function=message.exit_function,
        max_steps=message.max_steps if message.HasField("max_steps") else DEFAULT_STEPS,
        reserved_names=list(message.reserved_names),
    )


def _word(enum: Any, number: int) -> Any:
    """In each of these enums, the unspecified value means the first."""
    if number not in enum.values():
        raise bad_workflow(f"{number} is not a known {enum.DESCRIPTOR.name}")
    return enum_word(enum, number or 1)


def _read_node(message: pb.Node) -> Node:
    routes = {route.target: route.condition for route in message.routes}
    if len(routes) < len(message.routes):
        raise bad_workflow(f"node {quoted(message.name)} has two routes to one target")
    kind = _word(pb.NodeType, message.type)
    work = message.duty, message.instruction, [*message.tools], [*message.memories]
    arguments = dict(sorted(message.arguments.items())) or None
    return Node(message.name, kind, *work, routes, message.say, message.call, arguments, message.ask, message.save)


def _read_tool(message: pb.Tool) -> Tool:
    parameters = json_object(message.parameters_json)
    if message.parameters_json and parameters is None:
        raise bad_workflow(f"the parameters of the tool {quoted(message.name)} are not a JSON object")
    return Tool(message.name, message.description, parameters)


def json_object(text: str) -> dict[str, Any] | None:
    """None unless `text` is strictly a JSON object."""
    try:
        value = from_json(text, allow_inf_nan=False)
    except ValueError:
        return None
    return value if isinstance(value, dict) else None
