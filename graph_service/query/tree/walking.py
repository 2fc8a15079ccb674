"""Looks through a tree, and makes one of another."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, TypeVar

from graph_service.query.tree.parts import (
    TRUE,
    Aggregate,
    AllOf,
    Combination,
    Condition,
    Element,
    End,
    Labelled,
    Link,
    Match,
    Name,
    Order,
    Part,
    Paths,
    Property,
    Query,
    Relation,
    Repeat,
    Select,
    Window,
)

P = TypeVar("P", bound=Part)

_INNER = Match | Query
_OF_A_VARIABLE = Element | Name | Relation | End | Property | Labelled


def all_of(conditions: Iterable[Condition]) -> Condition:
    flat = tuple(part for condition in conditions for part in conjuncts(condition))
    return flat[0] if len(flat) == 1 else AllOf(flat)


def conjuncts(condition: Condition) -> tuple[Condition, ...]:
    return condition.conditions if isinstance(condition, AllOf) else (condition,)


def joined(outer: Match, inner: Match) -> Match:
    """The matches of `inner` within each of `outer`. What `inner` steps from can then no longer be missing."""
    needed = {end for link in inner.links if not link.optional for end in (link.start, link.end)}
    links, tests = [], [outer.where, inner.where]
    for link in reversed(outer.links):
        if link.optional and link.end in needed:
            needed.add(link.start)
            tests.append(link.where)
            link = replace(link, optional=False, where=TRUE)
        links.append(link)
    nodes, sources = outer.nodes + inner.nodes, outer.sources + inner.sources
    return Match(nodes, (*reversed(links), *inner.links), all_of(tests), sources)


def narrowed(match: Match, *tests: Condition) -> Match:
    return replace(match, where=all_of([match.where, *tests]))


def walk(part: Part) -> tuple[Part, ...]:
    """The part and all under it, parents first."""
    return part, *part.descendants


def _outside_queries(part: Part) -> Iterator[Part]:
    yield part
    for child in part.children:
        if not isinstance(child, _INNER):
            yield from _outside_queries(child)


def rewritten(part: P, change: Callable[[Part], Part]) -> P:
    """With `change` applied to every part, children first."""
    fields: dict[str, Any] = {}
    for name, value in part.fields().items():
        if isinstance(value, Part):
            fields[name] = rewritten(value, change)
        elif isinstance(value, tuple) and value and isinstance(value[0], Part):
            fields[name] = tuple(rewritten(item, change) for item in value)
    return change(replace(part, **fields) if fields else part)  # type: ignore[return-value]


def declared(match: Match) -> set[str]:
    return {
        *(node.name for node in match.nodes),
        *(each.name for each in match.sources),
        *(link.edge for link in match.links),
    }


def free_variables(part: Part) -> frozenset[str]:
    """Those that it uses and does not declare."""
    used: set[str] = set()
    own: set[str] = set()
    for inner in walk(part):
        if isinstance(inner, _OF_A_VARIABLE):
            used.add(inner.variable)
        elif isinstance(inner, Link):
            used.update((inner.start, inner.end))
        elif isinstance(inner, Match):
            own |= declared(inner)
        elif isinstance(inner, (Repeat, Paths)):
            own.add(inner.via)
    return frozenset(used - own)


def _own(kind: type[P], parts: Iterable[Part]) -> list[P]:
    """Once each, and without those of sub-queries."""
    found = (inner for part in parts for inner in _outside_queries(part) if isinstance(inner, kind))
    return list(dict.fromkeys(found))


def aggregates(parts: Iterable[Part]) -> list[Aggregate]:
    return _own(Aggregate, parts)


def windows(parts: Iterable[Part]) -> list[Window]:
    return _own(Window, parts)


def aggregates_of(select: Select) -> list[Aggregate]:
    return aggregates([*select.columns, select.having, select.qualify])


def order_of(query: Query) -> tuple[Order, ...]:
    if isinstance(query, Paths) and not query.length:
        return (Order(3),)
    return query.order if isinstance(query, Select) else ()


def has_one_row(query: Query) -> bool:
    """Whether it is sure to have at most one."""
    if isinstance(query, Select):
        return query.keys == () or (query.limit == 1 and query.cuts_ties)
    return not isinstance(query, Combination) and query.length
