"""WorkflowService: checks a call, and streams its events."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from google.protobuf.message import Message
from structlog.contextvars import bound_contextvars

from explorer_service.api.planning import usable_seconds
from explorer_service.api.servicer import ExplorerServicer
from explorer_service.api.two_way import opening
from explorer_service.metrics import count_spending
from explorer_service.walk.budget import Meter
from explorer_service.walk.clock import Clock
from explorer_service.workflows import metrics
from explorer_service.workflows.call import Call
from explorer_service.workflows.chat import Chats
from explorer_service.workflows.routers.listening import Listener
from explorer_service.workflows.routers.local_router import LocalRouter
from explorer_service.workflows.routers.routing import JevRouter
from explorer_service.workflows.running.speaking import Speaker
from explorer_service.workflows.running.walk import Walk
from explorer_service.workflows.writing.generation import Generation
from jev_graph import DeadlineExceededError, UnavailableError
from jev_graph._shared.wire import enum_word
from jev_graph._shared.workflow import WORKFLOW_BYTES, check_size, is_scripted, read_workflow, require_valid
from jev_graph.workflow.v1 import service_pb2 as pb
from jev_graph.workflow.v1 import service_pb2_grpc, workflow_pb2
from service_runtime.callers.auth import current_caller
from service_runtime.logs import log
from service_runtime.serving.limits import overloaded
from service_runtime.serving.server import Service
from service_runtime.serving.status import RpcContext


class WorkflowServicer(service_pb2_grpc.WorkflowServiceServicer):
    def __init__(self, explorer: ExplorerServicer, chats: Chats) -> None:
        self._explorer, self._chats, self._config = explorer, chats, explorer.config
        self._local = LocalRouter(self._config.workflows.router_model, explorer.deciders.local.encoder)

    def service(self) -> Service:
        register = partial(service_pb2_grpc.add_WorkflowServiceServicer_to_server, self)
        return Service("jev_graph.workflow.v1.WorkflowService", register)

    async def Generate(self, request: pb.GenerateRequest, context: RpcContext) -> None:  # type: ignore[override]
        with self._admitted(request.base, context) as call:
            await self._stream(call, self._generate(request, call), context, pb.GenerateResponse)

    async def Run(self, requests: AsyncIterator[pb.RunRequest], context: RpcContext) -> None:  # type: ignore[override]
        start, pause_seconds = await opening(requests, self._config)
        with self._admitted(start.workflow, context) as call:
            await self._stream(call, self._run(start, requests, pause_seconds, call), context, pb.RunResponse)

    @contextmanager
    def _admitted(self, workflow: workflow_pb2.Workflow, context: RpcContext) -> Iterator[Call]:
        check_size("workflow_bytes", workflow.ByteSize(), WORKFLOW_BYTES)
        for graph in ("", *(memory.name for memory in workflow.memories)):
            current_caller.get().require("read", graph)
        settings, clocks = self._config.workflows, self._explorer.clocks
        if len(clocks) >= (most := settings.max_calls):
            message = f"this replica is serving its limit of {most} workflow calls (max_calls)"
            raise overloaded(message, "max_calls", most)
        call = Call(Clock(settings.timeout_seconds, usable_seconds(context.time_remaining())))
        clocks.add(call.clock)
        try:
            with bound_contextvars(run_id=call.id):
                yield call
        finally:
            clocks.discard(call.clock)

    async def _stream(
        self, call: Call, work: Coroutine[Any, Any, None], context: RpcContext, response: Callable[..., Message]
    ) -> None:
        task = asyncio.create_task(work)
        task.add_done_callback(lambda _: call.events.put_nowait(None))
        try:
            while (event := await call.events.get()) is not None:
                await self._explorer.deliver(context.write(response(event=event)), call.clock)
            await task
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)

    async def _generate(self, request: pb.GenerateRequest, call: Call) -> None:
        generation = Generation(request, self._chats, call)
        try:
            async with call.clock.running():
                await generation.run()
        except TimeoutError:
            if call.clock.interrupted:
                raise UnavailableError("SHUTTING_DOWN", "the explorer is shutting down") from None
            raise DeadlineExceededError("DEADLINE_EXCEEDED", "the time for one call ran out") from None
        log.info("workflow generated", caller=current_caller.get().name, chat_requests=call.usage.chat_requests)

    async def _run(self, start: pb.RunStart, requests: AsyncIterator[pb.RunRequest], pause: float, call: Call) -> None:
        workflow, meter = read_workflow(start.workflow), Meter(self._config.limits)
        require_valid(workflow)
        jev, unaided = None, "connect" if workflow.router == "local" else ""
        if not all(is_scripted(node) or node.type == unaided for node in workflow.nodes):
            self._chats.get("run")
        if workflow.router == "jev":
            client = self._explorer.deciders.require_jev("router").client
            jev = JevRouter(client, meter, self._config.workflows.holds_threshold)
        listener = Listener(workflow, self._local, jev, self._config.workflows)
        speaker = Speaker(workflow, self._explorer, self._chats, listener, jev, call)
        try:
            finished = await Walk(speaker, requests, pause).run(start)
        finally:
            count_spending("jev", meter.requests, meter.tokens)
        call.usage.jev_requests, call.usage.jev_input_tokens = meter.requests, meter.tokens
        finished.usage.CopyFrom(call.usage)
        call.emit(run_finished=finished)
        stop_reason = enum_word(pb.StopReason, finished.stop_reason)
        metrics.RUNS.labels(stop_reason).inc()
        log.info("workflow finished", caller=current_caller.get().name, stop_reason=stop_reason, steps=finished.steps)
