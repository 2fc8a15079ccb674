"""One open graph, on which questions are linked and forms are run, as in the explorer."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TypeVar

from explorer_service.evaluation.bench import Bench
from explorer_service.reading.catalog import Catalog
from explorer_service.reading.compiling import compile_form
from explorer_service.reading.forms import Form
from explorer_service.reading.glossary import Glossary
from explorer_service.reading.linking import Linked, link
from explorer_service.reading.literals import Mentions
from explorer_service.walk.seeding import MATCHES
from jev_graph import JevGraphError
from jev_graph.v1.query_pb2 import Table
from jev_graph_app import Session
from service_runtime.encoder import Encoder
from service_runtime.settings import EncoderSettings

T = TypeVar("T")

_MOST_ROWS = 2_000


@dataclass
class Desk:
    bench: Bench
    glossary: Glossary

    @property
    def catalog(self) -> Catalog:
        return self.glossary.catalog

    async def mentions(self, question: str) -> Mentions:
        most = self.bench.explorer.config.exploration.max_seeds
        return (await self.bench.graph().start(question, MATCHES, most, reading=True)).mentions

    async def link(self, question: str) -> Linked:
        return link(question, await self.mentions(question), self.glossary)

    async def table(self, form: Form) -> Table | None:
        """None if the graph service refuses it."""
        try:
            return (await self.bench.graph().table(compile_form(form, self.catalog), _MOST_ROWS)).table
        except JevGraphError:
            return None


def at_desk(graph: Path, work: Callable[[Desk], Awaitable[T]], config: dict[str, object] | None = None) -> T:
    async def begin(bench: Bench) -> T:
        remote = bench.graph()
        catalog = await remote.catalog(await remote.start(None, 0))
        return await work(Desk(bench, Glossary(catalog, shared_encoder())))

    with Session(graph, decider="rules", config=config) as session:
        return session._on_bench({}, begin)


@cache
def shared_encoder() -> Encoder:
    return Encoder(EncoderSettings())
