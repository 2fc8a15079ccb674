"""Generate: splits an SOP into nodes, then completes them."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from typing import TypeVar

from explorer_service.workflows.call import Call
from explorer_service.workflows.chat import BadReplyError, Chat, Chats
from explorer_service.workflows.writing import prompts
from explorer_service.workflows.writing.outline import outline
from explorer_service.workflows.writing.passages import passages, uncovered
from explorer_service.workflows.writing.stage_replies import (
    Completion,
    Description,
    R,
    Split,
    completed_node,
    parsed,
    reply_schema,
    split_workflow,
)
from jev_graph import InvalidArgumentError
from jev_graph._shared.workflow import (
    BUILT_IN_NODES,
    CACHE_BYTES,
    END,
    USER,
    check_size,
    check_sizes,
    read_workflow,
    render_yaml,
    require_valid,
    require_valid_base,
    workflow_message,
)
from jev_graph.workflow import Node, Workflow
from jev_graph.workflow.v1 import service_pb2 as pb
from service_runtime.serving.limits import check_limit

T = TypeVar("T")

_DEFAULT_RETRIES, _MOST_RETRIES = 5, 20
# A small model has a small context.
_SHOWN_CHARACTERS = 3_000


def _check(request: pb.GenerateRequest) -> None:
    check_sizes(request)
    check_size("cache_bytes", sum(stage.ByteSize() for stage in request.cached), CACHE_BYTES)
    check_limit("retries", request.retries, _MOST_RETRIES)
    split, complete = request.split_prompt or prompts.SPLIT, request.complete_prompt or prompts.COMPLETE
    for wrong, problem in (
        (not request.sop.strip("\ufeff").strip(), "the SOP is empty"),
        (bool(request.base.nodes or request.base.entry_point), "the base may have no nodes and no entry point"),
        ("{sop}" not in split and "{passages}" not in split, "the split prompt must hold {sop} or {passages}"),
        ("{node}" not in complete, "the completion prompt must hold {node}"),
        (not {request.tool_mode, request.memory_mode} <= {*pb.Mode.values()}, "a mode is not known"),
        (request.method not in pb.Method.values(), "the method is not known"),
        (
            request.method > pb.METHOD_WHOLE and bool(request.split_prompt or request.complete_prompt),
            "prompts of your own go only with the method whole",
        ),
    ):
        if wrong:
            raise InvalidArgumentError("INVALID_REQUEST", problem)


class Generation:
    def __init__(self, request: pb.GenerateRequest, chats: Chats, call: Call) -> None:
        _check(request)
        self._request, self._call = request, call
        self._base = base = read_workflow(request.base)
        require_valid_base(base)
        self._passages = passages(request.sop)
        self._cached = {stage.key: stage.reply for stage in request.cached}
        self._retries = request.retries if request.HasField("retries") else _DEFAULT_RETRIES
        self._all_tools, self._all_memories = request.tool_mode == pb.MODE_ALL, request.memory_mode == pb.MODE_ALL
        self._drafting = request.method == pb.METHOD_OUTLINE
        self._splitter = chats.get("generate") if request.method <= pb.METHOD_WHOLE else None
        selects = (base.tools and not self._all_tools) or (base.memories and not self._all_memories)
        asks = request.method == pb.METHOD_STEPWISE or (not self._drafting and (selects or request.complete_prompt))
        self._completer = chats.get("complete") if asks else None
        self._offered = {
            "tools": prompts.listed({tool.name: tool.description for tool in base.tools}),
            "memories": prompts.listed({memory.name: memory.description for memory in base.memories}),
        }

    async def run(self) -> None:
        workflow = await self._split()
        # One node's failure lets the others finish, so that the caller can keep their stages.
        nodes = await asyncio.gather(*(self._complete(workflow, n) for n in workflow.nodes), return_exceptions=True)
        for outcome in nodes:
            if isinstance(outcome, BaseException):
                raise outcome
        workflow = replace(workflow, nodes=[node for node in nodes if isinstance(node, Node)])
        require_valid(workflow)
        left = await asyncio.to_thread(uncovered, self._passages, workflow)
        self._call.emit(
            generated=pb.Generated(
                workflow=workflow_message(workflow), uncovered=left, usage=self._call.usage, draft=self._drafting
            )
        )

    async def _split(self) -> Workflow:
        if self._splitter is None:
            return await asyncio.to_thread(outline, self._request.sop, self._base)
        values = {
            "sop": self._request.sop,
            "passages": "\n".join(f"[{number}] {each.text}" for number, each in enumerate(self._passages, 1)),
            "reserved": ", ".join([*BUILT_IN_NODES, *self._base.reserved_names]),
        }
        prompt = prompts.filled(self._request.split_prompt or prompts.SPLIT, self._offered | values)
        if self._base.fallback not in (END, USER):
            prompt += f'\nOne node must be named "{self._base.fallback}". It takes over whenever no route applies.\n'
        return await self._stage(self._splitter, "", prompt, Split, partial(split_workflow, self._base, self._passages))

    async def _complete(self, workflow: Workflow, node: Node) -> Node:
        def equip(completion: Completion) -> Node:
            everything = {"tools": [tool.name for tool in workflow.tools]} if self._all_tools else {}
            everything |= {"memories": [memory.name for memory in workflow.memories]} if self._all_memories else {}
            return completed_node(workflow, node, completion.model_copy(update=everything))

        def describe(said: Description) -> Node:
            return replace(equip(Completion(tools=said.tools, memories=said.memories)), duty=said.duty)

        if self._splitter is None and node.type == "connect":
            return equip(Completion())
        if self._drafting:
            # Nothing tells which a node needs.
            return equip(
                Completion(tools=[t.name for t in workflow.tools], memories=[m.name for m in workflow.memories])
            )
        if self._completer is None:
            return equip(Completion())
        if self._splitter is None:
            prompt = prompts.filled(prompts.DESCRIBE, self._offered | {"text": node.instruction[:_SHOWN_CHARACTERS]})
            return await self._stage(self._completer, node.name, prompt, Description, describe)
        values = {
            "node": render_yaml({key: value for key, value in asdict(node).items() if value}).strip(),
            "nodes": prompts.listed({each.name: each.duty for each in workflow.nodes}),
            "global_instruction": workflow.global_instruction or "(nothing)",
        }
        prompt = prompts.filled(self._request.complete_prompt or prompts.COMPLETE, self._offered | values)
        return await self._stage(self._completer, node.name, prompt, Completion, equip)

    async def _stage(self, chat: Chat, node: str, prompt: str, kind: type[R], build: Callable[[R], T]) -> T:
        key = chat.key(prompt)

        def accept(text: str, cached: bool) -> T:
            reply = parsed(kind, text)
            built = build(reply)
            stage = pb.Stage(key=key, reply=reply.model_dump_json())
            self._call.emit(stage_finished=pb.StageFinished(node=node, stage=stage, cached=cached))
            return built

        if key in self._cached:
            with suppress(BadReplyError):
                return accept(self._cached[key], cached=True)
        messages = [{"role": "user", "content": prompt}]
        # A prompt of the caller's may ask for another form.
        own = self._request.split_prompt if kind is Split else self._request.complete_prompt
        schema = None if own else reply_schema(kind, self._base)
        return await chat.ask(
            self._call, node, messages, lambda said: accept(said.text, False), self._retries, (), schema
        )
