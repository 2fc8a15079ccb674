"""Synchronous and asynchronous clients of the explorer service."""

import asyncio
import inspect
from collections.abc import AsyncGenerator, Generator, Iterable
from datetime import datetime
from queue import SimpleQueue
from typing import Any, Self, Unpack, cast

import grpc

from jev_graph._cancelling import unary, watched
from jev_graph._errors import from_rpc_error
from jev_graph._model import Node
from jev_graph._paging import Pages, example_pages, found_nodes, lookup_pages, merged_schema, schema_pages, table_pages
from jev_graph._request import ExploreOptions, FilterOptions, build_request, rpc_timeout, steer_start
from jev_graph._result import Result
from jev_graph._shared.channels import Tls, bearer, open_async_channel, open_channel
from jev_graph._steering import Pause, PauseReader, Reply, steering_request
from jev_graph._subscription import QUEUE_SIZE, Subscriber, Subscription
from jev_graph._table import Table
from jev_graph.query._reading import AnyQuery
from jev_graph.v1.event_pb2 import Event
from jev_graph.v1.explorer_pb2_grpc import ExplorerServiceStub
from jev_graph.v1.graph_pb2 import GetSchemaResponse


class _Explorer:
    """What the two clients share."""

    _stub: Any

    def __init__(self, target: object, token: str | None, subscriptions: Iterable[Subscription]) -> None:
        self._peer = f"the explorer at {target}" if isinstance(target, str) else "the explorer"
        self._metadata = bearer(token)
        self.subscriptions = tuple(subscriptions)

    def _call(self, question: str, graph: str, decider: str, options: ExploreOptions, outbox: Any, sent: object) -> Any:
        """A steered call sends what is put in `outbox`, which the iterator `sent` takes from."""
        request = build_request(question, graph, decider, options)
        if start := steer_start(request, options):
            outbox.put_nowait(start)
            # The server bounds the run's time and each of its pauses.
            return self._stub.Steer(sent, metadata=self._metadata)
        return self._stub.Explore(request, timeout=rpc_timeout(request), metadata=self._metadata)

    def _received(self, event: Event, pauses: PauseReader | None) -> Pause | None:
        for subscription in self.subscriptions:
            subscription._publish(event)
        return pauses.read(event) if pauses else None

    def _unsubscribe(self) -> None:
        for subscription in self.subscriptions:
            subscription._close()


class Client(_Explorer):
    """Asks the explorer at `target`: HOST:PORT, or a channel of your own, which `close` then closes.

    `subscribers` get the events of every run. One client serves any number of threads.
    """

    def __init__(
        self,
        target: str | grpc.Channel,
        *,
        token: str | None = None,
        tls: Tls | None = None,
        subscribers: Iterable[Subscriber] = (),
        queue_size: int = QUEUE_SIZE,
    ) -> None:
        super().__init__(target, token, (Subscription(subscriber, queue_size, None) for subscriber in subscribers))
        self._channel = open_channel(target, tls) if isinstance(target, str) else target
        self._stub = ExplorerServiceStub(self._channel)

    def stream(
        self, question: str, *, graph: str = "", decider: str = "", **options: Unpack[ExploreOptions]
    ) -> Generator[Event, None, None]:
        """The run's events as they happen. Closing the generator cancels the run."""
        outbox: SimpleQueue[object] = SimpleQueue()
        call = watched(self._call(question, graph, decider, options, outbox, iter(outbox.get, None)))
        pauses = PauseReader() if "steer" in options else None
        try:
            for response in call:
                pause = self._received(response.event, pauses)
                yield response.event
                if pause:
                    outbox.put(steering_request(pause, cast(Reply, options["steer"](pause))))
        except grpc.RpcError as error:
            raise from_rpc_error(error, self._peer) from None
        finally:
            call.cancel()
            outbox.put(None)

    def explore(
        self, question: str, *, graph: str = "", decider: str = "", **options: Unpack[ExploreOptions]
    ) -> Result:
        return Result.from_events(self.stream(question, graph=graph, decider=decider, **options))

    def query(
        self,
        query: AnyQuery | str,
        *,
        graph: str = "",
        max_rows: int | None = None,
        proofs: int = 0,
        dialect: str = "",
        now: datetime | str | None = None,
        time_zone: str = "",
        explain: bool = False,
        timeout_seconds: float | None = None,
        **options: Unpack[FilterOptions],
    ) -> Table:
        """Runs one SQL SELECT, a query from `jev_graph.query`, a Query message, or a dict of one in protobuf JSON.

        The table has at most `max_rows` rows, 1,000 by default. The first `proofs` of them come with a proof.
        With `explain`, it has the `statement` that the store ran.
        """
        fields = {
            "max_rows": max_rows,
            "proofs": proofs,
            "dialect": dialect,
            "time_zone": time_zone,
            "explain": explain,
        }
        pages = table_pages(query, graph, now, fields, timeout_seconds, options)
        return Table._from_pages(self._read(self._stub.Evaluate, pages))

    def schema(
        self, *, graph: str = "", timeout_seconds: float | None = None, **options: Unpack[FilterOptions]
    ) -> GetSchemaResponse:
        """The graph's labels and relation types, with their properties."""
        return merged_schema(self._read(self._stub.GetSchema, schema_pages(graph, timeout_seconds, options)))

    def find(
        self,
        name: str,
        *,
        graph: str = "",
        limit: int = 8,
        timeout_seconds: float | None = None,
        **options: Unpack[FilterOptions],
    ) -> list[Node]:
        """The nodes that a name may mean, best first. It may be partial or misspelt."""
        pages = lookup_pages(name, graph, limit, timeout_seconds, options)
        return found_nodes((self._read(self._stub.LookupSeeds, pages))[0])

    def examples(
        self, *, graph: str = "", timeout_seconds: float | None = None, **options: Unpack[FilterOptions]
    ) -> list[str]:
        """Some questions that work on the graph."""
        pages = example_pages(graph, timeout_seconds, options)
        return list((self._read(self._stub.SuggestQuestions, pages))[0].questions)

    def _read(self, method: Any, pages: Pages) -> list[Any]:
        try:
            for request, seconds in pages.requests():
                pages.received.append(unary(method, request, timeout=seconds, metadata=self._metadata))
        except grpc.RpcError as error:
            raise from_rpc_error(error, self._peer) from None
        return pages.received

    def close(self) -> None:
        self._channel.close()
        self._unsubscribe()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


async def _taken(outbox: asyncio.Queue[object]) -> AsyncGenerator[object, None]:
    while (message := await outbox.get()) is not None:
        yield message


class AsyncClient(_Explorer):
    """`Client` for asyncio. Create it inside the event loop that uses it, where async subscribers then run."""

    def __init__(
        self,
        target: str | grpc.aio.Channel,
        *,
        token: str | None = None,
        tls: Tls | None = None,
        subscribers: Iterable[Subscriber] = (),
        queue_size: int = QUEUE_SIZE,
    ) -> None:
        subscriptions = (Subscription(each, queue_size, asyncio.get_running_loop()) for each in subscribers)
        super().__init__(target, token, subscriptions)
        self._channel = open_async_channel(target, tls) if isinstance(target, str) else target
        self._stub = ExplorerServiceStub(self._channel)

    async def stream(
        self, question: str, *, graph: str = "", decider: str = "", **options: Unpack[ExploreOptions]
    ) -> AsyncGenerator[Event, None]:
        """The run's events as they happen. Closing the generator cancels the run."""
        outbox: asyncio.Queue[object] = asyncio.Queue()
        call = self._call(question, graph, decider, options, outbox, _taken(outbox))
        pauses = PauseReader() if "steer" in options else None
        try:
            async for response in call:
                pause = self._received(response.event, pauses)
                yield response.event
                if pause:
                    reply = options["steer"](pause)
                    outbox.put_nowait(steering_request(pause, await reply if inspect.isawaitable(reply) else reply))
        except grpc.RpcError as error:
            raise from_rpc_error(error, self._peer) from None
        finally:
            call.cancel()
            outbox.put_nowait(None)

    async def explore(
        self, question: str, *, graph: str = "", decider: str = "", **options: Unpack[ExploreOptions]
    ) -> Result:
        events = self.stream(question, graph=graph, decider=decider, **options)
        return Result.from_events([event async for event in events])

    async def query(
        self,
        query: AnyQuery | str,
        *,
        graph: str = "",
        max_rows: int | None = None,
        proofs: int = 0,
        dialect: str = "",
        now: datetime | str | None = None,
        time_zone: str = "",
        explain: bool = False,
        timeout_seconds: float | None = None,
        **options: Unpack[FilterOptions],
    ) -> Table:
        """Runs one SQL SELECT, a query from `jev_graph.query`, a Query message, or a dict of one in protobuf JSON.

        The table has at most `max_rows` rows, 1,000 by default. The first `proofs` of them come with a proof.
        With `explain`, it has the `statement` that the store ran.
        """
        fields = {
            "max_rows": max_rows,
            "proofs": proofs,
            "dialect": dialect,
            "time_zone": time_zone,
            "explain": explain,
        }
        pages = table_pages(query, graph, now, fields, timeout_seconds, options)
        return Table._from_pages(await self._read(self._stub.Evaluate, pages))

    async def schema(
        self, *, graph: str = "", timeout_seconds: float | None = None, **options: Unpack[FilterOptions]
    ) -> GetSchemaResponse:
        """The graph's labels and relation types, with their properties."""
        return merged_schema(await self._read(self._stub.GetSchema, schema_pages(graph, timeout_seconds, options)))

    async def find(
        self,
        name: str,
        *,
        graph: str = "",
        limit: int = 8,
        timeout_seconds: float | None = None,
        **options: Unpack[FilterOptions],
    ) -> list[Node]:
        """The nodes that a name may mean, best first. It may be partial or misspelt."""
        pages = lookup_pages(name, graph, limit, timeout_seconds, options)
        return found_nodes((await self._read(self._stub.LookupSeeds, pages))[0])

    async def examples(
        self, *, graph: str = "", timeout_seconds: float | None = None, **options: Unpack[FilterOptions]
    ) -> list[str]:
        """Some questions that work on the graph."""
        pages = example_pages(graph, timeout_seconds, options)
        return list((await self._read(self._stub.SuggestQuestions, pages))[0].questions)

    async def _read(self, method: Any, pages: Pages) -> list[Any]:
        try:
            for request, seconds in pages.requests():
                pages.received.append(await method(request, timeout=seconds, metadata=self._metadata))
        except grpc.RpcError as error:
            raise from_rpc_error(error, self._peer) from None
        return pages.received

    async def close(self) -> None:
        await self._channel.close()
        if self.subscriptions:
            await asyncio.to_thread(self._unsubscribe)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
