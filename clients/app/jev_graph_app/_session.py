"""Runs both services inside this process, on sockets that only this user can reach."""

import asyncio
import os
import tempfile
import threading
from collections.abc import Callable, Coroutine, Iterable, Mapping
from contextlib import AsyncExitStack, aclosing
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar, Unpack, cast

from explorer_service import Decider
from explorer_service.deciders.registry import Deciders
from explorer_service.settings import ExplorerServerSettings
from graph_service import GraphStore, SeedResolver
from jev_graph import Client, ExploreOptions, Result, Subscriber
from jev_graph._shared.client import build_request
from jev_graph_app._config import Config, ConfigSource, load_config, served_graphs, with_definitions
from service_runtime.settings import AuthSettings, ServerTls

if TYPE_CHECKING:
    from explorer_service.api.servicer import ExplorerServicer
    from explorer_service.evaluation.bench import Bench

T = TypeVar("T")

_STOP_SECONDS = 1


class Session(Client):
    """A `Client` with services of its own, which keep the graph and the model loaded until `close`.

    `graph` is what `--graph` takes, a `GraphStore`, or None for no graph. `decider` is a name or a `Decider`.
    `config` is a YAML file's path, or the same keys as a mapping. `subscribers` join those that it names, and
    so do the files of `definitions`: Ossie models, and verified questions.
    """

    _explorer: "ExplorerServicer"

    def __init__(
        self,
        graph: str | os.PathLike[str] | GraphStore | None = "",
        *,
        decider: str | Decider | None = None,
        config: ConfigSource | Config = None,
        seed_resolver: SeedResolver | None = None,
        subscribers: Iterable[Subscriber] = (),
        definitions: Iterable[str | os.PathLike[str]] = (),
    ) -> None:
        settings = with_definitions(config if isinstance(config, Config) else load_config(config), definitions)
        if isinstance(decider, str):
            settings, decider = settings.model_copy(update={"decider": decider}), None
        subscribers = [*settings.events.create(), *subscribers]
        self._stack = AsyncExitStack()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="jev-graph", daemon=True)
        self._thread.start()
        try:
            self._address = self._run(self._start(graph, settings, decider, seed_resolver))
            super().__init__(self._address, subscribers=subscribers, queue_size=settings.events.queue_size)
        except Exception:
            self._stop()
            raise

    def _run(self, coroutine: Coroutine[Any, Any, T]) -> T:
        future = asyncio.run_coroutine_threadsafe(coroutine, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()

    async def _start(
        self,
        graph: str | os.PathLike[str] | GraphStore | None,
        config: Config,
        decider: Decider | None,
        resolver: SeedResolver | None,
    ) -> str:
        graphs, stores = {}, {}
        if isinstance(graph, str | os.PathLike):
            graphs = served_graphs(config, os.fspath(graph))
        elif graph is not None:
            graphs, stores = {"default": config.store}, {"default": graph}
        deciders = await self._stack.enter_async_context(aclosing(Deciders(config, decider)))
        deciders.start_loading()
        # Importing these takes as long as opening the models does, so the two are done at once.
        for name in ("graph_service.server", "explorer_service.server", *["sqlalchemy"] * deciders.reads):
            await asyncio.to_thread(import_module, name)
        from explorer_service.server import explorer_server
        from graph_service.server import graph_server

        # The folder is created with access for its owner alone.
        folder = self._stack.enter_context(tempfile.TemporaryDirectory(prefix="jev-"))
        private = {"shutdown_grace_seconds": _STOP_SECONDS, "admin_listen": None, "tls": ServerTls()}
        settings = config.graph_service.model_copy(update={**private, "listen": f"unix:{folder}/g"})
        graph_service = await self._stack.enter_async_context(
            graph_server(settings, AuthSettings(), graphs, stores, resolver)
        )
        explorer = ExplorerServerSettings(listen=f"unix:{folder}/e", graph_service=graph_service).model_copy(
            update=private
        )
        config = config.model_copy(update={"explorer_service": explorer, "auth": AuthSettings()})
        address, self._explorer = await self._stack.enter_async_context(explorer_server(config, deciders))
        return address

    def _on_bench(self, options: Mapping[str, Any], work: Callable[["Bench"], Coroutine[Any, Any, T]]) -> T:
        from explorer_service.evaluation.bench import Bench

        return self._run(work(Bench(self._explorer, build_request("", "", "", cast(ExploreOptions, options)))))

    def _stop(self) -> None:
        try:
            self._run(self._stack.aclose())
            self._run(self._loop.shutdown_asyncgens())
        finally:
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    def close(self) -> None:
        if not self._loop.is_closed():
            super().close()
            self._stop()


def explore(
    question: str,
    *,
    graph: str | os.PathLike[str] | GraphStore = "",
    decider: str | Decider | None = None,
    config: ConfigSource = None,
    definitions: Iterable[str | os.PathLike[str]] = (),
    **options: Unpack[ExploreOptions],
) -> Result:
    """Answers one question. The arguments are those of `Session` and of `Client.explore`."""
    with Session(graph, decider=decider, config=config, definitions=definitions) as session:
        return session.explore(question, **options)
