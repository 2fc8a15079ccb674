"""One run: seeds and readings, then survey, decide and expand each round, then the result."""

import inspect
import time
from collections.abc import AsyncGenerator, AsyncIterator, Iterator, Sequence
from dataclasses import replace
from typing import Any

from explorer_service.walk.branch import Branch
from explorer_service.walk.budget import BudgetExhaustedError, Meter
from explorer_service.walk.clock import Clock
from explorer_service.walk.deciding.decision import Context, Decider, Decision, Target
from explorer_service.walk.deciding.steering import Helm, chosen_option, doubt, steered
from explorer_service.walk.events import Events
from explorer_service.walk.graph import Graph, Start
from explorer_service.walk.inquiry import Unread
from explorer_service.walk.plan import MOST_CHOICES, Plan
from explorer_service.walk.result.ending import Edit, Ending
from explorer_service.walk.result.ranking import Verdict
from explorer_service.walk.result.settling import Settlement
from explorer_service.walk.seeding import begin, no_seed
from explorer_service.walk.walk import Growth, Walk
from jev_graph import Cut, DeadlineExceededError, Event, JevGraphError, Stats, UnavailableError
from jev_graph.v1.event_pb2 import VERB_EDIT, VERB_READ, VERB_STOP, Steering


class Run:
    walk: Walk
    _start: Start
    _decision: Decision

    def __init__(self, plan: Plan, graph: Graph, clock: Clock | None = None) -> None:
        self.plan = plan
        self.verdicts: dict[Target, Verdict] = {}
        self._graph = graph
        self._events = Events(plan.run_id)
        self.meter = Meter(plan.settings)
        self.clock = clock or Clock(plan.settings.timeout_seconds)
        self._memo: dict[object, Any] = {}
        self.rounds = 0
        self._degraded: list[str] = []
        self._warnings: list[str] = []
        self._judged = False
        self._reason = ""
        self.settlement = Settlement(plan)

    def interrupt(self) -> None:
        """Ends the walk now. The result still follows."""
        self.clock.interrupt()

    async def events(self) -> AsyncGenerator[Event, None]:
        yield self._events.started(self.plan)
        try:
            async with self.clock.running():
                self.walk, self._start = await begin(self.plan, self._graph)
            await self._read()
        except TimeoutError:
            if self.clock.interrupted:
                raise UnavailableError("SHUTTING_DOWN", "the explorer is shutting down") from None
            raise DeadlineExceededError("DEADLINE_EXCEEDED", "time ran out before any seed was found") from None
        for event in self._events.seeded(self.walk, self._start.revision):
            yield event
        try:
            async for event in self._walk():
                yield event
        except TimeoutError:
            self._reason = "interrupted" if self.clock.interrupted else "deadline"
            self.walk.cuts.append(Cut("timeout_seconds" if self._reason == "deadline" else "interrupted", _UNFINISHED))
        except BudgetExhaustedError as error:
            self._reason = "budget_exhausted"
            self.walk.cuts.append(Cut(str(error), _UNFINISHED))
        if not self._judged and self.walk.frontier:
            for event in await self._decide(self.plan.last_resort, self.walk.frontier, answer_only=True):
                yield event
        async for event in self._end():
            yield event

    async def _end(self) -> AsyncIterator[Event]:
        """Settles the answer, and once more after each choice that a person makes among its doubts."""
        while True:
            async for event in self._hear():
                yield event
            ending = await self.settlement.settle(self.walk, self.verdicts, self._graph, self.clock)
            helm, doubts = self.plan.helm, ending.conclusion.doubts
            may_ask = len(self.plan.choices) < MOST_CHOICES and self.clock.seconds_left()
            if not (helm and helm.asks and doubts and may_ask):
                break
            seconds = self.clock.longest_pause(helm.seconds)
            for event in self._events.asked(self.rounds, seconds, doubts):
                yield event
            try:
                steering, timed_out = await self._reply(helm, seconds)
            except TimeoutError:
                break
            choice = chosen_option(doubts, steering)
            yield self._events.resumed(steering, timed_out)
            if not choice:
                break
            self.plan = replace(self.plan, choices=(*self.plan.choices, choice))
            self.settlement = Settlement(self.plan, fitted=self.settlement.fitted)
            self._memo = {}
            try:
                await self._read()
            except TimeoutError:
                self.settlement.inquiry = _UNREAD
        for event in self._finish(ending):
            yield event

    async def _hear(self) -> AsyncIterator[Event]:
        """Rounds that only read, for as long as the decider believes nothing and there is more to put to it."""
        settlement = self.settlement
        try:
            while settlement.asks_decider and self._reason not in _CUT_SHORT:
                async with self.clock.running():
                    if not await settlement.read_again(self.walk, self.verdicts, ()):
                        return
                    events = await self._decide(self.plan.decider, (), answer_only=True)
                for event in events:
                    yield event
                if self._decision.degraded_reason or 0 < len(settlement.judged) < len(settlement.readings):
                    return
        except TimeoutError:
            self.walk.cuts.append(Cut("timeout_seconds", _UNHEARD))
        except BudgetExhaustedError as error:
            self.walk.cuts.append(Cut(str(error), _UNHEARD))

    async def _read(self) -> None:
        try:
            if reader := self.plan.reader:
                async with self.clock.running():
                    self.settlement.inquiry = await reader.read(self.plan, self._start, self._graph)
        except TimeoutError:
            if not self.walk.branches:
                raise
            self.settlement.inquiry = _UNREAD
        if isinstance(self.settlement.inquiry, Unread) and not self.walk.branches:
            raise no_seed(self._start)

    async def _walk(self) -> AsyncIterator[Event]:
        settings, walk = self.plan.settings, self.walk
        idle_rounds = 0
        while not self._reason:
            async with self.clock.running():
                await walk.survey(self._graph, settings.samples)
                await self.settlement.read_again(walk, self.verdicts, walk.frontier)
                events = await self._decide(self.plan.decider, walk.frontier, answer_only=False)
            for event in events:
                yield event
            if helm := self.plan.helm:
                async for event in self._pause(helm):
                    yield event
            growth = Growth()
            expansions = walk.possible(self._decision.expansions)
            if self._reason or self._decision.action == "stop":
                self._reason = self._reason or "sufficient"
            elif len(walk.nodes) >= settings.max_visited:
                self._reason = "budget_exhausted"
            elif not expansions:
                dead_end = not any(branch.groups for branch in walk.frontier)
                self._reason = self._limit(0) or ("frontier_empty" if dead_end else "empty_expand")
            else:
                last = self._decision.action == "last_hop" or self._limit(self.rounds)
                async with self.clock.running():
                    ahead = not (last or settings.samples)
                    growth = await walk.expand(self._graph, expansions, settings.group_cap, settings.max_visited, ahead)
                self._judged = False
                for event in self._events.grown(self.rounds, growth):
                    yield event
                idle_rounds = 0 if growth.nodes or growth.edges else idle_rounds + 1
                self._reason = (
                    ("sufficient" if self._decision.action == "last_hop" else "")
                    or self._limit(self.rounds if walk.frontier else 0)
                    or ("" if walk.frontier else "frontier_empty")
                    or ("stalled" if idle_rounds >= settings.stall_rounds else "")
                )
            yield self._events.round_finished(self.rounds, growth)
        if not self._judged and walk.frontier and not self.meter.exhausted:
            async with self.clock.running():
                await self.settlement.read_again(walk, self.verdicts, walk.frontier)
                events = await self._decide(self.plan.decider, walk.frontier, answer_only=True)
            for event in events:
                yield event

    async def _pause(self, helm: Helm) -> AsyncIterator[Event]:
        frontier, readings = self.walk.frontier, self.settlement.readings
        reason = doubt(frontier, self._decision, readings if self.rounds == 1 else ())
        choices = any(branch.groups for branch in frontier) or (readings and self.rounds == 1)
        if not (choices and helm.pauses(self.rounds, reason)):
            return
        seconds = self.clock.longest_pause(helm.seconds)
        for event in self._events.paused(self.rounds, reason, seconds, frontier, self._decision):
            yield event
        steering, timed_out = await self._reply(helm, seconds)
        self._decision = steered(frontier, self._decision, steering, len(readings))
        yield self._events.resumed(steering, timed_out)
        if steering.verb == VERB_READ:
            self._reason, self.settlement.picked = "sufficient", steering.reading
        if steering.verb == VERB_EDIT:
            self.settlement.edit = Edit(len(self.walk.branches))
        if steering.verb == VERB_STOP:
            self._reason = "interrupted"
            self.settlement.edit = self.settlement.edit and self.settlement.edit._replace(stopped=True)
            waited = Cut("pause_seconds", f"no one answered the pause within {seconds:g} s")
            self.walk.cuts.append(waited if timed_out else Cut("interrupted", "the caller stopped the walk"))

    async def _reply(self, helm: Helm, seconds: float) -> tuple[Steering, bool]:
        """With whether the pause ran out. Raises TimeoutError if the run's own time did."""
        try:
            async with self.clock.paused(seconds):
                return await helm.reply(self.rounds), False
        except TimeoutError:
            if self.clock.interrupted or not self.clock.seconds_left():
                raise
            return Steering(round=self.rounds, verb=VERB_STOP), True

    def _limit(self, depth: int) -> str:
        settings = self.plan.settings
        if len(self.walk.nodes) >= settings.max_visited or self.meter.exhausted:
            return "budget_exhausted"
        if depth >= settings.max_depth:
            return "max_depth_reached"
        return "max_rounds_reached" if self.rounds >= settings.max_rounds else ""

    async def _decide(self, decider: Decider, frontier: Sequence[Branch], answer_only: bool) -> list[Event]:
        walk, number = self.walk, self.rounds + (not answer_only)
        for branch in frontier if answer_only else ():
            branch.groups = ()
        context = Context(
            question=self.plan.question,
            round=number,
            answer_only=answer_only,
            schema=self._start.schema,
            branches=walk.branches,
            frontier=frontier,
            nodes=walk.nodes,
            edges=walk.edges,
            support=walk.support,
            meter=self.meter,
            memo=self._memo,
            answer_labels=walk.answer_labels,
            readings=self.settlement.readings,
            doubts=self.settlement.doubts if decider is self.plan.decider else (),
        )
        began = time.monotonic()
        is_asked = frontier or not self.plan.needs_seeds or self.settlement.asks_decider
        outcome = decider.decide(context) if is_asked else Decision("stop")
        decision = await outcome if inspect.isawaitable(outcome) else outcome
        _check(decision, context)
        if decider is not self.plan.decider:
            decision = replace(decision, degraded_reason="no time or budget was left to judge the last hop")
        self._decision, self.rounds, self._judged = decision, number, True
        self._degraded += filter(None, [decision.degraded_reason])
        walk.cuts += decision.scores.cuts
        self._warnings += decision.scores.warnings
        for target, score in decision.scores.answer.items():
            self.verdicts[target] = Verdict(score, score >= decision.thresholds.answer_threshold)
        self.settlement.take(decision)
        latency_ms = (time.monotonic() - began) * 1000
        return list(self._events.decided(context, decision, self.settlement.readings, latency_ms))

    def _finish(self, ending: Ending) -> Iterator[Event]:
        yield from self._events.result(ending)
        stats = Stats(
            self.plan.decider_name,
            self.rounds,
            self.meter.requests,
            min(self.meter.tokens, 2**32 - 1),
            len(self._degraded),
            self._events.elapsed_ms,
            len(self.walk.nodes),
        )
        degraded = (f"degraded: {reason}" for reason in self._degraded)
        warnings = [*self._start.warnings, *self.settlement.warnings, *self._warnings, *degraded]
        # A whole table is not cut by what the walk left out.
        whole = ending.table is not None and ending.outcome != "unsure" and self._reason not in _EARLY
        cuts = [*ending.subgraph.cuts, *(() if whole and not ending.walked else self.walk.cuts)]
        yield self._events.finished(ending, self._reason, cuts, warnings, stats)


_UNFINISHED = "the walk ended before the decider was done"
_UNREAD = Unread("time ran out before the question was read", doubted=True)
_UNHEARD = "the decider was not asked about further readings"
_CUT_SHORT = ("interrupted", "deadline")
_EARLY = (*_CUT_SHORT, "budget_exhausted")


def _check(decision: Decision, context: Context) -> None:
    """A decider may be anyone's code."""
    branches, readings = len(context.branches), len(context.readings)
    if not isinstance(decision, Decision) or decision.action not in ("continue", "stop", "last_hop"):
        raise JevGraphError("BAD_DECISION", "the decider must return a Decision to continue, stop or take a last_hop")
    judged = decision.scores.reading
    if judged and not (len(judged) == readings and all(0 <= s <= 1 for s in judged)):
        raise JevGraphError(
            "BAD_DECISION", f"the decider must give each of the {readings} readings a score from 0 to 1"
        )
    offered = {option.id for each in context.doubts for option in each.options}
    if not all(option_id in offered and 0 <= score <= 1 for option_id, score in decision.scores.option.items()):
        raise JevGraphError(
            "BAD_DECISION", "the decider may score only the options of this round's doubts, from 0 to 1"
        )
    for target, score in decision.scores.answer.items():
        if not (0 <= target.branch < branches and 0 <= score <= 1):
            raise JevGraphError("BAD_DECISION", f"the decider gave {target} the score {score}")
