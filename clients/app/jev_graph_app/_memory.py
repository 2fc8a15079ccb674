"""A memory graph whose services run inside this process."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from jev_graph.memory import Memory
from jev_graph_app._config import Config, ConfigSource, load_config, store_settings
from jev_graph_app._session import Session


@contextmanager
def open_memory(
    graph: str | os.PathLike[str] = "", *, writable: bool = True, config: ConfigSource | Config = None
) -> Iterator[Memory]:
    """The memories in what `--graph` takes. If `writable`, a SQLite store that is absent is created."""
    settings = config if isinstance(config, Config) else load_config(config)
    store = store_settings(settings, os.fspath(graph)).model_copy(update={"writable": writable})
    with (
        Session(config=settings.model_copy(update={"store": store, "graphs": {}})) as session,
        Memory(session._explorer.config.explorer_service.graph_service, session) as memory,
    ):
        yield memory
