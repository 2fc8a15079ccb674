"""The deciders that one server offers, by name."""

from contextlib import suppress
from dataclasses import dataclass

from explorer_service.deciders.jev.scorer import JevScorer
from explorer_service.deciders.local.scorer import LocalScorer, RulesScorer
from explorer_service.deciders.probe import ProbeScorer
from explorer_service.deciders.scored import ScoredDecider
from explorer_service.exploration.decision import Decider, Thresholds
from explorer_service.settings import ExplorerConfig
from jev_graph import FailedPreconditionError, InvalidArgumentError, UnavailableError
from service_runtime.plugins import load_plugin
from service_runtime.spelling import unknown

_BUILT_IN = ("jev", "local", "rules", "probe")


@dataclass(frozen=True)
class Choice:
    """Without `reads_samples`, a survey need not fetch sample neighbours."""

    name: str
    decider: Decider
    thresholds: Thresholds | None = None
    reads_samples: bool = True


class Deciders:
    def __init__(self, config: ExplorerConfig, own: Decider | None = None) -> None:
        self._config = config
        rules_scorer = RulesScorer(config.rules)
        self.last_resort = rules = ScoredDecider(rules_scorer, config.rules)
        self._local = LocalScorer(config.local)
        local = ScoredDecider(self._local, config.local, rules if config.local.fallback == "rules" else None)
        self._choices = {
            "rules": Choice("rules", rules, config.rules, reads_samples=False),
            "local": Choice("local", local, config.local, reads_samples=False),
            "probe": self._probe(config.probe.score),
        }
        self._jev = JevScorer(config.jev, rules_scorer) if config.jev.configured else None
        if self._jev:
            fallback = {"rules": rules, "local": local, "none": None}[config.jev.fallback]
            self._choices["jev"] = Choice("jev", ScoredDecider(self._jev, config.jev, fallback), config.jev)
        self._default = config.decider if config.decider != "auto" else "jev" if self._jev else "local"
        if own is None and ":" in self._default:
            own = load_plugin(self._default, "decider")()
        if own is not None:
            self._default = type(own).__name__
            self._choices[self._default] = Choice(self._default, own)

    async def prepare(self) -> None:
        """Fails if the default decider cannot work, and loads the encoder if that decider may need it."""
        name = self.choose("", None).name
        if name == "local" or (name == "jev" and self._config.jev.fallback == "local"):
            tolerated = (UnavailableError,) if self._config.local.fallback == "rules" else ()
            with suppress(*tolerated):
                await self._local.encoder()

    def _probe(self, score: float) -> Choice:
        settings = self._config.probe
        return Choice("probe", ScoredDecider(ProbeScorer(score), settings), settings, reads_samples=False)

    def choose(self, name: str, probe_score: float | None) -> Choice:
        if probe_score is not None:
            if name not in ("", "probe") or not 0 <= probe_score <= 1:
                raise InvalidArgumentError(
                    "INVALID_REQUEST", "a probe score is from 0 to 1, and for the probe decider only"
                )
            return self._probe(probe_score)
        name = self._default if name in ("", "auto") else name
        if name in self._choices:
            return self._choices[name]
        if name == "jev":
            message = "the jev decider needs TYPESAFE_API_KEY, or TYPESAFE_BASE_URL for a server that takes no key"
            raise FailedPreconditionError("JEV_NOT_CONFIGURED", message)
        raise InvalidArgumentError("UNKNOWN_DECIDER", unknown("decider", name, {*_BUILT_IN, *self._choices}))

    async def aclose(self) -> None:
        if self._jev:
            await self._jev.client.aclose()
