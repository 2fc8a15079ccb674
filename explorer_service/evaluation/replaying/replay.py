"""Walks a graph again with a recording's settings, scores and edits, and compares each event."""

from collections import deque
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace

from pydantic import ValidationError

from explorer_service.api.gateway import Gateway
from explorer_service.evaluation.replaying.differences import difference
from explorer_service.evaluation.replaying.recorded import RecordedReader, RecordedSeeds
from explorer_service.walk.budget import BudgetExhaustedError
from explorer_service.walk.clock import Clock
from explorer_service.walk.deciding.assembly import assemble
from explorer_service.walk.deciding.decision import Context, Decision, Scores, Target, Thresholds
from explorer_service.walk.deciding.steering import Helm
from explorer_service.walk.graph import Graph
from explorer_service.walk.loop import Run
from explorer_service.walk.plan import ExplorationSettings, Plan
from jev_graph import Event, InvalidArgumentError, JevGraphError, UnavailableError
from jev_graph._shared.wire import read_seed, read_step
from jev_graph.v1 import event_pb2 as pb
from service_runtime.settings.config_file import describe

_SECONDS = 600
_PARTED = ("decision_received", "run_paused")


@dataclass(frozen=True)
class Replayed:
    """`rounds` matched. `difference` is the first, or "". A run that is not `whole` was cut off in the recording."""

    rounds: int
    whole: bool
    difference: str = ""


def _kind(event: Event) -> str:
    return event.WhichOneof("kind") or ""


class _Joiner:
    """Makes one event of the parts of a decision or a pause."""

    def __init__(self) -> None:
        self._parts = Event()

    def add(self, event: Event) -> Event | None:
        if _kind(event) not in _PARTED:
            return event
        self._parts.MergeFrom(event)
        if getattr(event, _kind(event)).more:
            return None
        whole, self._parts = self._parts, Event()
        getattr(whole, _kind(whole)).more = False
        return whole


class _Script:
    """The decider and the person of a replay, who both read what comes next in the recording."""

    settles_doubts = True

    def __init__(self, events: Sequence[Event], clock: Clock) -> None:
        self._clock = clock
        self.events = deque(filter(None, map(_Joiner().add, filter(_kind, events))))
        self.finished = events[-1].run_finished

    def next_is(self, *kinds: str) -> bool:
        return bool(self.events) and _kind(self.events[0]) in kinds

    def decide(self, context: Context) -> Decision:
        recorded = self.events[0].decision_received
        if not self.next_is("decision_received") or recorded.answer_only != context.answer_only:
            if context.answer_only:
                return Decision("stop")
            if self.finished.stop_reason == pb.STOP_REASON_BUDGET_EXHAUSTED:
                raise BudgetExhaustedError("max_model_requests")
            self._clock.deadline = 0
            raise TimeoutError
        if (
            recorded.round == self.finished.stats.rounds
            and self.finished.stop_reason == pb.STOP_REASON_BUDGET_EXHAUSTED
        ):
            context.meter.requests = self.finished.stats.model_requests
            context.meter.tokens = self.finished.stats.input_tokens
        scores = Scores(
            recorded.continue_score,
            {(item.branch, read_step(item.step)): item.score for item in recorded.allow},
            {(item.branch, item.node_id): item.score for item in recorded.expand},
            {Target(item.branch, item.property, item.on_edge): item.score for item in recorded.answer},
            whole_path=recorded.whole_path,
            last_hop=recorded.action == pb.ACTION_LAST_HOP,
            option={item.id: item.score for item in recorded.option if context.doubts},
        )
        given = recorded.thresholds
        values = {name: getattr(given, name) for name in Thresholds.model_fields if name != "ambiguous_band"}
        thresholds = Thresholds(**values, ambiguous_band=(given.ambiguous_low, given.ambiguous_high))
        return assemble(context.frontier, scores, thresholds)

    async def reply(self, _: int) -> pb.Steering:
        return self.events[0].run_resumed.steering


def _plan(started: pb.RunStarted, script: _Script) -> Plan:
    read = started.HasField("min_confidence")
    shape = {name: getattr(started, name) for name in ("group_cap", "stall_rounds", "max_seeds")}
    budget = {field.name: value for field, value in started.budget.ListFields()}
    seeded = script.events[1].seeds_resolved if len(script.events) > 1 else pb.SeedsResolved()
    referred = [seed.node_id for seed in seeded.seeds if seeded.question and read_seed(seed).match == "given"]
    asks = any(event.run_paused.doubts for event in script.events)
    return Plan(
        question=seeded.question or started.question,
        decider=script,
        last_resort=script,
        settings=ExplorationSettings(**shape, **budget, samples=0),
        seed_ids=tuple(referred or started.seed_ids),
        filter=started.filter,
        helm=Helm(lambda *_: script.next_is("run_paused"), script.reply, _SECONDS, asks),
        reader=RecordedReader(list(script.events), script.events) if read else None,
        min_confidence=started.min_confidence,
        time_zone=started.time_zone,
        choices=tuple(started.choices),
        least_searched=started.min_confidence if script.finished.outcome == pb.OUTCOME_UNSURE else 0,
    )


async def _joined(run: Run) -> AsyncGenerator[Event, None]:
    joiner = _Joiner()
    async with aclosing(run.events()) as events:
        async for part in events:
            if event := joiner.add(part):
                yield event


async def replay(gateway: Gateway, events: Sequence[Event]) -> Replayed:
    clock = Clock(_SECONDS)
    script, whole, rounds, place = _Script(events, clock), events[-1].HasField("run_finished"), 0, "the seeds"
    try:
        plan = _plan(events[0].run_started, script)
        graph: Graph = replace(gateway.graph("", plan.filter, clock), time_zone=plan.time_zone)
        # Names are matched otherwise than when version 1, which has no `max_rows`, was written.
        if not (events[0].run_started.budget.HasField("max_rows") or plan.seed_ids) and len(events) > 1:
            graph = RecordedSeeds(graph, [*map(read_seed, events[1].seeds_resolved.seeds)])
        run = Run(plan, graph, clock)
        async with aclosing(_joined(run)) as again:
            async for event in again:
                recorded = script.events.popleft()
                if _kind(recorded) in ("result", "run_finished"):
                    place = "the result"
                if found := difference(recorded, event):
                    return Replayed(rounds, whole, f"{place}: {found}")
                rounds += _kind(event) == "round_finished"
                if not script.events:
                    break
                if script.next_is("decision_received"):
                    place = f"round {script.events[0].decision_received.round}"
                # A round that the recording never finished is where its time ran out.
                in_round = rounds < run.rounds and _kind(event) in (*_PARTED, "run_resumed")
                if in_round and not script.next_is("run_paused", "run_resumed", "subgraph_updated", "round_finished"):
                    clock.interrupt()
    except ValidationError as error:
        raise InvalidArgumentError("BAD_RECORDING", f"the recorded settings are wrong: {describe(error)}") from None
    except JevGraphError as error:
        if isinstance(error, UnavailableError):
            raise
        return Replayed(rounds, whole, f"{place}: {error}")
    return Replayed(rounds, whole)
