"""What fitting and measuring share: running examples on one explorer, and finding their gold paths."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from explorer_service.answering.memo import Memo
from explorer_service.answering.reader import LearnedReader
from explorer_service.api.servicer import ExplorerServicer
from explorer_service.evaluation.examples import Example
from explorer_service.evaluation.gold_paths import GoldPath, PathFinder
from explorer_service.evaluation.learning.lessons import Lesson, make_lesson
from explorer_service.walk.clock import Clock
from explorer_service.walk.graph import Graph, Schema
from explorer_service.walk.inquiry import Conclusion, Inquiry, Unread
from explorer_service.walk.loop import Run
from explorer_service.walk.result.support import Support
from jev_graph import Event, JevGraphError, Result, Seed, UnavailableError
from jev_graph.v1.explorer_pb2 import ExploreRequest
from service_runtime.encoder import Encoder

# Wraps a loop over some items, to show its progress under a title.
Track: TypeAlias = Callable[[Sequence[Any], str], Iterable[Any]]

# These concern one question. Any other error would meet them all.
_OF_ONE_QUESTION = ("NO_SEED", "LIMIT_EXCEEDED", "DEADLINE_EXCEEDED", "UNKNOWN_CHOICE")
_PLAUSIBLE_SEED, _MOST_SEEDS = 0.75, 3
_SEARCH_SECONDS = 300
_READS_AS_WELL = 0.3


@dataclass(frozen=True)
class Outcome:
    """A run's events and result, or the error that ended it."""

    events: Sequence[Event]
    result: Result
    error: JevGraphError | None = None
    inquiry: Inquiry | Unread = field(default_factory=Unread)
    conclusion: Conclusion = field(default_factory=Conclusion)


@dataclass(frozen=True)
class Gold:
    seeds: Sequence[Seed]
    support: Support
    schema: Schema
    paths: Sequence[GoldPath]


class Bench:
    """`request` is what each example is asked with."""

    def __init__(self, explorer: ExplorerServicer, request: ExploreRequest) -> None:
        self.explorer = explorer
        self.finder = PathFinder()
        self.memo: Memo | None = None
        self._request = request

    def repeating(self) -> "Bench":
        """For one example. What one of its runs has read or tried, the next does not."""
        bench = copy(self)
        bench.memo = Memo()
        return bench

    def start(self, example: Example, **fields: Any) -> Run:
        request = ExploreRequest()
        request.CopyFrom(self._request)
        request.MergeFrom(ExploreRequest(question=example.question, now=example.now, **fields))
        run = self.explorer.start(request)
        if self.memo and isinstance(run.plan.reader, LearnedReader):
            run.plan = replace(run.plan, reader=replace(run.plan.reader, memo=self.memo))
        return run

    async def run(self, example: Example, **fields: Any) -> Outcome:
        try:
            run = self.start(example, **fields)
            events = [event async for event in run.events()]
        except JevGraphError as error:
            if error.reason not in _OF_ONE_QUESTION:
                raise
            return Outcome((), Result(example.question), error)
        return Outcome(events, Result.from_events(events), None, run.settlement.inquiry, run.settlement.conclusion)

    def graph(self) -> Graph:
        return self.explorer.gateway.graph(self._request.graph, self._request.filter, Clock(_SEARCH_SECONDS))

    def lesson(self, example: Example, gold: Gold, encoder: Encoder | None) -> Lesson:
        lexicon = self.explorer.deciders.local.lexicon(gold.schema, encoder)
        return make_lesson(example.question, gold.paths, self.finder, gold.support, gold.schema, lexicon)

    async def meant(self, example: Example) -> Gold:
        """The gold paths, less those that reach the answers by chance, as far as the question's wording tells."""
        gold, encoder = await self.gold(example), None
        if len(gold.paths) < 2:
            return gold
        with suppress(UnavailableError):
            encoder = await self.explorer.deciders.local.encoder()
        routes = self.lesson(example, gold, encoder).routes
        return replace(
            gold, paths=[route.path for route in routes if route.untrained >= routes[0].untrained - _READS_AS_WELL]
        )

    async def gold(self, example: Example) -> Gold:
        graph, config = self.graph(), self.explorer.config
        if len(example.question.encode()) > config.limits.max_question_bytes:
            return Gold((), Support(()), Schema(), ())
        start = await graph.start(example.question, config.exploration.max_seeds)
        seeds = [seed for seed in start.seeds[:_MOST_SEEDS] if seed.score >= _PLAUSIBLE_SEED * start.seeds[0].score]
        support, depth = Support(start.seeds), self._request.budget.max_depth or config.exploration.max_depth
        return Gold(seeds, support, start.schema, await self.finder.find(graph, example, seeds, support, depth))
