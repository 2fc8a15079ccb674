"""GraphService: checks a request, calls the logic and converts back."""

from functools import partial

from graph_service.api.evaluating import Evaluator
from graph_service.api.filters import read_filter
from graph_service.api.paging import Pager, page_of
from graph_service.catalog import Catalog
from graph_service.query.neighbors import START, NeighborPage
from graph_service.query.profile import UNLABELLED
from graph_service.query.schema import describe, describe_label
from graph_service.query.survey import summarize
from graph_service.seeds.values import Mention
from graph_service.settings import GraphServerSettings
from graph_service.stores.filtered import filtered
from jev_graph import InvalidArgumentError
from jev_graph._shared.wire import is_step, node_message, seed_message
from jev_graph.v1 import graph_pb2 as pb
from jev_graph.v1 import graph_pb2_grpc
from service_runtime.limits import PART_BYTES, M, check_limit, in_parts
from service_runtime.server import Service
from service_runtime.status import RpcContext

_DEFAULT_SEEDS, _MOST_SEEDS = 8, 100
_DEFAULT_SAMPLES, _MOST_SAMPLES = 3, 20
_MOST_PAGE_SIZE = 10_000


def _add_if_small(response: M, more: M) -> None:
    if response.ByteSize() + more.ByteSize() <= PART_BYTES:
        response.MergeFrom(more)


def _mention_message(mention: Mention, text: str) -> pb.ValueMention:
    start, end = mention.start, mention.end
    return pb.ValueMention(**mention.held._asdict(), mention=text[start:end], start=start, end=end, score=mention.score)


class GraphServicer(graph_pb2_grpc.GraphServiceServicer):
    def __init__(self, catalog: Catalog, settings: GraphServerSettings) -> None:
        self._catalog = catalog
        self._settings = settings
        self._evaluator = Evaluator(settings)

    def service(self) -> Service:
        return Service("jev_graph.v1.GraphService", partial(graph_pb2_grpc.add_GraphServiceServicer_to_server, self))

    async def LookupSeeds(self, request: pb.LookupSeedsRequest, context: RpcContext) -> pb.LookupSeedsResponse:
        check_limit("max_text_bytes", len(request.text.encode()), self._settings.max_text_bytes)
        check_limit("limit", request.limit, _MOST_SEEDS)
        if not request.text.strip():
            raise InvalidArgumentError("EMPTY_QUESTION", "the text is empty")
        graph = self._catalog.find(request.graph)
        revision = await graph.store.revision()
        wanted = read_filter(request.filter, graph.store)
        store = filtered(graph.store, wanted.starts)
        found = await graph.resolver.resolve(request.text, store, await graph.outline(revision), wanted.starts)
        response = pb.LookupSeedsResponse(
            seeds=map(seed_message, found.seeds[: request.limit or _DEFAULT_SEEDS]),
            suggestions=found.suggestions,
            warnings=found.warnings,
            revision=revision,
        )
        if request.values:
            mentions = await graph.values.find(request.text, store, await graph.profiles.get(revision, wanted))
            response.values.extend(_mention_message(mention, request.text) for mention in mentions)
        if ids := [seed.node_id for seed in response.seeds[: request.survey_seeds]]:
            nodes = map(node_message, (await store.get_nodes(ids)).values())
            groups = await summarize(graph.store, [[node_id] for node_id in ids], 0, wanted)
            _add_if_small(response, pb.LookupSeedsResponse(nodes=nodes, survey=pb.Survey(groups=groups)))
        return response

    async def GetNodes(self, request: pb.GetNodesRequest, context: RpcContext) -> pb.GetNodesResponse:
        check_limit("max_ids", len(request.ids), self._settings.max_ids)
        whole = self._catalog.find(request.graph).store
        store = filtered(whole, read_filter(request.filter, whole).starts)
        pager = Pager(request, (0,))
        (offset,) = pager.position
        ids = list(dict.fromkeys(request.ids))
        asked = ids[offset : offset + _MOST_PAGE_SIZE]
        nodes = await store.get_nodes(asked)
        present = [node_id for node_id in asked if node_id in nodes]
        page = next(in_parts(node_message(nodes[node_id]) for node_id in present))
        offset += asked.index(present[len(page)]) if len(page) < len(present) else len(asked)
        token = pager.token([offset]) if offset < len(ids) else ""
        return pb.GetNodesResponse(nodes=page, next_page_token=token, revision=await store.revision())

    async def SummarizeRelations(
        self, request: pb.SummarizeRelationsRequest, context: RpcContext
    ) -> pb.SummarizeRelationsResponse:
        check_limit("max_ids", sum(len(nodes.ids) or 1 for nodes in request.sets), self._settings.max_ids)
        check_limit("samples", request.samples, _MOST_SAMPLES)
        store = self._catalog.find(request.graph).store
        samples = request.samples if request.HasField("samples") else _DEFAULT_SAMPLES
        pager = Pager(request, (0,))
        wanted = read_filter(request.filter, store)
        groups = await summarize(store, [list(nodes.ids) for nodes in request.sets], samples, wanted)
        page, token = page_of(pager, groups)
        return pb.SummarizeRelationsResponse(groups=page, next_page_token=token, revision=await store.revision())

    async def GetNeighbors(self, request: pb.GetNeighborsRequest, context: RpcContext) -> pb.GetNeighborsResponse:
        ids = sum((len(query.node_ids) or 1) + len(query.among_ids) for query in request.queries)
        check_limit("max_ids", ids, self._settings.max_ids)
        check_limit("page_size", request.page_size, _MOST_PAGE_SIZE)
        if not all(is_step(query.step) for query in request.queries):
            raise InvalidArgumentError("INVALID_REQUEST", "each query's step needs a type and a direction")
        store = self._catalog.find(request.graph).store
        wanted, pager = read_filter(request.filter, store), Pager(request, START)
        page = NeighborPage(store, request, wanted, pager.position, request.page_size or _MOST_PAGE_SIZE)
        response = await page.fetch()
        if page.next_position:
            response.next_page_token = pager.token(page.next_position)
        if request.survey and not (request.page_token or response.next_page_token):
            groups = await summarize(store, page.reached, 0, wanted)
            _add_if_small(response, pb.GetNeighborsResponse(survey=pb.Survey(groups=groups)))
        response.revision = await store.revision()
        return response

    async def Evaluate(self, request: pb.EvaluateRequest, context: RpcContext) -> pb.EvaluateResponse:
        return await self._evaluator.page(self._catalog.find(request.graph), request)

    async def GetSchema(self, request: pb.GetSchemaRequest, context: RpcContext) -> pb.GetSchemaResponse:
        graph = self._catalog.find(request.graph)
        wanted, pager = read_filter(request.filter, graph.store), Pager(request, (0,))
        revision = await graph.store.revision()
        profile = None if request.brief and not wanted else await graph.profiles.get(revision, wanted)
        store, outline = filtered(graph.store, wanted.starts), await graph.outline(revision)
        page, token = page_of(pager, await describe(store, outline, profile, graph.date_order))
        response = pb.GetSchemaResponse(
            labels=[item for item in page if isinstance(item, pb.LabelSchema)],
            relations=[item for item in page if isinstance(item, pb.RelationSchema)],
            next_page_token=token,
            revision=revision,
        )
        if profile and profile.labels[UNLABELLED].properties and not request.page_token:
            response.unlabelled.CopyFrom(describe_label(UNLABELLED, profile, outline, graph.date_order))
        return response

    async def ListGraphs(self, request: pb.ListGraphsRequest, context: RpcContext) -> pb.ListGraphsResponse:
        pager = Pager(request, (0,))
        graphs = [
            pb.GraphInfo(name=name, writable=bool(graph.writer), revision=await graph.store.revision())
            for name, graph in self._catalog.visible().items()
        ]
        page, token = page_of(pager, graphs)
        return pb.ListGraphsResponse(graphs=page, next_page_token=token)
