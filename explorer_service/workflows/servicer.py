"""WorkflowService: checks a call, and streams its events."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from google.protobuf.message import Message
from structlog.contextvars import bound_contextvars

from explorer_service.api.planning import usable_seconds
from explorer_service.api.servicer import ExplorerServicer
from explorer_service.api.two_way import opening
from explorer_service.walk.clock import Clock
from explorer_service.workflows import metrics  # noqa: F401 (/metrics lists them from the start)
from explorer_service.workflows.call import Call
from jev_graph._shared.workflow import WORKFLOW_BYTES, check_size
from jev_graph.workflow.v1 import service_pb2 as pb
from jev_graph.workflow.v1 import service_pb2_grpc, workflow_pb2
from service_runtime.callers.auth import current_caller
from service_runtime.serving.limits import overloaded
from service_runtime.serving.server import Service
from service_runtime.serving.status import RpcContext

if TYPE_CHECKING:
    from explorer_service.workflows.workshop import Workshop


class WorkflowServicer(service_pb2_grpc.WorkflowServiceServicer):
    def __init__(self, explorer: ExplorerServicer) -> None:
        self._explorer, self._config = explorer, explorer.config
        self._opened: Workshop | None = None

    def _workshop(self) -> "Workshop":
        # Most processes only answer questions, and start sooner without it.
        from explorer_service.workflows.workshop import Workshop

        self._opened = self._opened or Workshop(self._explorer)
        return self._opened

    def service(self) -> Service:
        register = partial(service_pb2_grpc.add_WorkflowServiceServicer_to_server, self)
        return Service("jev_graph.workflow.v1.WorkflowService", register)

    async def Generate(self, request: pb.GenerateRequest, context: RpcContext) -> None:  # type: ignore[override]
        with self._admitted(request.base, context) as call:
            await self._stream(call, self._workshop().generate(request, call), context, pb.GenerateResponse)

    async def Run(self, requests: AsyncIterator[pb.RunRequest], context: RpcContext) -> None:  # type: ignore[override]
        start, pause_seconds = await opening(requests, self._config)
        with self._admitted(start.workflow, context) as call:
            await self._stream(
                call, self._workshop().run(start, requests, pause_seconds, call), context, pb.RunResponse
            )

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

    async def aclose(self) -> None:
        if self._opened:
            await self._opened.aclose()
