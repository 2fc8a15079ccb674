"""The `local` scorer, which compares meanings with an encoder, and the `rules` scorer, which compares spellings."""

import asyncio
import time
from dataclasses import replace
from functools import lru_cache

from explorer_service.deciders.local.judging import judge
from explorer_service.deciders.local.lexicon import Lexicon
from explorer_service.deciders.local.paths import UntrainedPaths
from explorer_service.deciders.local.weights import Weights
from explorer_service.exploration.decision import Context, Scores
from explorer_service.settings import LocalSettings, RulesSettings
from jev_graph import Step, UnavailableError
from service_runtime.encoder import Encoder
from service_runtime.logs import log

_CACHED_GRAPHS = 8
_RETRY_SECONDS = 300
_SEMANTIC, _NOISY = 0.35, -1.0

_lexicon = lru_cache(_CACHED_GRAPHS)(Lexicon)


def _paths(context: Context, encoder: Encoder | None, weights: Weights) -> UntrainedPaths:
    if (UntrainedPaths, encoder) not in context.memo:
        context.memo[UntrainedPaths, encoder] = UntrainedPaths(context, _lexicon(context.schema, encoder, weights))
    paths: UntrainedPaths = context.memo[UntrainedPaths, encoder]
    return paths


class RulesScorer:
    def __init__(self, settings: RulesSettings) -> None:
        self._bias = dict.fromkeys(settings.semantic_relations, _SEMANTIC) | dict.fromkeys(
            settings.noisy_relations, _NOISY
        )
        # Spelling misses synonyms, so a step that no word names costs less, and the walk looks further.
        self._weights = Weights(unnamed_step=0.1, temperature=0.3, margin=0.7, domain=0)

    def _step_bias(self, step: Step) -> float:
        return self._bias.get(step.type, 0)

    async def score(self, context: Context) -> Scores:
        scores = judge(context, _paths(context, None, self._weights), self._weights, "rules", self._step_bias)
        # As a fallback, leave what a better decider said of earlier rounds.
        judged: set[int] = context.memo.setdefault(self, set())
        judged.update(branch.id for branch in context.frontier)
        return replace(scores, answer={target: s for target, s in scores.answer.items() if target.branch in judged})


class LocalScorer:
    def __init__(self, settings: LocalSettings) -> None:
        self._settings = settings
        self.weights = Weights()
        self._loading: asyncio.Task[Encoder | UnavailableError] | None = None
        self._retry_at = float("inf")

    async def encoder(self) -> Encoder:
        """Loads the model once for all runs. After a failed download, fails at once for a while."""
        if self._loading is None or time.monotonic() >= self._retry_at:
            self._retry_at = float("inf")
            self._loading = asyncio.create_task(asyncio.to_thread(self._load))
        loaded = await asyncio.shield(self._loading)
        if isinstance(loaded, UnavailableError):
            raise UnavailableError(loaded.reason, loaded.message)
        return loaded

    def _load(self) -> Encoder | UnavailableError:
        try:
            return Encoder(self._settings.encoder)
        except UnavailableError as error:
            log.warning("encoder unavailable", detail=error.message)
            self._retry_at = time.monotonic() + _RETRY_SECONDS
            return error

    async def score(self, context: Context) -> Scores:
        encoder = await self.encoder()
        # A new word takes the encoder a millisecond or two, and a new graph has hundreds.
        return await asyncio.to_thread(
            lambda: judge(context, _paths(context, encoder, self.weights), self.weights, encoder.name, lambda step: 0)
        )
