"""The deciders that one server offers, by name."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from explorer_service.answering.reader import LearnedReader, ReaderModel
from explorer_service.deciders.local.lexicon import embed_fixed_words
from explorer_service.deciders.local.profile import read_profile
from explorer_service.deciders.local.scorer import LocalModel, LocalScorer, RulesScorer
from explorer_service.deciders.probe import ProbeScorer
from explorer_service.deciders.scored import ScoredDecider
from explorer_service.settings import ExplorerConfig, JevSettings
from explorer_service.walk.deciding.decision import Decider, Thresholds
from jev_graph import FailedPreconditionError, InvalidArgumentError, NotFoundError, UnavailableError
from service_runtime.encoder import is_at_hand
from service_runtime.language.spelling import unknown
from service_runtime.serving.pacing import in_thread
from service_runtime.settings.plugins import load_plugin

# Jev's code is imported where it is used, since its HTTP client would slow every other start.
if TYPE_CHECKING:
    from explorer_service.deciders.jev.splitting import Splitter

_BUILT_IN = ("jev", "local", "rules", "probe")


@dataclass(frozen=True)
class Choice:
    """Without `reads_samples`, a survey need not fetch sample neighbours.

    Without `reads`, the question is read only if the caller asks. `own` marks the user's own decider.
    """

    name: str
    decider: Decider
    thresholds: Thresholds | None = None
    reads_samples: bool = True
    reads: bool = False
    own: bool = False


def _open_jev(settings: JevSettings) -> "Splitter":
    from explorer_service.deciders.jev.client import JevClient
    from explorer_service.deciders.jev.splitting import Splitter

    return Splitter(JevClient(settings))


class Deciders:
    """`profiles` are by name, and the default one is named ""."""

    def __init__(self, config: ExplorerConfig, own: Decider | None = None) -> None:
        self._config = config
        files = {**config.profiles, **({"": config.profile} if config.profile else {})}
        self.profiles = {name: read_profile(Path(file).expanduser()) for name, file in files.items()}
        self.last_resort = ScoredDecider(RulesScorer(config.rules), config.rules)
        self.local = LocalModel(config.local)
        self.reader = ReaderModel(config.reader.weights)
        self.jev = _open_jev(config.jev) if config.jev.configured else None
        self._default = config.decider if config.decider != "auto" else "jev" if self.jev else "local"
        self._own = load_plugin(self._default, "decider")() if own is None and ":" in self._default else own
        if self._own is not None:
            self._default = type(self._own).__name__
        self._loading: asyncio.Future[Any] | None = None
        self._embedding: asyncio.Task[None] | None = None

    def start_loading(self) -> None:
        """Opens the models that need no download while the caller does other work. `prepare` tells of any failure."""
        at_hand = [self._load_encoder()] if is_at_hand(self._config.local.encoder) else []
        self._loading = asyncio.gather(self._load_reader(), *at_hand, return_exceptions=True)

    async def prepare(self) -> None:
        """Fails if the default decider cannot work, and loads the models that it may need, side by side."""
        self.choose("", "", None)
        await asyncio.gather(self._load_encoder(), self._load_reader())

    async def _load_encoder(self) -> None:
        name = self._default
        if name == "local" or (name == "jev" and (self._config.jev.fallback == "local" or self.profiles)):
            tolerated = (UnavailableError,) if self._config.local.fallback == "rules" else ()
            with suppress(*tolerated):
                encoder = await self.local.encoder()
                self._embedding = self._embedding or asyncio.create_task(in_thread(embed_fixed_words, encoder))

    @property
    def reads(self) -> bool:
        """Whether the default decider has questions read into queries."""
        return self._default in ("local", "jev")

    async def _load_reader(self) -> None:
        if self.reads or self._config.reader.weights:
            await self.reader.weights()

    def reader_for(self, profile_name: str) -> LearnedReader:
        profile = self.profiles.get(profile_name)
        return LearnedReader(self.reader, profile.reader, profile.outdated) if profile else LearnedReader(self.reader)

    def choose(self, name: str, profile_name: str, probe_score: float | None) -> Choice:
        config, rules = self._config, self.last_resort
        if probe_score is not None and (name not in ("", "probe") or not 0 <= probe_score <= 1):
            raise InvalidArgumentError(
                "INVALID_REQUEST", "a probe score is from 0 to 1, and for the probe decider only"
            )
        if profile_name and profile_name not in self.profiles:
            raise NotFoundError("UNKNOWN_PROFILE", unknown("profile", profile_name, filter(None, self.profiles)))
        profile = self.profiles.get(profile_name)
        fallback = rules if config.local.fallback == "rules" else None
        local = ScoredDecider(LocalScorer(self.local, profile), config.local, fallback)
        name = "probe" if probe_score is not None else self._default if name in ("", "auto") else name
        if self._own is not None and name == self._default:
            return Choice(name, self._own, own=True)
        if name == "jev":
            from explorer_service.deciders.jev.scorer import JevScorer

            scorer = JevScorer(self.require_jev("decider"), local if profile else rules)
            fallback = {"rules": rules, "local": local, "none": None}[config.jev.fallback]
            return Choice(
                name, ScoredDecider(scorer, config.jev, fallback, settles_doubts=True), config.jev, reads=True
            )
        probe = ScoredDecider(ProbeScorer(config.probe.score if probe_score is None else probe_score), config.probe)
        decider = {"local": local, "rules": rules, "probe": probe}.get(name)
        if decider is None:
            raise InvalidArgumentError("UNKNOWN_DECIDER", unknown("decider", name, _BUILT_IN))
        return Choice(name, decider, decider.thresholds, reads_samples=False, reads=name == "local")

    def require_jev(self, role: str) -> "Splitter":
        if self.jev is None:
            message = f"the jev {role} needs TYPESAFE_API_KEY, or TYPESAFE_BASE_URL for a server that takes no key"
            raise FailedPreconditionError("JEV_NOT_CONFIGURED", message)
        return self.jev

    async def aclose(self) -> None:
        if self._loading:
            await self._loading
        if self._embedding:
            self._embedding.cancel()
            await asyncio.gather(self._embedding, return_exceptions=True)
        if self.jev:
            await self.jev.client.aclose()
