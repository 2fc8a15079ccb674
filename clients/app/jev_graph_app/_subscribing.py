"""The subscribers that the configuration chooses."""

from collections.abc import Callable

from pydantic import field_validator

from jev_graph import ConsoleSubscriber, JsonlRecorder, MetricsSubscriber, Subscriber, TraceSubscriber
from jev_graph._shared.client import QUEUE_SIZE
from service_runtime.language.spelling import unknown
from service_runtime.settings import Positive, Settings
from service_runtime.settings.plugins import load_plugin

_BUILT_IN: dict[str, Callable[["EventSettings"], Subscriber]] = {
    "console": lambda _: ConsoleSubscriber(),
    "jsonl": lambda settings: JsonlRecorder(settings.jsonl),
    "trace": lambda _: TraceSubscriber(),
    "metrics": lambda _: MetricsSubscriber(),
}


class EventSettings(Settings):
    subscribers: tuple[str, ...] = ()
    jsonl: str = "logs/events.jsonl"
    queue_size: Positive = QUEUE_SIZE

    @field_validator("subscribers")
    @classmethod
    def _check_names(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        for name in names:
            if name not in _BUILT_IN and ":" not in name:
                raise ValueError(unknown("subscriber", name, _BUILT_IN))
        return names

    def create(self) -> list[Subscriber]:
        return [
            _BUILT_IN[name](self) if name in _BUILT_IN else load_plugin(name, "events.subscribers")()
            for name in dict.fromkeys(self.subscribers)
        ]
