"""Restates EvoFabric's breakdown and description files with a workflow's keys."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from jev_graph.workflow._model import BUILT_IN_NODES, START
from jev_graph.workflow._wording import quoted

_RENAMED_START = "start_node"


class _Part(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)


class _Node(_Part):
    name: str
    type: Literal["sop", "connect"] = "sop"
    duty: str | None = None
    instruction: str | None = None
    sop: str | None = None
    tools: list[str] | None = None
    memories: list[str] | None = None
    next_node_routing_rule: dict[str, str | None] | None = None


class _Edge(_Part):
    source: str
    possible_targets: list[str]


class _File(_Part):
    entry_point: str
    global_instruction: str | None = None
    nodes: list[_Node]
    edges: list[_Edge] | None = None


def is_evofabric(values: dict[str, Any]) -> bool:
    nodes = values.get("nodes")
    ruled = isinstance(nodes, list) and any(isinstance(n, dict) and "next_node_routing_rule" in n for n in nodes)
    return "version" not in values and (ruled or "edges" in values)


def restated(values: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """The workflow's fields, and notes on what had to change. Raises ValueError."""
    file = _File.model_validate(values)
    routes = {node.name: dict(node.next_node_routing_rule or {}) for node in file.nodes}
    for edge in file.edges or ():
        if edge.source not in routes and edge.source not in BUILT_IN_NODES:
            raise ValueError(f"an edge starts at the unknown node {quoted(edge.source)}")
        routes[edge.source] = dict.fromkeys(edge.possible_targets) | routes.get(edge.source, {})
    # A listed "start" that the run enters at does work of its own, so it stays.
    renamed = {START: _RENAMED_START} if file.entry_point == START and START in routes else {}
    notes = [
        f"the node {quoted(old)} is read as {quoted(new)}, since its name is reserved" for old, new in renamed.items()
    ]
    nodes, kept = [], []
    for node in file.nodes:
        if node.name in BUILT_IN_NODES and node.name not in renamed:
            notes.append(f"the node {quoted(node.name)} is left out, since its name is reserved for a built-in one")
            continue
        instruction = node.instruction or ""
        if node.sop and node.sop.strip() not in instruction:
            instruction = f"{instruction}\n\n{node.sop}".strip()
        kept.append(node)
        nodes.append(
            {
                "name": renamed.get(node.name, node.name),
                "type": node.type,
                "duty": node.duty,
                "instruction": instruction,
                "tools": node.tools,
                "memories": node.memories,
                "routes": {renamed.get(target, target): when or "" for target, when in routes[node.name].items()},
            }
        )
    shared = (file.global_instruction or "").strip()
    return {
        "entry_point": renamed.get(file.entry_point, file.entry_point),
        # A description's instructions are whole prompts, which already hold it.
        "global_instruction": "" if all(shared in (node.instruction or "") for node in kept) else shared,
        "tools": [{"name": name} for name in dict.fromkeys(name for node in kept for name in node.tools or ())],
        "memories": [{"name": name} for name in dict.fromkeys(name for node in kept for name in node.memories or ())],
        "nodes": nodes,
    }, notes
