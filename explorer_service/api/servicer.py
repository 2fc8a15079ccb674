"""ExplorerService: makes a request a run, and streams its events. Queries go on to the graph service."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace
from functools import partial

from structlog.contextvars import bound_contextvars

from explorer_service import metrics
from explorer_service.api.admission import Admission, Ticket
from explorer_service.api.gateway import Gateway, RemoteGraph
from explorer_service.api.planning import make_plan, usable_seconds
from explorer_service.api.steer_call import read_start
from explorer_service.api.suggesting import Suggestions
from explorer_service.deciders.registry import Deciders
from explorer_service.settings import ExplorerConfig
from explorer_service.walk.clock import Clock
from explorer_service.walk.deciding.steering import Helm
from explorer_service.walk.loop import Run
from jev_graph import DeadlineExceededError, Event, Result, UnavailableError
from jev_graph._shared.wire import enum_word
from jev_graph.v1 import event_pb2, explorer_pb2_grpc
from jev_graph.v1.explorer_pb2 import (
    ExploreRequest,
    ExploreResponse,
    SteerRequest,
    SteerResponse,
    SuggestQuestionsRequest,
    SuggestQuestionsResponse,
)
from jev_graph.v1.graph_pb2 import (
    EvaluateRequest,
    EvaluateResponse,
    GetNodesRequest,
    GetSchemaRequest,
    GetSchemaResponse,
    LookupSeedsRequest,
    LookupSeedsResponse,
)
from jev_graph.v1.memory_pb2 import RecallRequest
from service_runtime.callers.auth import current_caller
from service_runtime.logs import log
from service_runtime.serving.limits import overloaded
from service_runtime.serving.pacing import read_ahead
from service_runtime.serving.server import Service
from service_runtime.serving.status import RpcContext

Send = Callable[[Event], Awaitable[object]]

OfGraph = (
    RecallRequest | EvaluateRequest | GetNodesRequest | GetSchemaRequest | LookupSeedsRequest | SuggestQuestionsRequest
)

_LOCAL_DECIDERS = ("local", "rules", "probe")
# Events are sent while the run waits for the graph. A caller that stops reading holds it up after this many.
_EVENTS_AHEAD = 4


class ExplorerServicer(explorer_pb2_grpc.ExplorerServiceServicer):
    def __init__(self, config: ExplorerConfig, gateway: Gateway, deciders: Deciders) -> None:
        self.config = config
        self.gateway = gateway
        self.deciders = deciders
        self._runs: set[Run] = set()
        self._admission = Admission()
        self.suggestions = Suggestions(self.result)
        # Those of the calls that are not runs, which a drain ends too.
        self.clocks: set[Clock] = set()

    def service(self) -> Service:
        register = partial(explorer_pb2_grpc.add_ExplorerServiceServicer_to_server, self)
        return Service("jev_graph.v1.ExplorerService", register)

    def drain(self) -> None:
        """Lets open runs go on for most of the grace period, then makes them finish with what they have."""
        grace = self.config.explorer_service.shutdown_grace_seconds
        asyncio.get_running_loop().call_later(grace * 0.75, self._interrupt)

    def _interrupt(self) -> None:
        for run in self._runs:
            run.interrupt()
        for clock in self.clocks:
            clock.interrupt()

    def start(self, request: ExploreRequest, seconds_left: float | None = None, helm: Helm | None = None) -> Run:
        current_caller.get().require("read", request.graph)
        at_most = usable_seconds(seconds_left)
        plan = replace(make_plan(request, self.config, self.deciders, at_most), helm=helm)
        clock = Clock(plan.settings.timeout_seconds, at_most)
        graph = self.gateway.graph(request.graph, request.filter, clock)
        graph.time_zone, graph.explain = request.time_zone, request.explain
        return Run(plan, graph, clock)

    async def Explore(self, request: ExploreRequest, context: RpcContext) -> None:  # type: ignore[override]
        await self.explore(request, lambda event: context.write(ExploreResponse(event=event)), context.time_remaining())

    async def Steer(self, requests: AsyncIterator[SteerRequest], context: RpcContext) -> None:  # type: ignore[override]
        request, helm = await read_start(requests, self.config)
        left = context.time_remaining()
        await self.explore(request, lambda event: context.write(SteerResponse(event=event)), left, helm)

    async def Evaluate(self, request: EvaluateRequest, context: RpcContext) -> EvaluateResponse:
        async with self.forwarding(request, context.time_remaining()) as graph:
            return await graph.evaluate(request)

    async def GetSchema(self, request: GetSchemaRequest, context: RpcContext) -> GetSchemaResponse:
        async with self.forwarding(request, context.time_remaining()) as graph:
            return await graph.schema_page(request)

    async def LookupSeeds(self, request: LookupSeedsRequest, context: RpcContext) -> LookupSeedsResponse:
        async with self.forwarding(request, context.time_remaining()) as graph:
            return await graph.lookup(request)

    async def SuggestQuestions(self, request: SuggestQuestionsRequest, context: RpcContext) -> SuggestQuestionsResponse:
        async with self.forwarding(request, context.time_remaining()) as graph:
            return SuggestQuestionsResponse(questions=await self.suggestions.questions(request, graph))

    @asynccontextmanager
    async def forwarding(self, request: OfGraph, seconds_left: float | None = None) -> AsyncIterator[RemoteGraph]:
        """The request's graph, until the caller's deadline, this replica's limit of time or a drain."""
        seconds = min(self.config.limits.timeout_seconds, usable_seconds(seconds_left))
        clock = Clock(seconds)
        self.clocks.add(clock)
        try:
            async with clock.running():
                yield self.gateway.graph(request.graph, request.filter, clock)
        except TimeoutError:
            if clock.interrupted:
                raise UnavailableError("SHUTTING_DOWN", "this replica is shutting down") from None
            message = f"the graph service did not finish in {seconds:.3g} seconds"
            raise DeadlineExceededError("DEADLINE_EXCEEDED", message) from None
        finally:
            self.clocks.discard(clock)

    async def explore(
        self, request: ExploreRequest, send: Send, seconds_left: float | None = None, helm: Helm | None = None
    ) -> None:
        """One run for the current caller, under this replica's limits, on any transport."""
        # Counted here, since gRPC's own limit would refuse health checks too.
        if len(self._runs) >= (most := self.config.limits.max_explorations):
            message = f"this replica is running its limit of {most} explorations (max_explorations)"
            raise overloaded(message, "max_explorations", most, self._admission.backlog_seconds)
        run = self.start(request, seconds_left, helm)
        self._runs.add(run)
        try:
            with bound_contextvars(run_id=run.plan.run_id), metrics.RUNS_IN_FLIGHT.track_inprogress():
                async with self._admission.admitted(run.clock) as ticket:
                    await self._stream(run, send, ticket)
        finally:
            self._runs.discard(run)
            metrics.count_spending(run.plan.decider_name, run.meter.requests, run.meter.tokens)

    async def result(self, request: ExploreRequest) -> Result:
        """`explore` for a caller in this process."""
        events: list[Event] = []

        async def keep(event: Event) -> None:
            events.append(event)

        await self.explore(request, keep)
        return Result.from_events(events)

    async def deliver(self, sending: Awaitable[object], clock: Clock) -> None:
        try:
            async with asyncio.timeout_at(clock.deadline + self.config.limits.reading_seconds):
                await sending
        except TimeoutError:
            log.warning("the caller stopped reading")
            # A status would wait behind the unread events for ever. This drops the call instead.
            raise asyncio.CancelledError from None

    async def _stream(self, run: Run, send: Send, ticket: Ticket) -> None:
        async with aclosing(read_ahead(run.events(), _EVENTS_AHEAD)) as events:
            async for event in events:
                metrics.observe(run.plan.decider_name, event)
                if event.HasField("run_paused"):
                    self._admission.release(ticket)
                if run.plan.decider_name not in _LOCAL_DECIDERS and not event.decision_received.more:
                    ticket.elsewhere += event.decision_received.latency_ms / 1000
                await self.deliver(send(event), run.clock)
        finished = event.run_finished
        log.info(
            "run finished",
            caller=current_caller.get().name,
            stop_reason=enum_word(event_pb2.StopReason, finished.stop_reason),
            **{field.name: value for field, value in finished.stats.ListFields()},
        )
