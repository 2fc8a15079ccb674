"""What the page reads beside a run: the schema, examples, names, a node's relations, tables and exports."""

import asyncio
from contextlib import suppress

from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from explorer_service.api.servicer import ExplorerServicer
from explorer_service.api.web.body import parsed
from explorer_service.api.web.replies import HEADERS, EventStream
from jev_graph import Event, InvalidArgumentError, ResourceExhaustedError, Result
from jev_graph._shared.client import query_message
from jev_graph.v1 import graph_pb2 as pb
from jev_graph.v1.explorer_pb2 import SuggestQuestionsRequest
from jev_graph.v1.model_pb2 import MATCH_KIND_NAME, MATCH_KIND_PARTIAL
from jev_graph.v1.query_pb2 import Query
from service_runtime.callers.auth import current_caller
from service_runtime.language.text import FUNCTION_WORDS, tokenize
from service_runtime.serving.pacing import in_thread

MOST_EXPORT_BYTES = 8 << 20
_MOST_NAMES, _MOST_WORDS, _FEWEST_LETTERS = 6, 4, 3
# No index finds a name by its first letters, so a large graph is searched only for so long.
_PREFIX_SECONDS = 0.3


def _json(message: Message) -> Response:
    fields = MessageToDict(message, preserving_proto_field_name=True, always_print_fields_with_no_presence=True)
    return JSONResponse(fields, headers=HEADERS)


def _starting_with(texts: list[str]) -> Query:
    tests = [{"starts_with": {"left": {"name": "n"}, "right": {"text": text}, "ignore_case": True}} for text in texts]
    names = {"match": {"nodes": [{"name": "n"}]}, "columns": [{"value": {"name": "n"}}], "limit": _MOST_NAMES}
    return query_message({**names, "where": {"any_of": {"conditions": tests}}})


class PageReads:
    def __init__(self, servicer: ExplorerServicer) -> None:
        self._servicer = servicer

    async def schema(self, _: Request, body: bytes, __: EventStream) -> Response:
        async with self._servicer.forwarding(request := parsed(body, pb.GetSchemaRequest)) as graph:
            return _json(await graph.schema_page(request))

    async def examples(self, _: Request, body: bytes, __: EventStream) -> Response:
        async with self._servicer.forwarding(request := parsed(body, SuggestQuestionsRequest)) as graph:
            return JSONResponse(await self._servicer.suggestions.questions(request, graph), headers=HEADERS)

    async def table(self, _: Request, body: bytes, __: EventStream) -> Response:
        async with self._servicer.forwarding(request := parsed(body, pb.EvaluateRequest)) as graph:
            return _json(await graph.evaluate(request))

    async def relations(self, _: Request, body: bytes, __: EventStream) -> Response:
        async with self._servicer.forwarding(request := parsed(body, pb.GetNodesRequest)) as graph:
            (groups,) = await graph.survey([request.ids[:1]], 0)
        found = [{"type": g.step.type, "outgoing": g.step.direction == "out", "count": g.edge_count} for g in groups]
        return JSONResponse(found, headers=HEADERS)

    async def names(self, _: Request, body: bytes, __: EventStream) -> Response:
        """Each name that may complete the text, with the `kept` text before it."""
        request = parsed(body, pb.LookupSeedsRequest)
        text, found = request.text, {}
        starts = [token.start for token in tokenize(text)[-_MOST_WORDS:] if token.word not in FUNCTION_WORDS]
        starts = [start for start in starts if len(text[start:].encode()) >= _FEWEST_LETTERS]
        async with self._servicer.forwarding(request) as graph:
            with suppress(TimeoutError, ResourceExhaustedError):
                async with asyncio.timeout(_PREFIX_SECONDS):
                    query = _starting_with([text[start:] for start in starts])
                    rows = (await graph.table(query, _MOST_NAMES)).table.rows if starts else ()
                    for name in (row.cells[0].value.string_value for row in rows):
                        fits = (start for start in starts if name.lower().startswith(text[start:].lower()))
                        found[name] = text[: next(fits, starts[-1])]
            for seed in (await graph.lookup(request)).seeds if starts else ():
                if seed.end == len(text) and seed.match in (MATCH_KIND_PARTIAL, MATCH_KIND_NAME):
                    found.setdefault(seed.name, text[: seed.start])
        longest_first = sorted(found.items(), key=lambda each: len(each[1]))[:_MOST_NAMES]
        offers = [{"name": name, "kept": kept} for name, kept in longest_first if kept + name != text]
        return JSONResponse(offers, headers=HEADERS)


def _exported(body: bytes, format: str) -> str:
    try:
        return Result.from_events(parsed(line, Event) for line in body.splitlines()).export(format)
    except InvalidArgumentError:
        raise
    except (LookupError, ValueError):
        raise InvalidArgumentError("MALFORMED_REQUEST", "these are not the events of one run") from None


async def export(request: Request, body: bytes, _: EventStream) -> Response:
    """The body has a run's events, one a line."""
    current_caller.get().require("read")
    content = await in_thread(_exported, body, request.query_params.get("format", ""))
    return Response(content, headers=HEADERS, media_type="application/octet-stream")
