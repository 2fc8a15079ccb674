"""MemoryService: checks each call, and hands it to its graph's library."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from typing import Any, cast

from graph_service.access.filtered import filtered
from graph_service.api.filters import read_filter
from graph_service.catalog import Catalog, Graph
from graph_service.memory.erasing import erase, forget
from graph_service.memory.library import Library
from graph_service.memory.ranking import Ranking
from graph_service.memory.revisions import adding
from graph_service.memory.shelf import Mask, Shelf
from graph_service.settings import GraphServerSettings
from graph_service.stores import GraphStore
from graph_service.stores.records import BadRecordError
from jev_graph import FailedPreconditionError, InvalidArgumentError, PermissionDeniedError
from jev_graph._shared.memory import Entry, checked, id_of, moment_of
from jev_graph.v1 import memory_pb2 as pb
from jev_graph.v1 import memory_pb2_grpc
from service_runtime.callers.auth import current_caller
from service_runtime.callers.owners import check_user, confine
from service_runtime.serving.limits import check_limit
from service_runtime.serving.pacing import in_thread
from service_runtime.serving.server import Service
from service_runtime.serving.status import RpcContext
from service_runtime.settings import Access

_MOST_ADDED, _DEFAULT_LIMIT, _MOST_RECALLED = 500, 10, 100
_PAGE_MEMORIES, _REPLY_BYTES = 1_000, 3 << 20


def _entry(number: int, new: pb.NewMemory) -> Entry:
    try:
        entry = Entry.from_message(new)
    except InvalidArgumentError as error:
        raise InvalidArgumentError(error.reason, f"memories[{number}]: {error.message}") from None
    check_user(entry.user)
    # Otherwise it could name another user as the agent, and write into their memory.
    if current_caller.get().owner not in (None, entry.owner):
        raise PermissionDeniedError(
            "PERMISSION_DENIED", 'the token adds only its user\'s own memories, which start with "[User]"'
        )
    return entry


def _whose(whose: pb.Whose) -> str | None:
    """Checks it, and gives the owner."""
    for field, value in whose.ListFields():
        checked(f"the {field.name}", value)
    confine(whose)
    return whose.owner or None


def _message(shelf: Shelf, row: int, seen: Mask, score: float = 0) -> pb.Recollection:
    held, successor = shelf[row], shelf.successor(row, seen)
    talk = held.talk
    # An agent may first have heard it from another user.
    first = min(
        (each for each in shelf.rows_of[held.id] if seen[each] and shelf[each].owner == held.owner), default=row
    )
    own = held.details if shelf[first].talk.user in ("", held.owner) else {"created_at": shelf[first].talk.at}
    return pb.Recollection(
        id=held.id,
        text=held.text,
        owner=held.owner,
        user=talk.user,
        scene=talk.scene,
        conversation=talk.conversation,
        at=talk.at,
        replaces=talk.replaces,
        replaced_by="" if successor is None else shelf[successor].id,
        topics=held.topics,
        details={**own, **talk.details},
        score=score,
    )


async def _passing(store: GraphStore, shelf: Shelf, rows: Iterator[int], most: int) -> list[int]:
    kept: list[int] = []
    while len(kept) < most and (some := list(islice(rows, _MOST_RECALLED))):
        nodes = await store.get_nodes([shelf[row].id for row in some])
        kept += (row for row in some if shelf[row].id in nodes)
    return kept[:most]


def _fitting(messages: Iterable[pb.Recollection]) -> Iterator[pb.Recollection]:
    size = 0
    for message in messages:
        if (size := size + message.ByteSize()) > _REPLY_BYTES:
            return
        yield message


class MemoryServicer(memory_pb2_grpc.MemoryServiceServicer):
    def __init__(self, catalog: Catalog, settings: GraphServerSettings) -> None:
        self._catalog, self._settings = catalog, settings
        self._libraries: dict[Graph, Library] = {}

    def service(self) -> Service:
        return Service("jev_graph.v1.MemoryService", partial(memory_pb2_grpc.add_MemoryServiceServicer_to_server, self))

    def _library(self, name: str, access: Access) -> Library:
        graph = self._catalog.find(name, access)
        graph.tenancy.require_none()
        if access == "write" and graph.writer is None:
            raise FailedPreconditionError("READ_ONLY", "this graph is read-only: serve a store with --writable")
        if graph not in self._libraries:
            served = self._catalog.graphs.values()
            self._libraries = {old: each for old, each in self._libraries.items() if old in served} | {
                graph: Library(graph)
            }
        return self._libraries[graph]

    async def Add(self, request: pb.AddRequest, context: RpcContext) -> pb.AddResponse:
        library = self._library(request.graph, "write")
        check_limit("memories", len(request.memories), _MOST_ADDED)
        check_limit("max_write_bytes", request.ByteSize(), self._settings.max_write_bytes)
        entries = [_entry(number, new) for number, new in enumerate(request.memories)]
        embedder = await library.embedder()
        vectors = await in_thread(lambda: {each.id: embedder.stored(each.text) for each in entries if embedder})
        ids = list(dict.fromkeys(node_id for each in entries for node_id in (each.id, each.replaces) if node_id))
        try:
            await library.revise(ids, [each.owner for each in entries], partial(adding, entries, vectors))
        except BadRecordError as error:
            raise InvalidArgumentError("BAD_MEMORY", str(error)) from None
        return pb.AddResponse(ids=[each.id for each in entries])

    async def Recall(self, request: pb.RecallRequest, context: RpcContext) -> pb.RecallResponse:
        library, owner = self._library(request.graph, "read"), _whose(request.whose)
        check_limit("max_text_bytes", len(request.question.encode()), self._settings.max_text_bytes)
        check_limit("limit", limit := request.limit if request.HasField("limit") else _DEFAULT_LIMIT, _MOST_RECALLED)
        if not request.question.strip():
            raise InvalidArgumentError("EMPTY_QUESTION", "the question is empty")
        if not limit:
            raise InvalidArgumentError("INVALID_REQUEST", "limit must be more than 0")
        now = moment_of("now", request.now) if request.HasField("now") else datetime.now(UTC)
        allowed = (await read_filter(request.filter, self._catalog.find(request.graph))).starts
        embedder = await library.embedder()
        async with library.shelf(owner) as shelf:
            if not (seen := shelf.meant(request.whose)).any():
                return pb.RecallResponse()
            if embedder:
                await library.fill_in(shelf, embedder)
            ranking = await in_thread(Ranking, shelf, seen, request.question, now, embedder)
            if allowed:
                rows = await _passing(filtered(library.store, allowed), shelf, ranking.rows(), limit + 1)
            else:
                rows = list(islice(ranking.rows(), limit + 1))
            found = list(_fitting(_message(shelf, row, seen, ranking.score(row)) for row in rows[:limit]))
            unembedded = int((seen & ~shelf.facts["embedded"]).sum())
        why = "each recall embeds some more" if embedder else "the encoder cannot be downloaded"
        warnings = [f"{unembedded:,} memories were matched by their words alone: {why}"] if unembedded else []
        warnings += ranking.warnings
        return pb.RecallResponse(memories=found, more=len(found) < len(rows), warnings=warnings, unembedded=unembedded)

    async def ListMemories(self, request: pb.ListMemoriesRequest, context: RpcContext) -> pb.ListMemoriesResponse:
        library, page, size = self._library(request.graph, "read"), pb.ListMemoriesResponse(), 0
        async with library.shelf(_whose(request.whose)) as shelf:
            seen = shelf.meant(request.whose)
            for node_id in sorted(node_id for node_id in shelf.rows_of if node_id > request.page_token):
                own = [_message(shelf, row, seen) for row in shelf.rows_of[node_id] if seen[row]]
                size += sum(message.ByteSize() for message in own)
                if own and page.memories and (size > _REPLY_BYTES or len(page.memories) >= _PAGE_MEMORIES):
                    page.next_page_token = page.memories[-1].id
                    break
                page.memories.extend(own)
        return page

    async def Forget(self, request: pb.ForgetRequest, context: RpcContext) -> pb.ForgetResponse:
        library = self._library(request.graph, "write")
        _whose(request.whose)
        return pb.ForgetResponse(forgotten=await forget(library, [id_of(request.memory)], request.whose))

    async def Erase(self, request: pb.EraseRequest, context: RpcContext) -> pb.EraseResponse:
        library = self._library(request.graph, "write")
        check_user(checked("the user", request.user))
        can_scrub = hasattr(library.store, "scrub")
        if request.scrub and not can_scrub:
            raise FailedPreconditionError(
                "SCRUB_UNSUPPORTED", "only a SQLite store can be scrubbed: erase without that"
            )
        erased = await erase(library, request.user)
        if can_scrub:
            await cast(Any, library.store).scrub()
        return pb.EraseResponse(memories=erased.memories, unattributed=erased.unattributed, scrubbed=can_scrub)
