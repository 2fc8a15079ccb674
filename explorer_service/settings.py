"""The explorer service's settings."""

from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import Field, JsonValue, field_validator

from explorer_service.walk.budget import Budget
from explorer_service.walk.deciding.decision import Thresholds
from explorer_service.walk.plan import ExplorationSettings
from service_runtime.settings import (
    AuthSettings,
    ClientTls,
    Credential,
    EncoderSettings,
    Positive,
    Score,
    Seconds,
    ServerSettings,
    Settings,
)


class Limits(Budget):
    """The most that a request may ask for."""

    max_nodes: Positive = 5_000
    max_visited: Positive = 100_000
    max_depth: Positive = 16
    max_rounds: Positive = 32
    timeout_seconds: Seconds = 300
    max_model_requests: Positive = 2_000
    max_input_tokens: Positive = 10_000_000
    max_rows: Annotated[int, Field(ge=1, le=100_000)] = 100_000
    max_question_bytes: Positive = 8_192
    max_explorations: Positive = 256
    reading_seconds: Seconds = 10
    pause_seconds: Seconds = 3_600


class EndpointSettings(Settings):
    api_key: Credential = None
    base_url: str | None = None
    timeout_seconds: Seconds = 10
    total_timeout_seconds: Seconds = 30
    retries: Annotated[int, Field(ge=0, le=10)] = 2
    backoff_seconds: Seconds = 0.5
    max_backoff_seconds: Seconds = 5
    max_concurrency: Positive = 64

    @field_validator("base_url")
    @classmethod
    def _check_url(cls, url: str | None) -> str | None:
        if not url:
            return None
        try:
            parts = urlsplit(url.strip())
            valid = (
                parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.strip().isprintable()
            )
        except ValueError:
            valid = False
        if not valid:
            raise ValueError("give a URL that starts with http:// or https://")
        if parts.username or parts.password or parts.query or parts.fragment:
            raise ValueError("the URL may hold no user, password or query, since it is logged; use api_key")
        return url.strip().rstrip("/")


class JevSettings(Thresholds, EndpointSettings):
    path: str = "/v1/systemone"
    model: str = "jev-latest"
    max_request_bytes: Annotated[int, Field(ge=1_024)] = 65_536
    state_mode: Literal["full", "byte_budget", "summary"] = "byte_budget"
    state_bytes: Positive = 3_072
    max_steps_asked: Positive = 1_200
    max_nodes_asked: Annotated[int, Field(ge=0)] = 24
    max_properties_asked: Annotated[int, Field(ge=0)] = 12
    fallback: Literal["rules", "local", "none"] = "rules"
    breaker_failures: Positive = 3
    breaker_seconds: Seconds = 30
    log: str | None = None

    @property
    def configured(self) -> bool:
        return bool(self.api_key or self.base_url)


class ChatSettings(EndpointSettings):
    """An OpenAI-compatible endpoint. `parameters`, such as a temperature, go into each request as they are."""

    model: str | None = None
    parameters: dict[str, JsonValue] = {}  # noqa: RUF012
    timeout_seconds: Seconds = 180
    total_timeout_seconds: Seconds = 600
    backoff_seconds: Seconds = 1
    max_backoff_seconds: Seconds = 20
    max_concurrency: Positive = 8


class WorkflowSettings(Settings):
    """`generate`, `complete` and `run` hold what differs from `chat` for that use."""

    chat: ChatSettings = ChatSettings()
    generate: ChatSettings | None = None
    complete: ChatSettings | None = None
    run: ChatSettings | None = None
    max_calls: Positive = 64
    timeout_seconds: Seconds = 1_800
    reply_retries: Annotated[int, Field(ge=0, le=20)] = 2
    holds_threshold: Score = 0.5
    guided: bool = False
    router_model: str = "cross-encoder/nli-MiniLM2-L6-H768"
    repeats: Annotated[int, Field(ge=0, le=20)] = 2
    repeat_text: str = "Sorry, I did not follow that."
    memory_bytes: Annotated[int, Field(ge=256, le=65_536)] = 4_096

    def chat_for(self, use: Literal["generate", "complete", "run"]) -> ChatSettings:
        own: ChatSettings = getattr(self, use) or ChatSettings()
        # A key is never sent to another server than its own.
        changes = {"api_key": None} if own.base_url not in (None, self.chat.base_url) else {}
        return self.chat.model_copy(update=changes | {key: getattr(own, key) for key in own.model_fields_set})


class RelativeThresholds(Thresholds):
    """For scores that say how a path compares with the best one, not how likely it is."""

    expand_threshold: Score = 0.0
    allow_threshold: Score = 0.02
    deny_threshold: Score = 0.02
    answer_threshold: Score = 0.47
    ambiguous_band: tuple[Score, Score] = (0.0, 0.0)
    beam: Positive = 10


class LocalSettings(RelativeThresholds):
    encoder: EncoderSettings = EncoderSettings()
    fallback: Literal["rules", "none"] = "rules"


class ReaderSettings(Settings):
    weights: str | None = None
    min_confidence: Score | None = None

    def least(self, calibrated: bool) -> float:
        """The judge's confidences are `calibrated`. Jev's and the walk's scores were never measured as chances."""
        return (0.78 if calibrated else 0.6) if self.min_confidence is None else self.min_confidence


class RulesSettings(RelativeThresholds):
    semantic_relations: tuple[str, ...] = ()
    noisy_relations: tuple[str, ...] = ()


class ProbeSettings(Thresholds):
    score: Score = 0.85


class ExplorerServerSettings(ServerSettings):
    listen: str = "127.0.0.1:50052"
    graph_service: str = "127.0.0.1:50051"
    graph_tls: ClientTls = ClientTls()
    graph_token: Credential = None
    http_listen: str | None = None


class ExplorerConfig(Settings):
    """The explorer's part of the configuration."""

    decider: str = "auto"
    profile: str | None = None
    profiles: dict[str, str] = {}  # noqa: RUF012
    auth: AuthSettings = AuthSettings()
    exploration: ExplorationSettings = ExplorationSettings()
    limits: Limits = Limits()
    jev: JevSettings = JevSettings()
    local: LocalSettings = LocalSettings()
    reader: ReaderSettings = ReaderSettings()
    rules: RulesSettings = RulesSettings()
    probe: ProbeSettings = ProbeSettings()
    workflows: WorkflowSettings = WorkflowSettings()
    explorer_service: ExplorerServerSettings = ExplorerServerSettings()
