"""Example questions for a graph, checked once for each version of its schema."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from weakref import WeakKeyDictionary

from explorer_service.api.gateway import RemoteGraph
from explorer_service.reading.catalog import Catalog
from explorer_service.reading.examples import working_examples
from jev_graph import Result
from jev_graph.v1.explorer_pb2 import ExploreRequest, SuggestQuestionsRequest
from jev_graph.v1.graph_pb2 import GetSchemaRequest
from service_runtime.language.text import identifier_words, name_key

Explore = Callable[[ExploreRequest], Awaitable[Result]]

# Someone waits for these, so a large graph gets those that were checked by then.
_SECONDS = 10


class Suggestions:
    def __init__(self, explore: Explore) -> None:
        self._explore = explore
        self._known: WeakKeyDictionary[Catalog, list[str]] = WeakKeyDictionary()

    async def questions(self, request: SuggestQuestionsRequest, graph: RemoteGraph) -> list[str]:
        async def ask(question: str) -> Result:
            asked = ExploreRequest(question=question, graph=request.graph, filter=request.filter, decider="local")
            return await self._explore(asked)

        catalog = await graph.catalog(await graph.start(None, 0))
        if not self._known.get(catalog):
            found: list[str] = []
            withheld = (await graph.schema_page(GetSchemaRequest(filter=request.filter))).withheld
            # Nobody is led to ask for a government id.
            unsaid = [f" {' '.join(identifier_words(each.key))} " for each in withheld if each.kind == "government id"]
            with suppress(TimeoutError):
                async with asyncio.timeout(_SECONDS):
                    async for question in working_examples(catalog, graph, ask):
                        if not any(key in f" {name_key(question)} " for key in unsaid):
                            found.append(question)
            self._known[catalog] = found
        return self._known[catalog]
