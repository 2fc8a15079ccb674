"""The loop's Graph, over gRPC to the graph service."""

import json
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeAlias, cast

import grpc
from cachetools import LRUCache
from grpc_health.v1 import health_pb2, health_pb2_grpc

from explorer_service.reading.catalog import Catalog
from explorer_service.reading.linking.literals import Mentions
from explorer_service.settings import ExplorerServerSettings
from explorer_service.walk.clock import Clock
from explorer_service.walk.graph import End, Fetch, Fetched, Group, Relation, Schema, Start
from jev_graph import DeadlineExceededError, InvalidArgumentError, Node, PermissionDeniedError, Seed, UnavailableError
from jev_graph._shared import wire
from jev_graph._shared.channels import bearer
from jev_graph._shared.client import from_rpc_error
from jev_graph.v1 import graph_pb2 as pb
from jev_graph.v1 import graph_pb2_grpc, memory_pb2, memory_pb2_grpc, model_pb2
from jev_graph.v1.query_pb2 import Query
from service_runtime.callers.auth import ANY_GRAPH, Caller, current_caller
from service_runtime.serving.pacing import in_thread, paced
from service_runtime.tracing import trace_metadata

# How long a schema is trusted when its graph has no revision.
_SCHEMA_SECONDS = 60
_CACHED_SCHEMAS = 64
# The run's own timer fires first, so that it ends as `deadline` and not with a failed call.
_SLACK_SECONDS = 0.05
# Under the graph service's default limit of ids in one request.
_IDS_PER_REQUEST = 100_000
_SERVICE_CONFIG = {
    "loadBalancingConfig": [{"round_robin": {}}],
    "methodConfig": [
        {
            "name": [{"service": "jev_graph.v1.GraphService"}],
            "retryPolicy": {
                "maxAttempts": 4,
                "initialBackoff": "0.05s",
                "maxBackoff": "0.5s",
                "backoffMultiplier": 2,
                "retryableStatusCodes": ["UNAVAILABLE"],
            },
        }
    ],
}
CHANNEL_OPTIONS = (
    ("grpc.service_config", json.dumps(_SERVICE_CONFIG)),
    ("grpc.max_reconnect_backoff_ms", 2_000),
    ("grpc.dns_min_time_between_resolutions_ms", 2_000),
    # A replica that answers no ping is dropped, and its calls go to another within a run's default 30 seconds.
    # Pings go out only during a call, and 10 seconds is the least interval that gRPC's specification allows.
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", 4_000),
    ("grpc.http2.ping_timeout_ms", 4_000),
)


_Key: TypeAlias = tuple[str, str, str | None, bytes]


class _Known(NamedTuple):
    catalog: Catalog
    revision: str
    schema: Schema
    expiry: float


class Gateway:
    """The explorer's connection to the graph service, and the schemas that it has read."""

    def __init__(self, channel: grpc.aio.Channel, settings: ExplorerServerSettings) -> None:
        self.stub = graph_pb2_grpc.GraphServiceStub(channel)
        self.memory = memory_pb2_grpc.MemoryServiceStub(channel)
        self.peer = f"the graph service at {settings.graph_service}"
        self.schemas: LRUCache[_Key, tuple[str, float, Schema]] = LRUCache(_CACHED_SCHEMAS)
        self.catalogs: LRUCache[_Key, _Known] = LRUCache(_CACHED_SCHEMAS)
        self._definitions: LRUCache[str, str] = LRUCache(_CACHED_SCHEMAS)
        self._health: Any = health_pb2_grpc.HealthStub(channel)
        self._token = settings.graph_token.get_secret_value() if settings.graph_token else ""

    def graph(self, name: str, wanted: model_pb2.Filter, clock: Clock) -> "RemoteGraph":
        """The graph as the current caller may see it."""
        caller = current_caller.get()
        caller.require("read", name)
        tenant = caller.tenant_for(wanted.tenant if wanted.HasField("tenant") else None)
        return RemoteGraph(self, name, wanted, clock, caller, tenant, self._token or caller.token)

    def note_definitions(self, graph: str, revision: str) -> None:
        """A schema may serve a while after a write, but not after its definitions have changed."""
        if self._definitions.get(graph, "") != revision:
            self._definitions[graph] = revision
            self.schemas.clear()
            self.catalogs.clear()

    async def probe(self) -> None:
        try:
            reply = await self._health.Check(health_pb2.HealthCheckRequest())
        except grpc.RpcError as error:
            raise from_rpc_error(error, self.peer) from None
        if reply.status != health_pb2.HealthCheckResponse.SERVING:
            raise UnavailableError("STORE_UNAVAILABLE", f"{self.peer} is not ready")


@dataclass
class RemoteGraph:
    _gateway: Gateway
    _name: str
    _filter: model_pb2.Filter
    _clock: Clock
    _caller: Caller
    _tenant: str | None
    _token: str = field(repr=False)
    time_zone: str = ""
    explain: bool = False
    # What the last reply brought ahead of being asked for. Each is used once.
    _nodes: dict[str, Node] = field(default_factory=dict)
    _surveys: dict[frozenset[str], list[Group]] = field(default_factory=dict)

    async def _call(self, method: Any, request: Any) -> Any:
        if not self._name and ANY_GRAPH not in self._caller.graphs:
            self._name = await self._callers_only_graph()
        request.graph = self._name
        # The graph service may see only the explorer's own token, so each request says whose it is.
        if self._tenant is not None and "filter" in request.DESCRIPTOR.fields_by_name:
            request.filter.tenant = self._tenant
        elif self._tenant:
            raise PermissionDeniedError("PERMISSION_DENIED", "this call cannot be kept to one tenant")
        return await self._send(method, request)

    async def _callers_only_graph(self) -> str:
        """The graph service may not know the caller's token, so it must not be the one to choose."""
        listed = await self._send(self._gateway.stub.ListGraphs, pb.ListGraphsRequest())
        names = [str(graph.name) for graph in listed.graphs if self._caller.sees(graph.name)]
        if not names:
            raise PermissionDeniedError("PERMISSION_DENIED", "the token is for none of this service's graphs")
        if len(names) > 1:
            raise InvalidArgumentError("GRAPH_REQUIRED", f"name one of the graphs: {', '.join(names)}")
        return names[0]

    async def _send(self, method: Any, request: Any, again: bool = True) -> Any:
        seconds = self._clock.seconds_left() + _SLACK_SECONDS
        try:
            return await method(request, timeout=seconds, metadata=(*bearer(self._token), *trace_metadata()))
        except grpc.RpcError as error:
            failure = from_rpc_error(error, self._gateway.peer)
        # gRPC does not retry a call whose replica died between its headers and its reply.
        if again and failure.reason == "UNREACHABLE":
            return await self._send(method, request, again=False)
        raise TimeoutError() if isinstance(failure, DeadlineExceededError) else failure

    async def _pages(self, method: Any, request: Any) -> AsyncIterator[Any]:
        while True:
            page = await self._call(method, request)
            yield page
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    async def evaluate(self, request: pb.EvaluateRequest) -> pb.EvaluateResponse:
        """One page, for a request that carries its own filter."""
        return cast(pb.EvaluateResponse, await self._call(self._gateway.stub.Evaluate, request))

    async def lookup(self, request: pb.LookupSeedsRequest) -> pb.LookupSeedsResponse:
        return cast(pb.LookupSeedsResponse, await self._call(self._gateway.stub.LookupSeeds, request))

    async def recall(self, request: memory_pb2.RecallRequest) -> memory_pb2.RecallResponse:
        return cast(memory_pb2.RecallResponse, await self._call(self._gateway.memory.Recall, request))

    async def memories(self, request: memory_pb2.ListMemoriesRequest) -> memory_pb2.ListMemoriesResponse:
        return cast(memory_pb2.ListMemoriesResponse, await self._call(self._gateway.memory.ListMemories, request))

    async def schema_page(self, request: pb.GetSchemaRequest) -> pb.GetSchemaResponse:
        return cast(pb.GetSchemaResponse, await self._call(self._gateway.stub.GetSchema, request))

    async def start(self, question: str | None, limit: int, ahead: int = 0, reading: bool = False) -> Start:
        stub = self._gateway.stub
        if question is None:
            revision = (await self._call(stub.GetNodes, pb.GetNodesRequest())).revision
            return Start((), await self._schema(revision), revision)
        request = pb.LookupSeedsRequest(text=question, limit=min(limit, 100), filter=self._filter, survey_seeds=ahead)
        request.values = reading = reading and not await self._wants_passages()
        found = await self._call(stub.LookupSeeds, request)
        self._gateway.note_definitions(self._name, found.definitions_revision)
        seeds = [wire.read_seed(seed) for seed in found.seeds]
        self._nodes = {node.id: wire.read_node(node) for node in found.nodes}
        if found.HasField("survey"):
            self._keep(found.survey, [[seed.node_id] for seed in seeds[:ahead]])
        mentions = await self._mentions(seeds, found.values) if reading else Mentions()
        schema = await self._schema(found.revision)
        defined = bool(found.definitions_revision)
        return Start(seeds, schema, found.revision, found.suggestions, found.warnings, mentions, defined)

    async def _mentions(self, seeds: Sequence[Seed], values: Sequence[pb.ValueMention]) -> Mentions:
        nodes = dict(self._nodes)
        if unseen := [seed.node_id for seed in seeds if seed.node_id not in nodes]:
            nodes |= await self._fetch_nodes(unseen)
        steps = {node_id: [group.step for group in groups] for (node_id,), groups in self._surveys.items()}
        return Mentions(seeds, nodes, steps, values)

    async def catalog(self, start: Start) -> Catalog:
        """It takes reading the graph, so after a write that adds no label or type, the last one serves a while."""
        wanted = model_pb2.Filter()
        wanted.CopyFrom(self._filter)
        wanted.ClearField("answer_labels")
        if known := self._gateway.catalogs.get(key := self._key(wanted)):
            unchanged = start.revision and known.revision == start.revision
            if unchanged or (known.schema is start.schema and time.monotonic() < known.expiry):
                return known.catalog
        request = pb.GetSchemaRequest(filter=wanted if wanted.ByteSize() else None, verified=True)
        catalog = await in_thread(Catalog, [page async for page in self._pages(self._gateway.stub.GetSchema, request)])
        self._gateway.catalogs[key] = _Known(catalog, start.revision, start.schema, time.monotonic() + _SCHEMA_SECONDS)
        return catalog

    async def table(self, query: Query, max_rows: int, proofs: int = 0) -> pb.EvaluateResponse:
        request = pb.EvaluateRequest(query=query, filter=self._filter, max_rows=max_rows, proofs=proofs)
        request.time_zone, request.explain = self.time_zone, self.explain
        whole, *later = [page async for page in self._pages(self._gateway.stub.Evaluate, request)]
        for page in later:
            whole.table.rows.extend(page.table.rows)
            whole.table.complete = page.table.complete
        return cast(pb.EvaluateResponse, whole)

    def _keep(self, survey: pb.Survey, sets: Sequence[Sequence[str]]) -> None:
        groups: list[list[Group]] = [[] for _ in sets]
        for message in survey.groups:
            groups[message.set_index].append(_group(message))
        self._surveys = dict(zip(map(frozenset, sets), groups, strict=True))

    async def _schema(self, revision: str) -> Schema:
        if not self._filter.scopes:
            return await self._schema_under(None, revision)
        # A store of memories has one schema for all its owners, and too many writes to profile each owner's anew.
        if await self._wants_passages():
            return (await self._schema_under(None, revision)).without_examples
        return await self._schema_under(model_pb2.Filter(scopes=self._filter.scopes), revision)

    async def _wants_passages(self) -> bool:
        if not self._filter.answer_labels:
            return False
        _, _, schema = self._gateway.schemas.get(self._key(None)) or (None, 0, None)
        return (schema or await self._schema_under(None, "")).are_passages(self._filter.answer_labels)

    def _key(self, wanted: model_pb2.Filter | None) -> _Key:
        # Which graph an empty name means depends on the token. So may the tenant, if only the graph service knows it.
        token = "" if self._name and self._caller.name else self._token
        filtering = wanted.SerializeToString(deterministic=True) if wanted else b""
        return self._name, token, self._tenant, filtering

    async def _schema_under(self, wanted: model_pb2.Filter | None, revision: str) -> Schema:
        seen, expiry, schema = self._gateway.schemas.get(key := self._key(wanted)) or (None, 0, Schema())
        if seen == revision and (revision or time.monotonic() < expiry):
            return schema
        labels: set[str] = set()
        relations = {}
        async for page in self._pages(self._gateway.stub.GetSchema, pb.GetSchemaRequest(brief=True, filter=wanted)):
            labels.update(label.label for label in page.labels)
            async for r in paced(page.relations):
                relations[r.type] = Relation(r.edge_count, r.gloss, _end(r.src), _end(r.dst), tuple(r.property_keys))
        # Deciders cache much by schema, so one that differs only in its counts stays in use.
        if labels != schema.labels or _uncounted(relations) != _uncounted(schema.relations):
            schema = Schema(frozenset(labels), relations)
        self._gateway.schemas[key] = revision, time.monotonic() + _SCHEMA_SECONDS, schema
        return schema

    async def nodes(self, ids: Sequence[str]) -> dict[str, Node]:
        known, self._nodes = self._nodes, {}
        if known and known.keys() == set(ids):
            return known
        return await self._fetch_nodes(ids)

    async def _fetch_nodes(self, ids: Sequence[str]) -> dict[str, Node]:
        pages = self._pages(self._gateway.stub.GetNodes, pb.GetNodesRequest(ids=ids, filter=self._filter))
        return {node.id: wire.read_node(node) async for page in pages async for node in paced(page.nodes)}

    async def survey(self, sets: Sequence[Sequence[str]], samples: int) -> list[list[Group]]:
        known, self._surveys = self._surveys, {}
        if known and not samples and known.keys() >= {*(keys := [*map(frozenset, sets)])}:
            return [known[key] for key in keys]
        groups: list[list[Group]] = [[] for _ in sets]
        for batch in _batches([len(ids) for ids in sets]):
            asked = [pb.NodeSet(ids=sets[number]) for number in batch]
            request = pb.SummarizeRelationsRequest(sets=asked, samples=samples, filter=self._filter)
            async for page in self._pages(self._gateway.stub.SummarizeRelations, request):
                async for message in paced(page.groups):
                    groups[batch[message.set_index]].append(_group(message))
        return groups

    async def neighbors(self, fetches: Sequence[Fetch], ahead: bool = False) -> tuple[list[Fetched], dict[str, Node]]:
        found = [Fetched() for _ in fetches]
        nodes = {}
        for batch in _batches([len(fetch.node_ids) + len(fetch.among) for fetch in fetches]):
            request = pb.GetNeighborsRequest(filter=self._filter, survey=ahead)
            for fetch in (fetches[number] for number in batch):
                step = wire.step_message(fetch.step)
                request.queries.add(node_ids=fetch.node_ids, step=step, limit=fetch.limit, among_ids=fetch.among)
            async for page in self._pages(self._gateway.stub.GetNeighbors, request):
                nodes.update({node.id: wire.read_node(node) async for node in paced(page.nodes)})
                for result in page.results:
                    fetched = found[batch[result.query_index]]
                    fetched.edges += [wire.read_edge(edge) async for edge in paced(result.edges)]
                    fetched.truncated |= result.truncated
                if page.HasField("survey"):
                    reached = [[e.ends(fetches[n].step.direction)[1] for e in found[n].edges] for n in batch]
                    self._keep(page.survey, reached)
        return found, nodes


def _group(message: pb.RelationGroup) -> Group:
    shown = tuple(Node(sample.id, tuple(sample.labels), sample.name) for sample in message.samples)
    return Group(wire.read_step(message.step), message.edge_count, message.node_count, shown)


def _uncounted(relations: Mapping[str, Relation]) -> dict[str, Relation]:
    return {name: replace(relation, count=0) for name, relation in relations.items()}


def _batches(sizes: Sequence[int]) -> list[list[int]]:
    batches: list[list[int]] = []
    room = 0
    for number, size in enumerate(sizes):
        if size > room or not batches:
            batches.append([])
            room = _IDS_PER_REQUEST
        batches[-1].append(number)
        room -= size
    return batches


def _end(message: pb.EndSchema) -> End:
    return End(tuple(message.labels), tuple(message.examples), tuple(message.property_keys), message.passages)
