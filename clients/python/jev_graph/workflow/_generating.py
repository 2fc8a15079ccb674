"""The caller's side of Generate, for both clients."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypedDict

from jev_graph._errors import InvalidArgumentError, JevGraphError
from jev_graph.workflow._check import require_valid_base
from jev_graph.workflow._limits import PROMPT_BYTES, SOP_BYTES, check_size
from jev_graph.workflow._model import Memory, StateField, Tool, Workflow
from jev_graph.workflow._stages import StageCache
from jev_graph.workflow._tools import by_name
from jev_graph.workflow._wire import read_workflow, workflow_message
from jev_graph.workflow.v1 import service_pb2 as pb

_OF_WORKFLOW = ("global_instruction", "router", "fallback", "self_loops", "exit_function", "max_steps")
_OF_REQUEST = ("retries", "split_prompt", "complete_prompt")


class GenerateOptions(TypedDict, total=False):
    """The fields of GenerateRequest and of its base, flattened.

    `memories` maps a graph's name to what it knows. `cache` is a folder for valid stages; without one, every stage
    calls the chat model.
    """

    tools: Iterable[Callable[..., Any] | Tool] | Mapping[str, Callable[..., Any]]
    memories: Mapping[str, str]
    state: Sequence[StateField]
    tool_mode: Literal["select", "all"]
    memory_mode: Literal["select", "all"]
    global_instruction: str
    router: Literal["marker", "jev", "local"]
    method: Literal["whole", "outline", "stepwise"]
    fallback: str
    self_loops: bool
    exit_function: str
    max_steps: int
    reserved_names: Sequence[str]
    retries: int
    split_prompt: str
    complete_prompt: str
    cache: str | os.PathLike[str]
    on_event: Callable[[pb.Event], object]


@dataclass(frozen=True)
class Generated:
    """`uncovered` holds the passages of the SOP, each with its `line` and `text`, that the workflow does not carry."""

    workflow: Workflow
    uncovered: list[pb.Passage]
    usage: pb.Usage
    draft: bool = False


class Generation:
    def __init__(self, sop: str, options: GenerateOptions) -> None:
        if strays := sorted(set(options) - set(GenerateOptions.__annotations__)):
            raise TypeError(f"unknown option {strays[0]!r}")
        self.request = _request(sop, options)
        self._on_event = options.get("on_event")
        self._cache = StageCache(Path(options["cache"])) if "cache" in options else None
        self.request.cached.extend(self._cache.stages if self._cache else ())
        self._generated: pb.Generated | None = None

    def receive(self, event: pb.Event) -> object:
        """Gives what `on_event` returns, which may have to be awaited."""
        if event.HasField("stage_finished") and self._cache:
            self._cache.add(event.stage_finished.stage)
        if event.HasField("generated"):
            self._generated = event.generated
        return self._on_event(event) if self._on_event else None

    def result(self) -> Generated:
        if self._generated is None:
            raise JevGraphError("INTERNAL", "the stream ended with no workflow")
        made = self._generated
        return Generated(read_workflow(made.workflow), [*made.uncovered], made.usage, made.draft)


def _request(sop: str, options: GenerateOptions) -> pb.GenerateRequest:
    given: Mapping[str, Any] = options
    if isinstance(given.get("reserved_names"), str):
        raise InvalidArgumentError("INVALID_REQUEST", "reserved_names takes a list of strings, not one string")
    tools = given.get("tools", ())
    listed = [] if isinstance(tools, Mapping) else list(tools)
    functions = by_name(tools if isinstance(tools, Mapping) else [t for t in listed if not isinstance(t, Tool)])
    base = Workflow(
        entry_point="",
        nodes=[],
        tools=[*(tool for tool in listed if isinstance(tool, Tool)), *(each.tool for each in functions.values())],
        memories=[Memory(*pair) for pair in options.get("memories", {}).items()],
        state=list(options.get("state", ())),
        reserved_names=list(options.get("reserved_names", ())),
        **{name: given[name] for name in _OF_WORKFLOW if name in given},
    )
    require_valid_base(base)
    fields = {name: given[name] for name in _OF_REQUEST if name in given}
    for name in ("tool_mode", "memory_mode"):
        if given.get(name, "select") not in ("select", "all"):
            raise InvalidArgumentError("INVALID_REQUEST", f'{name} is "select" or "all"')
        fields[name] = pb.MODE_ALL if given.get(name) == "all" else pb.MODE_SELECT
    if (method := given.get("method", "whole")) not in ("whole", "outline", "stepwise"):
        raise InvalidArgumentError("INVALID_REQUEST", 'method is "whole", "outline" or "stepwise"')
    fields["method"] = pb.Method.Value(f"METHOD_{method.upper()}")
    try:
        request = pb.GenerateRequest(sop=sop, base=workflow_message(base), **fields)
    except (TypeError, ValueError) as error:
        raise InvalidArgumentError("INVALID_REQUEST", f"the SOP or an option is not valid: {error}") from None
    check_sizes(request)
    return request


def check_sizes(request: pb.GenerateRequest) -> None:
    check_size("sop_bytes", len(request.sop.encode()), SOP_BYTES)
    for prompt in (request.split_prompt, request.complete_prompt):
        check_size("prompt_bytes", len(prompt.encode()), PROMPT_BYTES)
