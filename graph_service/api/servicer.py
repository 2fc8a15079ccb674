"""GraphService: checks a request, calls the logic and converts back."""

from collections.abc import Callable, Sequence
from functools import partial

from graph_service.access.filtered import filtered, named_by, scoped
from graph_service.access.guarded import withheld_by
from graph_service.access.profiling import withheld_from
from graph_service.api.evaluating import Evaluator
from graph_service.api.filters import read_filter
from graph_service.api.paging import Pager, page_of
from graph_service.catalog import Catalog
from graph_service.definitions.describing import add_words, metric_schemas
from graph_service.definitions.walking import drop_filtered, left_out
from graph_service.query.engine import Evaluation
from graph_service.query.neighbors import START, NeighborPage
from graph_service.query.profile import UNLABELLED
from graph_service.query.schema import describe, describe_label
from graph_service.query.survey import Survey
from graph_service.seeds import SeedLookup
from graph_service.seeds.government_ids import found_by_id
from graph_service.seeds.live import Asked
from graph_service.seeds.question import work_on
from graph_service.seeds.values import Mention, find_values
from graph_service.settings import GraphServerSettings
from graph_service.stores import table_keys
from jev_graph import InvalidArgumentError
from jev_graph._shared.wire import is_step, node_message, seed_message
from jev_graph.v1 import graph_pb2 as pb
from jev_graph.v1 import graph_pb2_grpc
from service_runtime.serving.limits import PART_BYTES, M, check_limit
from service_runtime.serving.pacing import paced
from service_runtime.serving.server import Service
from service_runtime.serving.status import RpcContext

_DEFAULT_SEEDS, _MOST_SEEDS = 8, 100
_DEFAULT_SAMPLES, _MOST_SAMPLES = 3, 20
_MOST_PAGE_SIZE, _AT_ONCE = 10_000, 500
_MOST_WITHHELD = 1_000
_SAMPLED_SCHEMA = "the store could not count its labels and relation types, so they are known only from a sample"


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

    async def _check_ids(self, parts: Sequence[M], ids_in: Callable[[M], int]) -> None:
        count = len(parts)
        check_limit("max_ids", count, self._settings.max_ids)
        async for start in paced(range(0, len(parts), _AT_ONCE)):
            some = parts[start : start + _AT_ONCE]
            count += sum(map(ids_in, some)) - len(some)
        check_limit("max_ids", count, self._settings.max_ids)

    async def LookupSeeds(self, request: pb.LookupSeedsRequest, context: RpcContext) -> pb.LookupSeedsResponse:
        check_limit("max_text_bytes", len(request.text.encode()), self._settings.max_text_bytes)
        check_limit("limit", request.limit, _MOST_SEEDS)
        if not request.text.strip():
            raise InvalidArgumentError("EMPTY_QUESTION", "the text is empty")
        graph = self._catalog.find(request.graph)
        revision, defined = await graph.store.revision(), await graph.definitions.current()
        wanted = await read_filter(request.filter, graph)
        store = filtered(graph.store, wanted.starts)
        outline = await graph.outline(revision)
        named = named_by(wanted.nodes.scopes, outline) if wanted.nodes.scopes else outline
        found = await graph.resolver.resolve(request.text, store, named, wanted.starts)
        ids_typed: list[Mention] = []
        # It takes a profile, which a walk alone does without.
        if request.values or "government id" in withheld_by(graph.store).values():
            profile_under = partial(graph.profiles.recent, revision)
            by_id, ids_typed = await found_by_id(request.text, graph.store, wanted, profile_under)
            others = (seed for seed in found.seeds if all(seed.node_id != each.node_id for each in by_id))
            found = SeedLookup([*by_id, *others], (), found.warnings) if by_id else found
        seeds = found.seeds
        if defined.glossary.always and seeds:
            whole = Evaluation(graph.store, await graph.profiles.recent(revision, wanted), wanted, graph.date_order)
            named_nodes = await store.get_nodes([seed.node_id for seed in seeds])
            dropped = await left_out([*named_nodes.values()], defined.glossary, defined.applied(whole))
            seeds = [seed for seed in seeds if seed.node_id not in dropped]
        response = pb.LookupSeedsResponse(
            seeds=map(seed_message, seeds[: request.limit or _DEFAULT_SEEDS]),
            suggestions=found.suggestions,
            warnings=[*found.warnings, *filter(None, (graph.notice, _SAMPLED_SCHEMA * outline.sampled))],
            revision=graph.stamped(revision),
            definitions_revision=defined.files.digest,
        )
        if request.values:
            asked, warnings = await work_on(request.text, partial(Asked, request.text)), list[str]()
            profile = await graph.profiles.recent(revision, wanted, asked.names)
            shown = await defined.shown(Evaluation(graph.store, profile, wanted, graph.date_order))
            mentions = await shown.mentions(partial(find_values, asked, graph.store, wanted.starts, warnings))
            response.warnings.extend(warnings)
            response.values.extend(_mention_message(mention, request.text) for mention in (*ids_typed, *mentions))
        if ids := [seed.node_id for seed in response.seeds[: request.survey_seeds]]:
            nodes = map(node_message, (await store.get_nodes(ids)).values())
            groups = await Survey(graph.store, [pb.NodeSet(ids=[node_id]) for node_id in ids], 0, wanted).whole()
            if groups is not None:
                _add_if_small(response, pb.LookupSeedsResponse(nodes=nodes, survey=pb.Survey(groups=groups)))
        return response

    async def GetNodes(self, request: pb.GetNodesRequest, context: RpcContext) -> pb.GetNodesResponse:
        check_limit("max_ids", len(request.ids), self._settings.max_ids)
        graph = self._catalog.find(request.graph)
        store = filtered(graph.store, (await read_filter(request.filter, graph)).starts)
        pager = Pager(request, (0,))
        (offset,) = pager.position
        seen: dict[str, None] = {}
        async for start in paced(range(0, len(request.ids), _AT_ONCE)):
            seen |= dict.fromkeys(request.ids[start : start + _AT_ONCE])
        ids, response, size = list(seen), pb.GetNodesResponse(revision=graph.stamped(await store.revision())), 0
        end = min(offset + _MOST_PAGE_SIZE, len(ids))
        for start in range(offset, end, _AT_ONCE):
            nodes = await store.get_nodes(asked := ids[start : min(start + _AT_ONCE, end)])
            async for place, node_id in paced(enumerate(asked, start)):
                if node_id in nodes:
                    message = node_message(nodes[node_id])
                    if (size := size + message.ByteSize() + 8) > PART_BYTES and response.nodes:
                        response.next_page_token = pager.token([place])
                        return response
                    response.nodes.append(message)
        response.next_page_token = pager.token([end]) if end < len(ids) else ""
        return response

    async def SummarizeRelations(
        self, request: pb.SummarizeRelationsRequest, context: RpcContext
    ) -> pb.SummarizeRelationsResponse:
        await self._check_ids(request.sets, lambda nodes: len(nodes.ids) or 1)
        check_limit("samples", request.samples, _MOST_SAMPLES)
        store = (graph := self._catalog.find(request.graph)).store
        samples = request.samples if request.HasField("samples") else _DEFAULT_SAMPLES
        wanted, pager = await read_filter(request.filter, graph), Pager(request, (0, 0))
        page, rest = await Survey(store, request.sets, samples, wanted).page(pager.position)
        token = pager.token(rest) if rest else ""
        return pb.SummarizeRelationsResponse(
            groups=page, next_page_token=token, revision=graph.stamped(await store.revision())
        )

    async def GetNeighbors(self, request: pb.GetNeighborsRequest, context: RpcContext) -> pb.GetNeighborsResponse:
        await self._check_ids(request.queries, lambda query: (len(query.node_ids) or 1) + len(query.among_ids))
        check_limit("page_size", request.page_size, _MOST_PAGE_SIZE)
        if not all([is_step(query.step) async for query in paced(request.queries)]):
            raise InvalidArgumentError("INVALID_REQUEST", "each query's step needs a type and a direction")
        store = (graph := self._catalog.find(request.graph)).store
        wanted, pager = await read_filter(request.filter, graph), Pager(request, START)
        page = NeighborPage(
            scoped(store, wanted), request, wanted, pager.position, request.page_size or _MOST_PAGE_SIZE
        )
        response = await page.fetch()
        if page.next_position:
            response.next_page_token = pager.token(page.next_position)
        defined, is_thinned = await graph.definitions.current(), False
        if defined.glossary.always:
            profile = await graph.profiles.recent(await store.revision(), wanted)
            seen = defined.applied(Evaluation(store, profile, wanted, graph.date_order))
            is_thinned = await drop_filtered(response, request.queries, defined.glossary, seen)
        if request.survey and not (request.page_token or response.next_page_token or is_thinned):
            sets = [pb.NodeSet(ids=page.reached.get(index)) async for index in paced(range(len(request.queries)))]
            if (groups := await Survey(store, sets, 0, wanted).whole()) is not None:
                _add_if_small(response, pb.GetNeighborsResponse(survey=pb.Survey(groups=groups)))
        response.revision = graph.stamped(await store.revision())
        return response

    async def Evaluate(self, request: pb.EvaluateRequest, context: RpcContext) -> pb.EvaluateResponse:
        return await self._evaluator.page(self._catalog.find(request.graph), request)

    async def GetSchema(self, request: pb.GetSchemaRequest, context: RpcContext) -> pb.GetSchemaResponse:
        graph = self._catalog.find(request.graph)
        wanted, pager = await read_filter(request.filter, graph), Pager(request, (0,))
        revision = await graph.store.revision()
        profile = None if request.brief and not wanted else await graph.profiles.get(revision, wanted)
        store, outline = filtered(graph.store, wanted.starts), await graph.outline(revision)
        if profile and wanted.nodes.scopes:
            outline = profile.outline(outline.glosses)
        defined, view, verified = await graph.definitions.current(), None, []
        if profile:
            shown = await defined.shown(seen := Evaluation(graph.store, profile, wanted, graph.date_order))
            view, profile, verified = (
                shown.view,
                shown.profile,
                await defined.verified(seen) if request.verified else [],
            )
        add_words(
            items := await describe(store, outline, profile, graph.date_order, table_keys(graph.store)),
            defined.glossary,
            view,
        )
        page, token = page_of(pager, [*items, *verified])
        response = pb.GetSchemaResponse(
            labels=[item for item in page if isinstance(item, pb.LabelSchema)],
            relations=[item for item in page if isinstance(item, pb.RelationSchema)],
            verified=[item for item in page if isinstance(item, pb.VerifiedQuestion)],
            metrics=metric_schemas(view) if view and not request.page_token else (),
            fiscal_year_start=defined.glossary.fiscal_year_start,
            next_page_token=token,
            revision=graph.stamped(revision),
        )
        if profile and not request.page_token:
            withheld = withheld_from(profile, graph.store, wanted)[:_MOST_WITHHELD]
            response.withheld.extend(pb.WithheldProperty(owner=o, key=key[:200], kind=k) for o, key, k in withheld)
        if profile and profile.labels[UNLABELLED].properties and not request.page_token:
            response.unlabelled.CopyFrom(describe_label(UNLABELLED, profile, outline, graph.date_order))
        return response

    async def ListGraphs(self, request: pb.ListGraphsRequest, context: RpcContext) -> pb.ListGraphsResponse:
        pager = Pager(request, (0,))
        graphs = [
            pb.GraphInfo(name=name, writable=bool(graph.writer), revision=graph.stamped(await graph.store.revision()))
            for name, graph in self._catalog.visible().items()
        ]
        page, token = page_of(pager, graphs)
        return pb.ListGraphsResponse(graphs=page, next_page_token=token)
