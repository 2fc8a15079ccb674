"""Finds the values that a query could give away without showing them, as LIKE and substr do a letter at a time."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from graph_service.query import tree

_Text: TypeAlias = tree.Property | tree.Name
_Sources: TypeAlias = Mapping[str, tree.Query]


class Probed(NamedTuple):
    """A property of some labels or relation types. `values` lists those that can sway the query's table."""

    owners: tuple[str, ...]
    key: str
    values: tree.Select


def probed_by(query: tree.Query) -> list[Probed]:
    """A test of equality is none of them, since only a caller who knows the whole value passes it."""
    parts = tree.walk(query)
    if not any(isinstance(part, tree.Name) or (isinstance(part, tree.Typed) and part.kind == "text") for part in parts):
        return []
    sources = {part.name: part.query for part in parts if isinstance(part, tree.Source)}
    probes = (child for part in parts for child in _probed_children(part))
    texts = {text: None for probe in probes for text in _texts(probe, sources)}
    return [_probed(text, parts) for text in texts if not _is_shown(text, query)]


def _probed_children(part: tree.Part) -> Collection[tree.Part]:
    match part:
        case tree.Compare(operator="=") | tree.OneOf() | tree.Within():
            return ()
        case tree.Compare() | tree.Like() | tree.Call() | tree.Cases() | tree.Source(query=tree.Combination()):
            # The last two can rank a value among the caller's own.
            return part.children
    return [child for child in part.children if isinstance(child, tree.Lowered)]


def _texts(part: tree.Part, sources: _Sources, is_text: bool = False) -> Iterator[_Text]:
    """Those that its value is made of."""
    match part:
        case tree.Property(variable, key) if variable in sources:
            for column in _columns(sources[variable], int(key)):
                yield from _texts(column, sources, is_text)
        case tree.Property() if is_text:
            yield part
        case tree.Name():
            yield part
        case tree.Typed(held, kind):
            yield from _texts(held, sources, True) if kind == "text" else ()
        case tree.ValueOf(query):
            yield from _texts(query.columns[0], sources)
        case tree.Combination(width=width):
            yield from (text for at in range(width) for each in _columns(part, at) for text in _texts(each, sources))
        case _ if not (isinstance(part, tree.Condition) or getattr(part, "function", "") == "count"):
            yield from (text for child in part.children for text in _texts(child, sources))


def _columns(query: tree.Query, place: int) -> list[tree.Expression]:
    if isinstance(query, tree.Combination):
        return [column for each in query.queries for column in _columns(each, place)]
    return [query.columns[place]] if isinstance(query, tree.Select) else []


def _is_shown(text: _Text, query: tree.Query) -> bool:
    """Whether a value sways only the rows that hold it whole, where it is judged as any cell is."""
    if not isinstance(query, tree.Select) or query.having != tree.TRUE or query.offset or tree.has_windows(query):
        return False
    whole = (each.property if isinstance(each, tree.Typed) and each.kind == "text" else each for each in query.columns)
    return text in whole


def _probed(text: _Text, parts: Collection[tree.Part]) -> Probed:
    name, nodes = text.variable, {part.name: part for part in parts if isinstance(part, tree.Variable)}
    match = next(part for part in parts if isinstance(part, tree.Match) and name in tree.declared(part))
    links = [
        link for link in match.links if name in (link.edge, link.end) or (name == link.start and not link.optional)
    ]
    bringing = next((link for link in links if link.optional), None)
    if bringing or tree.free_variables(match):
        # It cannot be run alone, or a value can sway it by keeping a row out. So a wider one stands for it.
        own = tree.conjuncts((bringing or match).where)
        tests = tree.all_of(test for test in own if tree.free_variables(test) == {name})
        links = [replace(bringing or link, optional=False, where=tree.TRUE) for link in links[:1]]
        ends = dict.fromkeys((links[0].start, links[0].end) if links else [name])
        match = tree.Match(tuple(nodes[end] for end in ends), tuple(links), tests)
    owners = nodes[name].labels if name in nodes else tuple(dict.fromkeys(step.type for step in links[0].steps))
    key = text.key if isinstance(text, tree.Property) else "name"
    return Probed(owners, key, tree.Select(match, (text,), distinct=True))
