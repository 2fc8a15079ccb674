"""From a command's flags to a client: of a running explorer, or of services in this process."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from jev_graph import Client

if TYPE_CHECKING:
    from jev_graph_app._config import Config
    from jev_graph_app._session import Session

_DEFAULT_JEV_LOG = "logs/jev_calls.log"


@dataclass(frozen=True)
class Target:
    config_file: Path | None
    graph: str
    explorer: str = ""
    decider: str | None = None
    probe: float | None = None
    profile: str | None = None
    jev_log: Path | None = None
    no_jev_log: bool = False
    jsonl: Path | None = None
    subscribers: tuple[str, ...] = ()
    quiet: bool = False
    definitions: list[Path] | None = None

    def __post_init__(self) -> None:
        if self.jev_log and self.no_jev_log:
            raise typer.BadParameter("give --jev-log or --no-jev-log, not both")
        if self.explorer and self.jev_log:
            raise typer.BadParameter("--jev-log belongs to the process that calls Jev: pass it to `serve explorer`")
        if self.explorer and self.definitions:
            raise typer.BadParameter("--definitions belongs with the graph: pass it to `serve graph`")
        if self.probe is not None and self.decider not in (None, "probe"):
            raise typer.BadParameter("--probe goes with the probe decider only")
        if not (self.graph or self.explorer or self.config_file):
            raise typer.BadParameter("give --graph or --explorer")

    @property
    def request(self) -> dict[str, str]:
        """What each request must say. With --explorer, --graph and --profile are names that it knows."""
        return given(graph=self.graph, decider=self.decider, profile=self.profile) if self.explorer else {}

    def config(self) -> "Config":
        from jev_graph_app._config import load_config, with_definitions

        flags = {"decider": "probe" if self.probe is not None else self.decider, "profile": self.profile}
        config = load_config(self.config_file, {**flags, "events.jsonl": self.jsonl and str(self.jsonl)})
        log = None if self.no_jev_log else str(self.jev_log or config.jev.log or _DEFAULT_JEV_LOG)
        names = [*self.subscribers, *config.events.subscribers, *(["jsonl"] if self.jsonl else [])]
        chosen = tuple(name for name in names if not (self.quiet and name == "console"))
        jev, events = (
            config.jev.model_copy(update={"log": log}),
            config.events.model_copy(update={"subscribers": chosen}),
        )
        return with_definitions(config.model_copy(update={"jev": jev, "events": events}), self.definitions or ())

    def connect(self) -> Client:
        if not self.explorer:
            return self.session()
        config = self.config()
        return Client(
            self.explorer,
            token=config.client.token.get_secret_value() if config.client.token else None,
            tls=config.client.tls.chosen(),
            subscribers=config.events.create(),
            queue_size=config.events.queue_size,
        )

    def session(self, **changes: Any) -> "Session":
        from graph_service.ingest.notices import listening
        from jev_graph_app._session import Session
        from jev_graph_app.cli.output import note

        with listening(note):
            return Session(self.graph, config=self.config().model_copy(update=changes))


def given(**flags: Any) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value is not None}
