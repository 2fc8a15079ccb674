"""The `local` scorer, which compares meanings with an encoder, and the `rules` scorer, which compares spellings."""

from dataclasses import replace
from functools import lru_cache

from explorer_service.deciders.local.fitted import FittedPaths
from explorer_service.deciders.local.guiding import along_sure_path, guided, is_settled
from explorer_service.deciders.local.judging import judge
from explorer_service.deciders.local.lexicon import Lexicon
from explorer_service.deciders.local.paths import UntrainedPaths
from explorer_service.deciders.local.profile import Profile
from explorer_service.deciders.local.weights import Weights
from explorer_service.settings import LocalSettings, RulesSettings
from explorer_service.walk.deciding.decision import Context, Scores
from explorer_service.walk.graph import Schema
from jev_graph import Step
from service_runtime.encoder import Encoder
from service_runtime.lazy import Lazy
from service_runtime.serving.pacing import in_thread

_CACHED_GRAPHS = 8
_RETRY_SECONDS = 300
# A profile's scores are sharp, so the walk can stop on a smaller lead.
_FITTED_MARGIN = 0.2
_KEPT_OPEN = 0.1
# Within these, and with nothing new to the lexicon, a trip to a thread would add much to the scoring's time.
_FEW_NAMES, _FEW_NODES, _SHORT_QUESTION, _MOST_MET = 100, 2_000, 200, 10_000
_SEMANTIC, _NOISY = 0.35, -1.0

_lexicon = lru_cache(_CACHED_GRAPHS)(Lexicon)


def _paths(context: Context, encoder: Encoder | None, weights: Weights) -> UntrainedPaths:
    if (UntrainedPaths, encoder) not in context.memo:
        context.memo[UntrainedPaths, encoder] = UntrainedPaths(context, _lexicon(context.schema, encoder, weights))
    paths: UntrainedPaths = context.memo[UntrainedPaths, encoder]
    return paths


def _is_light(context: Context) -> bool:
    steps = sum(len(branch.groups) for branch in context.frontier)
    return steps <= _FEW_NAMES and len(context.nodes) <= _FEW_NODES and len(context.question) <= _SHORT_QUESTION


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
        if not context.frontier:
            return Scores(0, model="rules")
        return self._score(context) if _is_light(context) else await in_thread(self._score, context)

    def _score(self, context: Context) -> Scores:
        scores = judge(context, _paths(context, None, self._weights), self._weights, "rules", self._step_bias)
        # As a fallback, leave what a better decider said of earlier rounds.
        judged: set[int] = context.memo.setdefault(self, set())
        judged.update(branch.id for branch in context.frontier)
        return replace(scores, answer={target: s for target, s in scores.answer.items() if target.branch in judged})


class LocalModel:
    """The encoder that all of a server's runs share."""

    def __init__(self, settings: LocalSettings) -> None:
        self.weights = Weights()
        self.encoder = Lazy(lambda: Encoder(settings.encoder), _RETRY_SECONDS).get

    def lexicon(self, schema: Schema, encoder: Encoder | None) -> Lexicon:
        return _lexicon(schema, encoder, self.weights)


class LocalScorer:
    def __init__(self, model: LocalModel, profile: Profile | None) -> None:
        self._model = model
        self._profile = profile

    async def score(self, context: Context) -> Scores:
        encoder = await self._model.encoder()
        if is_settled(context):
            return Scores(0, model=encoder.name)
        # A profile may know better than the reader.
        if self._profile is None and (scores := along_sure_path(context)):
            return replace(scores, model=encoder.name)
        return guided(context, await self._of_walk(context, encoder))

    async def _of_walk(self, context: Context, encoder: Encoder) -> Scores:
        frontier = context.frontier
        met = self._model.lexicon(context.schema, encoder).met
        names: list[object] = [group.step for branch in frontier for group in branch.groups]
        names += (target.property for branch in frontier for target in context.properties(branch))
        if met and met.issuperset(names) and len(names) <= _FEW_NAMES and _is_light(context):
            return self._score(context, encoder)
        # A new word takes the encoder a millisecond or two, and a new graph has hundreds.
        scores = await in_thread(self._score, context, encoder)
        met.update(names if len(met) < _MOST_MET else ())
        return scores

    def _score(self, context: Context, encoder: Encoder) -> Scores:
        weights, profile = self._model.weights, self._profile
        untrained = _paths(context, encoder, weights)
        if profile is None:
            return judge(context, untrained, weights, encoder.name)
        if self not in context.memo:
            context.memo[self] = FittedPaths(context, untrained, profile, weights.temperature)
        fitted: FittedPaths = context.memo[self]
        fitted.context = context
        scores = judge(context, untrained, weights, encoder.name)
        if fitted.applies():
            # The profile may yet step aside, so the way that untrained scoring likes best stays open.
            best = max(scores.allow.values(), default=0)
            kept = {key for key, score in scores.allow.items() if score >= max(best * 0.9, 0.5)}
            scores = judge(
                context, fitted, replace(weights, margin=_FITTED_MARGIN, insurance=0), f"{encoder.name} with a profile"
            )
            allow = {key: max(score, _KEPT_OPEN * (key in kept)) for key, score in scores.allow.items()}
            scores = replace(scores, allow=allow, fitted=True)
        return replace(scores, warnings=profile.differences(context.schema, encoder.name))
