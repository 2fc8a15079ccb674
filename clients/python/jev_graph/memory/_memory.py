"""Adds, recalls, lists and removes memories."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, Self, Unpack

import grpc

from jev_graph._client import Client
from jev_graph._errors import FailedPreconditionError, InvalidArgumentError, from_rpc_error
from jev_graph._request import WalkOptions, build_request, set_field
from jev_graph._result import Result
from jev_graph._shared.channels import Tls, bearer, open_channel
from jev_graph.memory._deciding import reordered, walked
from jev_graph.memory._entry import Entry, checked, id_of, moment_of, stamp
from jev_graph.memory._recollection import Erased, Recollection, result_of
from jev_graph.v1 import memory_pb2 as pb
from jev_graph.v1.memory_pb2_grpc import MemoryServiceStub

_CALL_SECONDS, _ERASE_SECONDS = 120, 3_600
# Well within one call's limits, even with one more memory of the largest size.
_BATCH_MEMORIES, _BATCH_BYTES = 400, 2 << 20
_DEFAULT_LIMIT = 10
# Any other option is for a decider.
_PLAIN_OPTIONS = frozenset({"max_nodes", "timeout_seconds", "scopes", "exclude_labels"})


def _whose(**given: str | None) -> pb.Whose:
    return pb.Whose(**{name: checked(f"the {name}", value) for name, value in given.items() if value is not None})


class Memory:
    """The memories in one graph. Writing takes a `graph_service` at HOST:PORT. Reading takes that or an `explorer`.

    An explorer given as a `Client` stays open after `close`. One Memory serves any number of threads.
    """

    def __init__(
        self,
        graph_service: str | None = None,
        explorer: str | Client | None = None,
        *,
        graph: str = "",
        token: str | None = None,
        tls: Tls | None = None,
    ) -> None:
        self._graph, self._metadata, self._peer = graph, bearer(token), f"the graph service at {graph_service}"
        self._channel = open_channel(graph_service, tls) if graph_service else None
        self._explorer = Client(explorer, token=token, tls=tls) if isinstance(explorer, str) else explorer
        self._borrowed = isinstance(explorer, Client)

    def add(
        self,
        text: str,
        *,
        user: str,
        agent: str,
        scene: str,
        conversation: str | None = None,
        at: datetime | str | None = None,
        replaces: str | None = None,
    ) -> str:
        """Stores a memory in one atomic write, and gives its node's id. What is already stored stays as it is.

        A text that starts with "[User]" is the user's, and any other the agent's. `at` is now by default, and
        UTC unless it has an offset. `conversation` is its UTC day by default. `replaces` is the id or the
        text of an older memory, which is kept and marked.
        """
        entry = Entry(text, user, agent, scene, conversation, at, replaces=replaces)
        self._store([entry])
        return entry.id

    def import_mem0(self, records: Iterable[Mapping[str, Any]]) -> list[str]:
        """Stores mem0 export records, and gives their nodes' ids. All are checked before any is written."""
        entries = []
        for number, record in enumerate(records, 1):
            try:
                entries.append(Entry.from_mem0(record))
            except InvalidArgumentError as error:
                raise InvalidArgumentError(error.reason, f"record {number}: {error}") from None
        self._store(entries)
        return [entry.id for entry in entries]

    def forget(self, memory: str, *, owner: str | None = None, user: str | None = None) -> bool:
        """Removes the memory with this id or exact text, and what rests only on it. Says whether there was one.

        With `owner` or `user` it is removed only for them, and stays for any other who has the same text.
        """
        request = pb.ForgetRequest(memory=id_of(memory), whose=_whose(owner=owner, user=user))
        return bool(self._call("Forget", request).forgotten)

    def erase(self, user: str, *, scrub: bool = False) -> Erased:
        """Removes the user, what was said with them and what was drawn only from that. Gives the number of memories.

        A SQLite store's file is rewritten, so that nothing deleted stays in it. `scrub` refuses any other store.
        """
        request = pb.EraseRequest(user=checked("the user", user), scrub=scrub)
        return Erased._read(self._call("Erase", request, _ERASE_SECONDS))

    def recall(
        self,
        question: str,
        *,
        owner: str | None = None,
        scene: str | None = None,
        user: str | None = None,
        limit: int | None = None,
        now: datetime | str | None = None,
        decider: str = "",
        **options: Unpack[WalkOptions],
    ) -> Result:
        """A result whose answers are at most `limit` memories, 10 by default, best first. It has none if nothing fits.

        `owner` is a user's or an agent's character's id, and `user` keeps to what was said with that user. `now` is
        what "last week" counts from. A `decider` orders what was recalled, and sees nothing else.
        """
        began, asked = time.monotonic(), build_request(question, self._graph, decider, options)
        if asked.seed_ids:
            if user is not None:
                raise InvalidArgumentError("INVALID_REQUEST", "a walk from seed_ids cannot keep to one user")
            return walked(self._walker(), question, self._graph, decider, owner, scene, options)
        request = pb.RecallRequest(
            question=question, whose=_whose(owner=owner, user=user, scene=scene), filter=asked.filter
        )
        set_field(
            request, "limit", min(options.get("max_nodes", _DEFAULT_LIMIT), _DEFAULT_LIMIT) if limit is None else limit
        )
        set_field(request, "now", None if now is None else stamp(moment_of("now", now)))
        reply = self._call("Recall", request, options.get("timeout_seconds", _CALL_SECONDS))
        result = result_of(question, reply.memories, reply, (time.monotonic() - began) * 1000)
        if result.answers and (decider or options.keys() - _PLAIN_OPTIONS):
            return reordered(result, self._walker(), self._graph, decider, options)
        return result

    def memories(
        self, *, owner: str | None = None, user: str | None = None, scene: str | None = None
    ) -> Iterator[Recollection]:
        """All of them, in the order of their ids. With `user` alone, that is everything said with that user."""
        request = pb.ListMemoriesRequest(whose=_whose(owner=owner, user=user, scene=scene))
        while True:
            page = self._call("ListMemories", request)
            yield from map(Recollection._read, page.memories)
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    def _walker(self) -> Client:
        if self._explorer is None:
            raise FailedPreconditionError("INVALID_CONFIG", "a decider takes an explorer, and none was given")
        return self._explorer

    def _store(self, entries: Sequence[Entry]) -> None:
        request, size = pb.AddRequest(), 0
        for number, entry in enumerate(entries, 1):
            request.memories.append(entry.message())
            size += request.memories[-1].ByteSize()
            if len(request.memories) >= _BATCH_MEMORIES or size >= _BATCH_BYTES or number == len(entries):
                self._call("Add", request)
                request, size = pb.AddRequest(), 0

    def _call(self, method: str, request: Any, seconds: float = _CALL_SECONDS) -> Any:
        # A program that gave a Client for recalling may have given its token to that alone.
        reads, explorer = method in ("Recall", "ListMemories"), self._explorer
        if reads and explorer:
            channel, metadata, peer = explorer._channel, explorer._metadata, explorer._peer
        elif self._channel:
            channel, metadata, peer = self._channel, self._metadata, self._peer
        else:
            needed = "reading takes a graph service or an explorer" if reads else "writing takes a graph service"
            raise FailedPreconditionError("INVALID_CONFIG", f"{needed}, and none was given")
        request.graph = self._graph
        try:
            return getattr(MemoryServiceStub(channel), method)(
                request, timeout=min(seconds, _ERASE_SECONDS), metadata=metadata
            )
        except grpc.RpcError as error:
            raise from_rpc_error(error, peer) from None

    def close(self) -> None:
        if self._channel:
            self._channel.close()
        if self._explorer and not self._borrowed:
            self._explorer.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
