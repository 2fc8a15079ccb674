"""Generates and runs workflows, with the chat models and the router that all of a server's calls share."""

from collections.abc import AsyncIterator

from explorer_service.api.servicer import ExplorerServicer
from explorer_service.metrics import count_spending
from explorer_service.walk.budget import Meter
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
from jev_graph._shared.workflow import is_scripted, read_workflow, require_valid
from jev_graph.workflow.v1 import service_pb2 as pb
from service_runtime.callers.auth import current_caller
from service_runtime.logs import log


class Workshop:
    def __init__(self, explorer: ExplorerServicer) -> None:
        self._explorer, self._config = explorer, explorer.config
        self._chats = Chats(self._config.workflows)
        self._local = LocalRouter(self._config.workflows.router_model, explorer.deciders.local.encoder)

    async def generate(self, request: pb.GenerateRequest, call: Call) -> None:
        generation = Generation(request, self._chats, call)
        try:
            async with call.clock.running():
                await generation.run()
        except TimeoutError:
            if call.clock.interrupted:
                raise UnavailableError("SHUTTING_DOWN", "the explorer is shutting down") from None
            raise DeadlineExceededError("DEADLINE_EXCEEDED", "the time for one call ran out") from None
        log.info("workflow generated", caller=current_caller.get().name, chat_requests=call.usage.chat_requests)

    async def run(self, start: pb.RunStart, requests: AsyncIterator[pb.RunRequest], pause: float, call: Call) -> None:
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

    async def aclose(self) -> None:
        await self._chats.aclose()
