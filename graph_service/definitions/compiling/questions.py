"""Compiles verified questions, and picks those that a caller may see."""

import re
from collections.abc import Iterator, Mapping, Sequence

from graph_service.access.filtered import filtered
from graph_service.definitions.compiling.datasets import Withheld
from graph_service.definitions.errors import UnusableError, defining
from graph_service.definitions.formats.verified import Verified
from graph_service.definitions.formulas import parts
from graph_service.query.checking.sizes import check_size
from graph_service.query.engine import Evaluation
from graph_service.query.profile import Profile
from graph_service.query.sql import read_sql
from graph_service.query.values import read_period
from jev_graph import InvalidArgumentError, JevGraphError
from jev_graph._shared.client import query_message
from jev_graph.v1 import query_pb2 as pb
from jev_graph.v1.graph_pb2 import VerifiedQuestion
from service_runtime.language.spelling import quote
from service_runtime.serving.pacing import paced

_NAME = re.compile(r"\w+")


async def compiled(
    entries: Sequence[tuple[str, Verified]],
    graph: Evaluation,
    withheld: Withheld,
    notes: list[str],
    known: Mapping[str, VerifiedQuestion],
) -> dict[str, VerifiedQuestion]:
    """By each entry's JSON. Those that are `known` are not compiled again."""
    found = {}
    async for file, entry in paced(entries):
        key, part = entry.model_dump_json(), f"{file}: the question {quote(entry.question)}"
        with defining(part, notes):
            found[key] = known.get(key) or await _compiled(entry, graph, withheld)
    return found


async def _compiled(entry: Verified, graph: Evaluation, withheld: Withheld) -> VerifiedQuestion:
    try:
        query = query_message(entry.query) if entry.query else await read_sql(entry.sql, entry.dialect, graph)
        check_size(query)
        await graph.checked(query)
    except InvalidArgumentError as error:
        names, tables = set(_NAME.findall(entry.sql or str(entry.query))), graph.profile.labels
        if error.reason == "UNKNOWN_PROPERTY" and any(withheld(table, name) for table in tables for name in names):
            raise UnusableError("it names a hidden column") from None
        # SQL that cannot be said is a mistake here: nobody can have verified its table.
        raise InvalidArgumentError("BAD_DEFINITIONS", error.message) from None
    return VerifiedQuestion(question=entry.question, query=query, now=entry.now)


async def visible(questions: Sequence[VerifiedQuestion], graph: Evaluation, shown: Profile) -> list[VerifiedQuestion]:
    """A question's words may spell out what its query names, so the caller must be able to see all of that."""
    if not graph.wanted:
        return list(questions)
    ids = {node_id: None for each in questions for node_id in _ids(each.query)}
    nodes = await filtered(graph.store, graph.wanted.starts).get_nodes(list(ids)) if ids else {}
    values = _Values(shown) if graph.wanted.nodes.scopes else None
    kept = []
    async for each in paced(questions):
        if all(node_id in nodes for node_id in _ids(each.query)) and (not values or values.hold_all(each.query)):
            try:
                await graph.checked(each.query)
            except JevGraphError:
                continue
            kept.append(each)
    return kept


def _ids(query: pb.Query) -> Iterator[str]:
    for part in parts(query):
        if isinstance(part, pb.Variable):
            yield from part.ids
        elif isinstance(part, pb.ShortestPaths):
            yield from (*part.start_ids, *part.end_ids)
        for value, constant in _equated(part):
            if value.WhichOneof("kind") in ("variable", "src", "dst") and constant.HasField("text"):
                yield constant.text


def _equated(part: object) -> Iterator[tuple[pb.Expression, pb.Expression]]:
    if isinstance(part, pb.Among):
        yield from ((part.value, each) for each in part.values)
    elif isinstance(part, pb.Condition) and (kind := part.WhichOneof("kind")) in ("equal", "not_equal"):
        sides = getattr(part, kind)
        yield from ((sides.left, sides.right), (sides.right, sides.left))


class _Values:
    """What a caller's own nodes and edges were seen to hold."""

    def __init__(self, profile: Profile) -> None:
        everyone = [*profile.labels.values(), *profile.relations.values()]
        self._held = {(key, value) for h in everyone for key, p in h.properties.items() for _, value in p.values}
        texts = {value for _, value in self._held if isinstance(value, str)}
        self._texts = {text.casefold() for text in (*texts, *(name for h in everyone for name in h.names.every))}

    def hold_all(self, query: pb.Query) -> bool:
        """Each text that is tested for, but for dates and ids, and each number that picks rows as a key does."""
        ids = set(_ids(query))
        for test in (part for part in parts(query) if isinstance(part, pb.Condition)):
            for part in parts(test, within_queries=False):
                text = part.text if isinstance(part, pb.Expression) else ""
                if text and not (text in ids or text.casefold() in self._texts or read_period(text, "iso")):
                    return False
                for value, constant in _equated(part):
                    is_number = constant.WhichOneof("kind") in ("number", "integer")
                    held = value.property.key, constant.integer or constant.number
                    if is_number and value.HasField("property") and held not in self._held:
                        return False
        return True
