"""A workflow, with the fields of its file."""

from dataclasses import dataclass, field
from typing import Any, Literal

from jev_graph.workflow._limits import DEFAULT_STEPS

START, END, USER = "start", "end", "user"
BUILT_IN_NODES = (START, END, USER)
STATE_FUNCTION = "update_state"


@dataclass
class Tool:
    """A function that the caller runs. `parameters` is a JSON Schema; None takes the function's own."""

    name: str
    description: str = ""
    parameters: dict[str, Any] | None = None


@dataclass
class Memory:
    """The graph of this name, which is explored before a node speaks."""

    name: str
    description: str = ""


@dataclass
class StateField:
    """A value that travels with the messages. The caller may always set it."""

    name: str
    type: Literal["string", "integer", "number", "boolean", "array", "object"] = "string"
    description: str = ""
    set_by_model: bool = False


@dataclass
class Node:
    """A `sop` node carries out a part of the procedure; a `connect` node only routes. `routes` are by target.

    With `say`, `call` or `ask` it is scripted, and needs no chat model. `save` names a state field for what it learns.
    """

    name: str
    type: Literal["sop", "connect"] = "sop"
    duty: str = ""
    instruction: str = ""
    tools: list[str] = field(default_factory=list)
    memories: list[str] = field(default_factory=list)
    routes: dict[str, str] = field(default_factory=dict)
    say: str = ""
    call: str = ""
    arguments: dict[str, str] | None = None
    ask: str = ""
    save: str = ""


def is_scripted(node: Node) -> bool:
    return bool(node.say or node.call or node.ask)


def tools_of(node: Node) -> list[str]:
    return list(dict.fromkeys([*node.tools, *filter(None, [node.call])]))


@dataclass(kw_only=True)
class Workflow:
    """A procedure as a graph. Besides `nodes`, routes may lead to "user" and "end"."""

    entry_point: str
    router: Literal["marker", "jev", "local"] = "marker"
    fallback: str = END
    self_loops: bool = False
    exit_function: str = ""
    max_steps: int = DEFAULT_STEPS
    reserved_names: list[str] = field(default_factory=list)
    global_instruction: str = ""
    state: list[StateField] = field(default_factory=list)
    memories: list[Memory] = field(default_factory=list)
    tools: list[Tool] = field(default_factory=list)
    nodes: list[Node]


def used_tools(workflow: Workflow) -> list[str]:
    """The tools whose results a run may ask its caller for."""
    exits = [tool.name for tool in workflow.tools if tool.name == workflow.exit_function]
    named = [name for node in workflow.nodes for name in tools_of(node) if name != workflow.exit_function]
    return list(dict.fromkeys(named + exits))
