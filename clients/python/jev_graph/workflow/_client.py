"""Synchronous and asynchronous clients of the workflow service."""

import asyncio
import inspect
from collections.abc import AsyncIterator, Iterator
from contextlib import closing, contextmanager, suppress
from queue import SimpleQueue
from typing import Any, Self, Unpack

import grpc

from jev_graph._client import AsyncClient, Client
from jev_graph._errors import InvalidArgumentError, from_rpc_error
from jev_graph._shared.channels import Tls, bearer, open_async_channel, open_channel
from jev_graph.workflow._generating import Generated, GenerateOptions, Generation
from jev_graph.workflow._model import Workflow
from jev_graph.workflow._running import Calls, Conversation, Outcome, RunOptions
from jev_graph.workflow.v1.service_pb2_grpc import WorkflowServiceStub


class _Workflows:
    """What the two clients share. No call has a deadline: the server bounds its time and each of its pauses."""

    def __init__(self, target: str | Client | AsyncClient, token: str | None, tls: Tls | None, opener: Any) -> None:
        if isinstance(target, str):
            self._peer, self._metadata = f"the explorer at {target}", bearer(token)
            self._own_channel = channel = opener(target, tls)
        elif token or tls:
            raise InvalidArgumentError("INVALID_CONFIG", "a client brings its own token and TLS")
        else:
            self._peer, self._metadata = target._peer, target._metadata
            self._own_channel, channel = None, target._channel
        self._stub: Any = WorkflowServiceStub(channel)

    @contextmanager
    def _calling(self, method: Any, request: object) -> Iterator[Any]:
        call = method(request, metadata=self._metadata)
        try:
            yield call
        except grpc.RpcError as error:
            raise from_rpc_error(error, self._peer) from None
        finally:
            call.cancel()


class WorkflowClient(_Workflows):
    """Asks the explorer at `target`: HOST:PORT, or a `Client` or `Session` whose connection it borrows."""

    def __init__(self, target: str | Client, *, token: str | None = None, tls: Tls | None = None) -> None:
        super().__init__(target, token, tls, open_channel)

    def generate(self, sop: str, **options: Unpack[GenerateOptions]) -> Generated:
        """Turns the text of a procedure into a workflow."""
        generation = Generation(sop, options)
        with self._calling(self._stub.Generate, generation.request) as call:
            for response in call:
                _plain(generation.receive(response.event))
        return generation.result()

    def run(self, workflow: Workflow, message: str = "", **options: Unpack[RunOptions]) -> Outcome:
        """Runs a workflow from the user's `message`, or goes on from a `transcript`. Tools run in this thread."""
        conversation = Conversation(workflow, message, options)
        while start := conversation.start():
            outbox: SimpleQueue[object] = SimpleQueue()
            outbox.put(start)
            try:
                with self._calling(self._stub.Run, iter(outbox.get, None)) as call:
                    for response in call:
                        _make(conversation.receive(response.event, outbox.put))
            finally:
                outbox.put(None)
        return conversation.result()

    def close(self) -> None:
        if self._own_channel:
            self._own_channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _plain(value: object) -> object:
    if inspect.iscoroutine(value):
        value.close()
        raise InvalidArgumentError("BAD_TOOL", f"{value.__name__} is async, and needs an AsyncWorkflowClient")
    return value


def _make(calls: Calls) -> None:
    with closing(calls), suppress(StopIteration):
        function = next(calls)
        while True:
            try:
                value = function()
            except Exception as error:
                function = calls.throw(error)
            else:
                function = calls.send(_plain(value))


class AsyncWorkflowClient(_Workflows):
    """`WorkflowClient` for asyncio. Functions are called on the event loop, so a slow one should be a coroutine."""

    def __init__(self, target: str | AsyncClient, *, token: str | None = None, tls: Tls | None = None) -> None:
        super().__init__(target, token, tls, open_async_channel)

    async def generate(self, sop: str, **options: Unpack[GenerateOptions]) -> Generated:
        generation = Generation(sop, options)
        with self._calling(self._stub.Generate, generation.request) as call:
            async for response in call:
                await _awaited(generation.receive(response.event))
        return generation.result()

    async def run(self, workflow: Workflow, message: str = "", **options: Unpack[RunOptions]) -> Outcome:
        conversation = Conversation(workflow, message, options)
        while start := conversation.start():
            outbox: asyncio.Queue[object] = asyncio.Queue()
            outbox.put_nowait(start)
            try:
                with self._calling(self._stub.Run, _taken(outbox)) as call:
                    async for response in call:
                        await _make_async(conversation.receive(response.event, outbox.put_nowait))
            finally:
                outbox.put_nowait(None)
        return conversation.result()

    async def close(self) -> None:
        if self._own_channel:
            await self._own_channel.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


async def _taken(outbox: asyncio.Queue[object]) -> AsyncIterator[object]:
    while (message := await outbox.get()) is not None:
        yield message


async def _awaited(value: object) -> object:
    return await value if inspect.isawaitable(value) else value


async def _make_async(calls: Calls) -> None:
    with closing(calls), suppress(StopIteration):
        function = next(calls)
        while True:
            try:
                value = await _awaited(function())
            except Exception as error:
                function = calls.throw(error)
            else:
                function = calls.send(value)
