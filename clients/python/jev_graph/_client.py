"""Synchronous and asynchronous clients of the explorer service."""

from collections.abc import AsyncGenerator, Generator
from typing import Self, Unpack

import grpc

from jev_graph._channels import Tls, bearer, open_async_channel, open_channel
from jev_graph._errors import from_rpc_error
from jev_graph._request import ExploreOptions, build_request, rpc_timeout
from jev_graph._result import Result
from jev_graph.v1.event_pb2 import Event
from jev_graph.v1.explorer_pb2_grpc import ExplorerServiceStub


def _peer(target: object) -> str:
    return f"the explorer at {target}" if isinstance(target, str) else "the explorer"


class Client:
    """Asks the explorer at `target`: HOST:PORT, or a channel of your own, which `close` then closes.

    One client serves any number of threads.
    """

    def __init__(self, target: str | grpc.Channel, *, token: str | None = None, tls: Tls | None = None) -> None:
        self._peer = _peer(target)
        self._metadata = bearer(token)
        self._channel = open_channel(target, tls) if isinstance(target, str) else target
        self._stub = ExplorerServiceStub(self._channel)

    def stream(
        self, question: str, *, graph: str = "", decider: str = "", **options: Unpack[ExploreOptions]
    ) -> Generator[Event, None, None]:
        """The run's events as they happen. Closing the generator cancels the run."""
        request = build_request(question, graph, decider, options)
        call = self._stub.Explore(request, timeout=rpc_timeout(request), metadata=self._metadata)
        try:
            for response in call:
                yield response.event
        except grpc.RpcError as error:
            raise from_rpc_error(error, self._peer) from None
        finally:
            call.cancel()

    def explore(
        self, question: str, *, graph: str = "", decider: str = "", **options: Unpack[ExploreOptions]
    ) -> Result:
        return Result.from_events(self.stream(question, graph=graph, decider=decider, **options))

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient:
    """`Client` for asyncio. Create it inside the event loop that uses it."""

    def __init__(self, target: str | grpc.aio.Channel, *, token: str | None = None, tls: Tls | None = None) -> None:
        self._peer = _peer(target)
        self._metadata = bearer(token)
        self._channel = open_async_channel(target, tls) if isinstance(target, str) else target
        self._stub = ExplorerServiceStub(self._channel)

    async def stream(
        self, question: str, *, graph: str = "", decider: str = "", **options: Unpack[ExploreOptions]
    ) -> AsyncGenerator[Event, None]:
        """The run's events as they happen. Closing the generator cancels the run."""
        request = build_request(question, graph, decider, options)
        call = self._stub.Explore(request, timeout=rpc_timeout(request), metadata=self._metadata)
        try:
            async for response in call:
                yield response.event
        except grpc.RpcError as error:
            raise from_rpc_error(error, self._peer) from None
        finally:
            call.cancel()

    async def explore(
        self, question: str, *, graph: str = "", decider: str = "", **options: Unpack[ExploreOptions]
    ) -> Result:
        events = self.stream(question, graph=graph, decider=decider, **options)
        return Result.from_events([event async for event in events])

    async def close(self) -> None:
        await self._channel.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
