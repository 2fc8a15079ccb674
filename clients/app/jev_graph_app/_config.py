"""The whole configuration, and the graphs that it names."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from explorer_service.settings import ExplorerConfig
from graph_service.settings import GraphServerSettings, StoreSettings
from jev_graph import InvalidArgumentError, NotFoundError
from jev_graph_app._subscribing import EventSettings
from service_runtime.language.spelling import unknown
from service_runtime.settings import ClientTls, Credential, LogSettings, Settings
from service_runtime.settings.config_file import load_settings

ConfigSource: TypeAlias = str | os.PathLike[str] | Mapping[str, Any] | None

_SAMPLES = Path(__file__).parent / "samples"
_VARIABLES = {
    "client.token": "JEV_GRAPH_TOKEN",
    "client.tls.ca_file": "JEV_GRAPH_CA",
    "jev.api_key": "TYPESAFE_API_KEY",
    "jev.base_url": "TYPESAFE_BASE_URL",
    "jev.model": "TYPESAFE_DEFAULT_MODEL",
    "workflows.chat.api_key": "JEV_GRAPH_CHAT_KEY",
    "workflows.chat.base_url": "JEV_GRAPH_CHAT_URL",
    "workflows.chat.model": "JEV_GRAPH_CHAT_MODEL",
}


class ClientSettings(Settings):
    """How commands reach the explorer given with --explorer."""

    token: Credential = None
    tls: ClientTls = ClientTls()


class Config(ExplorerConfig):
    store: StoreSettings = StoreSettings()
    graphs: dict[str, StoreSettings] = {}  # noqa: RUF012
    graph_service: GraphServerSettings = GraphServerSettings()
    client: ClientSettings = ClientSettings()
    events: EventSettings = EventSettings()
    log: LogSettings = LogSettings()


def load_config(source: ConfigSource, flags: Mapping[str, Any] | None = None) -> Config:
    """Flags, by dotted key, beat the environment, which beats the file."""
    overrides: dict[str, Any] = {key: os.environ.get(name, "").strip() or None for key, name in _VARIABLES.items()}
    overrides |= {key: value for key, value in (flags or {}).items() if value is not None}
    return load_settings(Config, Path(source) if isinstance(source, str | os.PathLike) else source, overrides)


def with_definitions(config: Config, files: Iterable[str | os.PathLike[str]]) -> Config:
    """They come after each graph's own, and so overrule them."""
    paths: Iterable[str | os.PathLike[str]] = [files] if isinstance(files, str | os.PathLike) else files
    if not (added := [os.fspath(path) for path in paths]):
        return config

    def defined(store: StoreSettings) -> StoreSettings:
        return store.model_copy(update={"definitions": (*store.definitions, *added)})

    graphs = {name: defined(store) for name, store in config.graphs.items()}
    return config.model_copy(update={"store": defined(config.store), "graphs": graphs})


def store_settings(config: Config, graph: str) -> StoreSettings:
    """The settings for what `--graph` names: a configured graph, a bundled one, a path or a URL."""
    settings = config.graphs.get(graph) or config.store.model_copy(update={"source": graph or config.store.source})
    if not settings.source and ":" not in settings.adapter:
        raise InvalidArgumentError("GRAPH_REQUIRED", "no graph was given: pass --graph, or set store.source")
    if settings.source.startswith("sample:"):
        name = settings.source.removeprefix("sample:")
        samples = {path.stem: path for path in _SAMPLES.iterdir() if path.suffix in (".json", ".sqlite")}
        if name not in samples:
            raise NotFoundError("UNKNOWN_GRAPH", unknown("sample graph", name, samples))
        adapter = "memory" if settings.adapter == "auto" else settings.adapter
        definitions = *map(str, _SAMPLES.glob(f"{name}.ossie.yaml")), *settings.definitions
        return settings.model_copy(
            update={"source": str(samples[name]), "adapter": adapter, "definitions": definitions}
        )
    return settings


def served_graphs(config: Config, graph: str) -> dict[str, StoreSettings]:
    """What `--graph` names, alone, or else every configured graph. The one under `store` is named "default"."""
    if graph or not config.graphs:
        return {graph if graph in config.graphs else "default": store_settings(config, graph)}
    names = {"default": ""} if config.store.source else {}
    return {
        name: store_settings(config, key) for name, key in {**names, **{name: name for name in config.graphs}}.items()
    }
