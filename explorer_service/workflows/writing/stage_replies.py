"""Reads the chat model's reply to each stage of generation."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, TypeVar

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError, model_validator

from explorer_service.workflows.chat import BadReplyError, object_schema
from jev_graph._shared.workflow import WORKFLOW_BYTES, described, json_object, parse_yaml, quoted
from jev_graph.workflow import Node, Workflow, check
from jev_graph.workflow.v1.service_pb2 import Passage

_FENCED = re.compile(r"^```[^\n`]*\n(.*)\n\s*```", re.DOTALL | re.MULTILINE)
_DUTY_CHARACTERS = 200
_RANGE = re.compile(r"\s*([0-9]{1,9})(?:\s*[-–]\s*([0-9]{1,9}))?\s*")
# The second is EvoFabric's, so that a prompt written for it works here.
_ROUTES = AliasChoices("routes", "next_node_routing_rule")


class StageReply(BaseModel):
    model_config = ConfigDict(defer_build=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, values: Any) -> Any:
        return {k: v for k, v in values.items() if v is not None} if isinstance(values, dict) else values


class _Node(StageReply):
    name: str
    type: Literal["sop", "connect"] = "sop"
    duty: str = ""
    passages: list[str] = []
    instruction: str = ""
    routes: dict[str, str] = Field({}, validation_alias=_ROUTES)


class Split(StageReply):
    global_passages: list[str] = []
    global_instruction: str = ""
    entry_point: str
    nodes: list[_Node] = Field(min_length=1, max_length=100)


class Completion(StageReply):
    tools: list[str] = []
    memories: list[str] = []
    routes: dict[str, str] = Field({}, validation_alias=_ROUTES)


class Description(StageReply):
    duty: str = Field(min_length=1)
    tools: list[str] = []
    memories: list[str] = []


def reply_schema(kind: type[StageReply], workflow: Workflow) -> dict[str, Any]:
    """Names are listed, so that a server that follows the schema can give no others."""
    text, citations = {"type": "string"}, {"type": "array", "items": {"type": ["integer", "string"]}}

    def among(names: list[str]) -> dict[str, Any]:
        return {
            "type": "array",
            "items": {"type": "string", **({"enum": names} if names else {})},
            "maxItems": len(names),
        }

    routes = {"type": "object", "additionalProperties": text}
    equipment = {
        "tools": among([t.name for t in workflow.tools]),
        "memories": among([m.name for m in workflow.memories]),
    }
    if kind is Split:
        node = object_schema(
            name=text,
            type={**text, "enum": ["sop", "connect"]},
            duty=text,
            passages=citations,
            instruction=text,
            routes=routes,
        )
        return object_schema(
            global_passages=citations, global_instruction=text, entry_point=text, nodes={"type": "array", "items": node}
        )
    if kind is Description:
        return object_schema(duty={**text, "minLength": 1, "maxLength": _DUTY_CHARACTERS}, **equipment)
    return object_schema(**equipment, routes=routes)


R = TypeVar("R", bound=StageReply)


def parsed(kind: type[R], text: str) -> R:
    """JSON or YAML, bare or in a code fence."""
    if json_object(text) is None and "```" in text:
        fenced = _FENCED.search(text)
        if not fenced and text.startswith("```"):
            raise BadReplyError("its code fence is not closed")
        text = fenced[1] if fenced else text
    try:
        values = json_object(text) or parse_yaml(text.encode())
    except ValueError as error:
        raise BadReplyError(f"it is not valid JSON ({error})") from None
    if not (isinstance(values, dict) and values.keys() & {*kind.model_fields, *map(str, _ROUTES.choices)}):
        raise BadReplyError(f"it is not a JSON object with the keys {', '.join(kind.model_fields)}")
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        raise BadReplyError(described(error)) from None


def _cited(citations: Sequence[str], sop: Sequence[Passage]) -> str:
    numbers: set[int] = set()
    for citation in dict.fromkeys(citations):
        match = _RANGE.fullmatch(citation)
        if not match or not 1 <= int(match[1]) <= int(match[2] or match[1]) <= len(sop):
            raise BadReplyError(f"{quoted(citation)} is not a passage, or a range of them, from 1 to {len(sop)}")
        numbers.update(range(int(match[1]), int(match[2] or match[1]) + 1))
    return "\n".join(sop[number - 1].text for number in sorted(numbers))


def _joined(*texts: str) -> str:
    return "\n\n".join(text.strip() for text in texts if text.strip())


def _checked(workflow: Workflow) -> Workflow:
    if problems := check(workflow):
        raise BadReplyError("; ".join(problem.message for problem in problems[:8]))
    return workflow


def split_workflow(base: Workflow, sop: Sequence[Passage], split: Split) -> Workflow:
    nodes = []
    for node in split.nodes:
        instruction = _joined(_cited(node.passages, sop), node.instruction)
        if node.type == "sop" and not instruction:
            raise BadReplyError(f"node {quoted(node.name)} has neither passages nor an instruction")
        nodes.append(Node(node.name, node.type, node.duty, instruction, routes=node.routes))
        if sum(len(each.instruction) for each in nodes) > WORKFLOW_BYTES:
            raise BadReplyError("the nodes repeat too many passages: give shared ones to global_passages")
    shared = _joined(_cited(split.global_passages, sop), split.global_instruction, base.global_instruction)
    return _checked(replace(base, entry_point=split.entry_point, global_instruction=shared, nodes=nodes))


def completed_node(workflow: Workflow, node: Node, completion: Completion) -> Node:
    """The routes of stage one stand."""
    added = {target: when for target, when in completion.routes.items() if target not in node.routes}
    tools, memories = [*dict.fromkeys(completion.tools)], [*dict.fromkeys(completion.memories)]
    completed = replace(node, tools=tools, memories=memories, routes=node.routes | added)
    _checked(replace(workflow, nodes=[completed if each is node else each for each in workflow.nodes]))
    return completed
