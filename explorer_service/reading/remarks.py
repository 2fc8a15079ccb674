"""Puts a reading into words, with what it assumes and what it leaves out."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from explorer_service.reading.catalog import Kind
from explorer_service.reading.coverage import Coverage
from explorer_service.reading.linking import FAINT, NAMES
from explorer_service.reading.unsayable import unsayable
from jev_graph import Seed
from jev_graph._shared.wire import parts
from jev_graph.query import describe
from jev_graph.v1.query_pb2 import Aggregate, Comparison, Query, Variable
from service_runtime.encoder import Vector
from service_runtime.spelling import quote

_SHOWN = 3


def wording(query: Query, seeds: Sequence[Seed]) -> str:
    """The query in plain English, with its nodes by name."""
    named = Query()
    named.CopyFrom(query)
    names = {seed.node_id: seed.name for seed in seeds}
    for part in parts(named):
        _rename(part, names)
    return describe(named)


def _rename(message: Any, names: Mapping[str, str]) -> None:
    if isinstance(message, Query):
        # It goes without saying.
        message.distinct = False
    elif isinstance(message, Aggregate) and message.of.HasField("variable"):
        message.distinct = False
    elif isinstance(message, Variable):
        message.ids[:] = _once(names.get(node_id) or node_id for node_id in message.ids)
    elif isinstance(message, Comparison) and message.left.variable and message.right.text in names:
        message.right.text = names[message.right.text] or message.right.text


def _once(names: Iterable[str]) -> list[str]:
    """Names that differ only in case are the same, and the first spelling stands for them."""
    first: dict[str, str] = {}
    for name in names:
        first.setdefault(name.casefold(), name)
    return list(first.values())


def _some(texts: Sequence[str]) -> str:
    return ", ".join(texts[:_SHOWN]) + (f" and {len(texts) - _SHOWN} more" if len(texts) > _SHOWN else "")


def assumptions(coverage: Coverage, suggestions: Sequence[str]) -> Iterator[str]:
    for term, literal in coverage.equated:
        if term.item in literal.guesses and term.item not in literal.values:
            yield f"took {quote(literal.text)} to mean {quote(str(literal.guesses[term.item]))}"
    for literal, seeds in coverage.named():
        names = list(dict.fromkeys(quote(seed.name) for seed in seeds))
        if seeds[0].match not in ("name", "given"):
            yield f"took {quote(literal.text)} to mean {_some(names)}"
        if len(seeds) > 1:
            yield f"{quote(literal.text)} names {len(seeds)} nodes, and the answer is for all of them"
        ids, best = {seed.node_id for seed in seeds}, seeds[0].score
        rivals = [kind for kind, (score, own) in literal.nodes.items() if score >= best and own[0].node_id not in ids]
        picked = next(kind for kind, (_, own) in literal.nodes.items() if own is seeds)
        if rivals and not _is_said(coverage, picked):
            others = _some([quote(kind.name) for kind in rivals])
            yield f"{quote(literal.text)} names several nodes: took the {quote(picked.name)}, not the {others}"
    for term, literal in coverage.unknown():
        seeds = list(coverage.linked.mentions.seeds)
        nearest = list(dict.fromkeys(map(quote, suggestions or [seed.name for seed in seeds if seed.match != "name"])))
        what = term.item.name or "node"
        missing = f"no {what} is {'named ' * isinstance(term.item, Kind)}{quote(literal.text)}"
        yield missing + (f"; the nearest names are {', '.join(nearest[:_SHOWN])}" if nearest else "")


def _is_said(coverage: Coverage, kind: Kind) -> bool:
    linked = coverage.linked
    return any(linked.strengths[word, linked.glossary.numbers[kind]] >= NAMES for word in coverage.content)


def omissions(coverage: Coverage, lack: Vector, doubtful: bool) -> Iterator[str]:
    """Names and numbers that are left out, and for a `doubtful` reading other words too."""
    linked = coverage.linked
    if operations := [*map(quote, unsayable(coverage))]:
        yield f"no reading can compute {_some(operations)}"
        return
    words = {word for each in coverage.unused if each.marked for word in each.words} - coverage.taken
    if doubtful:
        words |= {word for word in coverage.rare if coverage.explained[word] < FAINT}
        words |= {int(lack.argmax())} - coverage.taken if lack.max() > 0 else set()
    runs = [(first, next(last for last in range(first, len(lack)) if last + 1 not in words)) for first in sorted(words)]
    texts = [linked.question[linked.tokens[a].start : linked.tokens[b].end] for a, b in runs if a - 1 not in words]
    if texts:
        yield f"the reading has no place for {_some([quote(text) for text in texts])}"
