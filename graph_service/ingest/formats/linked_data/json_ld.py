"""Prepares JSON-LD for a parser that fetches nothing and holds a whole document in memory."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from graph_service.ingest.formats.json_graphs.json_text import Part, top
from graph_service.ingest.formats.source import Source
from graph_service.stores.records import BadRecordError
from service_runtime.language.spelling import quote

# The vocabulary of keys that no context defines, which a parser would drop.
UNDEFINED = "urn:undefined:"
_SCHEMA_ORG = re.compile(r"https?://(www\.)?schema\.org(/?|/docs/jsonldcontext\.json(ld)?)")
# Of schema.org's context, what decides the graph. The rest lists its terms.
_SCHEMA_CONTEXT = {"@vocab": "http://schema.org/", "schema": "http://schema.org/", "id": "@id", "type": "@type"}
_BATCH = 500


def _local(context: Any) -> Any:
    if isinstance(context, list):
        return [*map(_local, context)]
    if not isinstance(context, str):
        return context
    if _SCHEMA_ORG.fullmatch(context):
        return _SCHEMA_CONTEXT
    raise BadRecordError(
        f"not valid JSON-LD here: the context {quote(context)} is remote, and nothing is fetched. "
        'Put its content in the file, as the value of "@context"'
    )


def _inlined(value: Any) -> Any:
    if isinstance(value, list):
        return [*map(_inlined, value)]
    if isinstance(value, dict):
        return {key: _inlined(_local(item) if key == "@context" else item) for key, item in value.items()}
    return value


def _document(content: Any, context: Any = ()) -> str:
    contexts = context if isinstance(context, list | tuple) else [context]
    return json.dumps(_inlined({"@context": [{"@vocab": UNDEFINED}, *contexts], "@graph": content}))


def _batches(values: Iterator[Any], context: Any = ()) -> Iterator[str]:
    while batch := list(islice(values, _BATCH)):
        yield _document(batch, context)


def _items(part: Part) -> Iterator[Any]:
    return (value for _, value in part.entries())


def documents(source: Source) -> Iterator[str]:
    """Small documents that together say what the file does."""
    whole = top(source)
    if whole.opening == "[":
        yield from _batches(_items(whole))
    elif (
        whole.opening == "{"
        and (graph := whole.members.get("@graph"))
        and graph.opening == "["
        and not whole.is_followed
    ):
        rest = {key: part.value() for key, part in whole.members.items() if part is not graph}
        context = rest.pop("@context", ())
        yield _document([rest], context)
        yield from _batches(_items(graph), context)
    else:
        yield from _batches(whole.sequence())
