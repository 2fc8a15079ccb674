"""Adds, forgets and recalls memories."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any, Self, Unpack

import grpc

from jev_graph._client import Client
from jev_graph._errors import FailedPreconditionError, InvalidArgumentError, JevGraphError, from_rpc_error
from jev_graph._findings import Answer, Path
from jev_graph._model import Edge, Node
from jev_graph._request import ExploreOptions
from jev_graph._result import Result
from jev_graph._shared import wire
from jev_graph._shared.channels import Tls, bearer, open_channel
from jev_graph.memory import _schema as schema
from jev_graph.memory._entry import Entry, checked, memory_id
from jev_graph.memory._scopes import recall_scopes
from jev_graph.v1 import graph_pb2, graph_pb2_grpc, write_pb2_grpc
from jev_graph.v1.write_pb2 import WriteRequest

_CALL_SECONDS = 60
# Well within one write's default limits, even with one more memory of the largest size.
_BATCH_ITEMS, _BATCH_BYTES = 5_000, 2 << 20
_NEAR_BEST = 0.7
_MEMORY_ID = re.compile(schema.node_id(schema.MEMORY, "[0-9a-f]{32}"))


class Memory:
    """The memories in one graph. Writing takes a `graph_service` at HOST:PORT, and recalling takes an `explorer`.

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
    ) -> str:
        """Stores a memory in one atomic write, and gives its node's id. What is already stored stays as it is.

        A text that starts with "[User]" is the user's, and any other the agent's. `at` is now by default, and
        UTC unless it has an offset. `conversation` is its UTC day by default.
        """
        entry = Entry(text, user, agent, scene, conversation, at)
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

    def forget(self, memory: str, *, owner: str | None = None) -> bool:
        """Removes the memory with this id or exact text, and says whether there was one.

        With `owner`, it is removed only from that owner, and stays for any other who has the same text.
        """
        node_id = memory if _MEMORY_ID.fullmatch(memory) else memory_id(memory)
        if owner is not None:
            character = schema.node_id(schema.CHARACTER, checked("the owner", owner))
            owning, naming = self._owner_edges(node_id)
            if not any(edge.src == character for edge in owning):
                return False
            if any(edge.src != character for edge in owning):
                theirs = [edge.id for edge in (*owning, *naming) if character in (edge.src, edge.dst)]
                return bool(self._write(WriteRequest(delete_edge_ids=theirs)).edges_deleted)
        return bool(self._write(WriteRequest(delete_node_ids=[node_id])).nodes_deleted)

    def recall(
        self,
        question: str,
        *,
        owner: str | None = None,
        scene: str | None = None,
        decider: str = "",
        **options: Unpack[ExploreOptions],
    ) -> Result:
        """A result whose answers are memories with their whole texts, best first. It has none if nothing fits.

        `owner` is a user's or an agent's character's id. No memory of another owner or scene is read by any model.
        """
        if self._explorer is None:
            raise FailedPreconditionError("INVALID_CONFIG", "recalling takes an explorer, and none was given")
        options["scopes"] = [*recall_scopes(owner, scene), *options.get("scopes", ())]
        options["answer_labels"] = [schema.MEMORY]
        try:
            result = self._explorer.explore(question, graph=self._graph, decider=decider, **options)
        except JevGraphError as error:
            # An earlier server refuses the label of memories on a graph that has none yet.
            empty = error.reason == "UNKNOWN_LABEL" and not {"labels", "exclude_labels"} & options.keys()
            if error.reason != "NO_SEED" and not empty:
                raise
            return Result(
                question, stop_reason="frontier_empty", warnings=error.metadata.get("warnings", "").splitlines()
            )
        return replace(result, answers=list(_recollections(result)))

    def _store(self, entries: Sequence[Entry]) -> None:
        for request in _batches(entries):
            self._write(request)

    def _write(self, request: WriteRequest) -> Any:
        return self._call(write_pb2_grpc.GraphWriteServiceStub, "Write", request)

    def _owner_edges(self, node_id: str) -> tuple[list[Edge], list[Edge]]:
        request = graph_pb2.GetNeighborsRequest()
        for step in (schema.OWNS_MEMORY.backward, schema.HAS_CHARACTER.forward):
            request.queries.add(node_ids=[node_id], step=wire.step_message(step))
        edges: tuple[list[Edge], list[Edge]] = [], []
        while True:
            page = self._call(graph_pb2_grpc.GraphServiceStub, "GetNeighbors", request)
            for result in page.results:
                edges[result.query_index].extend(map(wire.read_edge, result.edges))
            if not page.next_page_token:
                return edges
            request.page_token = page.next_page_token

    def _call(self, service: Any, method: str, request: Any) -> Any:
        if self._channel is None:
            raise FailedPreconditionError("INVALID_CONFIG", "writing takes a graph service, and none was given")
        request.graph = self._graph
        try:
            return getattr(service(self._channel), method)(request, timeout=_CALL_SECONDS, metadata=self._metadata)
        except grpc.RpcError as error:
            raise from_rpc_error(error, self._peer) from None

    def close(self) -> None:
        if self._channel:
            self._channel.close()
        if self._explorer and not self._borrowed:
            self._explorer.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _batches(entries: Sequence[Entry]) -> Iterator[WriteRequest]:
    """Each holds whole memories."""
    request, size = WriteRequest(), 0
    seen: set[tuple[type, str]] = set()
    keys: set[str] = set()
    for number, entry in enumerate(entries, 1):
        for record in entry.records():
            if (type(record), record.id) not in seen:
                seen.add((type(record), record.id))
                keys.update(record.properties)
                if isinstance(record, Node):
                    request.upsert_nodes.append(wire.node_message(record))
                    size += request.upsert_nodes[-1].ByteSize()
                else:
                    request.upsert_edges.append(wire.edge_message(record))
                    size += request.upsert_edges[-1].ByteSize()
        if len(seen) >= _BATCH_ITEMS or size >= _BATCH_BYTES or number == len(entries):
            request.keep_properties.extend(sorted(keys))
            yield request
            request, size, seen = WriteRequest(), 0, set()


def _recollections(result: Result) -> Iterator[Answer]:
    """What the decider believes, and then the other memories that share words with the question."""
    memories = {node.id: node for node in result.nodes if schema.MEMORY in node.labels}
    answers = {answer.node_id: answer for answer in result.answers}
    least = min((answer.score for answer in result.answers), default=1.0)
    seeds = [seed for seed in result.seeds if seed.node_id in memories]
    for seed in seeds:
        if seed.node_id not in answers and seed.score >= _NEAR_BEST * seeds[0].score:
            score = round(least * seed.score, 6)
            answers[seed.node_id] = Answer(seed.node_id, "", score, (Path((seed.node_id,), (), ()),))
    for node_id, answer in answers.items():
        yield replace(answer, text=str(memories[node_id].properties.get(schema.TEXT) or memories[node_id].name))
