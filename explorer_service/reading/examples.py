"""Makes example questions from a schema, and keeps those that get the intended answer."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from explorer_service.reading.catalog import Catalog, Field, Hop, Item, Kind
from explorer_service.reading.wording.forms import sentence
from explorer_service.walk.graph import Graph
from jev_graph import InvalidArgumentError, NotFoundError, ResourceExhaustedError, Result, Table
from jev_graph._shared.client import cell_text, is_past, plural, query_message, singular, table_of
from jev_graph.v1.query_pb2 import NodeCell, Query
from service_runtime.language.text import identifier_words

# For each shape of question, this many are tried before it is given up.
_TRIES = 4
_ROWS, _FEW = 200, 8
_LONGEST_NAME = 60

Ask = Callable[[str], Awaitable[Result]]


class _Example(NamedTuple):
    question: str
    query: Query


def _said(item: Item) -> str:
    return singular(item.name) if isinstance(item, Kind) else " ".join(identifier_words(item.name))


def _is_a_noun(field: Field) -> bool:
    """One that makes a question worth asking."""
    words = identifier_words(field.name) or ["id"]
    return {"id", "name", "code"}.isdisjoint(words) and not (is_past(words[0]) or words[0] == "born")


def _node(name: str, kind: Kind, *ids: str) -> dict[str, Any]:
    return {"name": name, "labels": [kind.name] if kind.name else [], "ids": [*ids]}


def _match(hop: Hop, *end_ids: str) -> dict[str, Any]:
    step = {"start": "a", "end": "b", "types": [hop.relation.name], "backward": hop.backward}
    return {"nodes": [_node("a", hop.start), _node("b", hop.end, *end_ids)], "steps": [step]}


def _query(match: dict[str, Any], *columns: dict[str, Any], **rest: Any) -> Query:
    return query_message({"match": match, "columns": [{"value": column} for column in columns], **rest})


def _value(field: Field) -> dict[str, Any]:
    return {"property": {"of": "a", "key": field.name}}


def _all(field: Field, *ids: str) -> dict[str, Any]:
    assert isinstance(field.holder, Kind)
    return {"nodes": [_node("a", field.holder, *ids)]}


_A, _B, _COUNT = {"variable": "a"}, {"variable": "b"}, {"count": {"of": {"variable": "a"}, "distinct": True}}


class _Maker:
    def __init__(self, catalog: Catalog, graph: Graph) -> None:
        self._graph = graph
        self._kinds = sorted((k for k in catalog.kinds.values() if k.name and not k.passages), key=lambda k: -k.count)
        fields = [field for kind in self._kinds for field in catalog.fields[kind].values() if not field.guarded]
        self._fields = [field for field in fields if _is_a_noun(field)]
        self._numbers = [field for field in self._fields if field.type == "number"]
        self._hops = sorted(catalog.hops, key=lambda hop: (hop.backward, -hop.start.count))

    async def _sample(self, query: Query) -> NodeCell | None:
        """A node whose name can stand in a question."""
        query.limit = _TRIES
        nodes = (row.cells[0].node for row in (await self._graph.table(query, _TRIES)).table.rows)
        return next((node for node in nodes if 0 < len(node.name) <= _LONGEST_NAME and not node.name.isdigit()), None)

    async def related(self) -> AsyncIterator[_Example]:
        for hop in self._hops[:_TRIES]:
            if node := await self._sample(_query(_match(hop), _B)):
                query = _query(_match(hop, node.node_id), _A, distinct=True)
                yield _Example(f"List {sentence(query, {node.node_id: node.name})}", query)

    async def facts(self) -> AsyncIterator[_Example]:
        for field in self._fields[:_TRIES]:
            if node := await self._sample(_query(_all(field), _A)):
                question = f"What is the {_said(field)} of {node.name}?"
                yield _Example(question, _query(_all(field, node.node_id), _value(field)))
        for hop in [hop for hop in self._hops if not (hop.start.name or hop.backward)][:_TRIES]:
            if node := await self._sample(_query(_match(hop), _A)):
                query = _query(_match(hop), _B, distinct=True)
                query.match.nodes[0].ids.append(node.node_id)
                yield _Example(f"What is the {_said(hop.relation)} of {node.name}?", query)

    def counts(self) -> Iterator[_Example]:
        for kind in self._kinds:
            yield _Example(f"How many {plural(_said(kind))} are there?", _query({"nodes": [_node("a", kind)]}, _COUNT))

    def groups(self) -> Iterator[_Example]:
        def how_many(kind: Kind, key: Kind | Field) -> str:
            return f"How many {plural(_said(kind))} are there for each {_said(key)}?"

        ends = [(hop.start, hop.end) for hop in self._hops]
        for hop in self._hops:
            if hop.start.name and hop.end.name and not hop.many and ends.count((hop.start, hop.end)) == 1:
                yield _Example(how_many(hop.start, hop.end), _query(_match(hop), _B, _COUNT))
        for field in self._fields:
            if (
                isinstance(field.holder, Kind)
                and field.type == "text"
                and 0 < len(field.values) <= _FEW
                and not field.unique
            ):
                yield _Example(how_many(field.holder, field), _query(_all(field), _value(field), _COUNT))

    def rankings(self) -> Iterator[_Example]:
        for field in reversed(self._numbers):
            highest = [{"value": _value(field), "descending": True}]
            query = _query(_all(field), _A, _value(field), order_by=highest, limit=1)
            yield _Example(f"Which {_said(field.holder)} has the highest {_said(field)}?", query)

    def means(self) -> Iterator[_Example]:
        for field in sorted(self._numbers, key=lambda field: float(str(field.least or 0)) > 1000):
            question = f"What is the average {_said(field)} of the {plural(_said(field.holder))}?"
            yield _Example(question, _query(_all(field), {"mean": {"of": _value(field)}}))


async def _first(examples: Iterator[_Example]) -> AsyncIterator[_Example]:
    for example in islice(examples, _TRIES):
        yield example


def _rows(table: Table) -> set[frozenset[str]]:
    return {frozenset(map(cell_text, row)) for row in table.rows}


async def _works(example: _Example, graph: Graph, ask: Ask) -> bool:
    try:
        intended = table_of([await graph.table(example.query, _ROWS)])
        if not (intended.complete and intended.rows):
            return False
        result = await ask(example.question)
    except (InvalidArgumentError, NotFoundError, ResourceExhaustedError):
        return False
    given = _rows(result.table) if result.table else {frozenset([answer.text]) for answer in result.answers[:1]}
    return result.outcome == "answered" and given == _rows(intended)


async def working_examples(catalog: Catalog, graph: Graph, ask: Ask) -> AsyncIterator[str]:
    """At most one of each shape, the quickest to check first."""
    maker = _Maker(catalog, graph)
    computed = (maker.counts(), maker.rankings(), maker.means(), maker.groups())
    for shape in (maker.related(), maker.facts(), *map(_first, computed)):
        async for example in shape:
            if await _works(example, graph, ask):
                yield example.question
                break
