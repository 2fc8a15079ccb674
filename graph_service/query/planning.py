"""The order in which to bind a match's variables: the most selective first, then outward along its links."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from math import prod
from typing import TypeAlias

from graph_service.query.tree import (
    Compare,
    Condition,
    Element,
    Exists,
    Expression,
    Link,
    Match,
    OneOf,
    Source,
    Variable,
    Within,
    conjuncts,
    free_variables,
    walk,
)
from jev_graph import Step

# The share of nodes that a test is taken to keep. Only their order matters.
_KEPT_BY_EQUALITY, _KEPT_BY_OTHER = 0.01, 0.3


@dataclass(frozen=True)
class Start:
    """Binds a variable to each node that passes `tests`. In `join`, its own side comes first."""

    variable: Variable
    tests: tuple[Condition, ...]
    join: tuple[Expression, Expression] | None = None


@dataclass(frozen=True)
class Follow:
    """Binds a link's edge, from the bound node `near`. `brings` is the variable `far`, unless that is bound too."""

    link: Link
    near: str
    far: str
    steps: tuple[Step, ...]
    brings: Variable | None


@dataclass(frozen=True)
class Scan:
    """Binds a source's variable to each of its rows. `join` is as a start's."""

    source: Source
    join: tuple[Expression, Expression] | None = None


@dataclass(frozen=True)
class Test:
    condition: Condition


Move: TypeAlias = Start | Follow | Scan | Test


def plan(match: Match, outer: Collection[str]) -> list[Move]:
    """`outer` names the variables that are bound already."""
    bound, moves = set(outer), list[Move]()
    # A test with a sub-query costs most, so it sees only what the others keep.
    tests = sorted(((test, free_variables(test)) for test in conjuncts(match.where)), key=lambda t: _is_costly(t[0]))
    variables = {node.name: node for node in match.nodes}
    optional = [link for link in match.links if link.optional]
    links = [link for link in match.links if not link.optional]
    required = [node for node in match.nodes if all(node.name != link.end for link in optional)]
    sizes = {node.name: node.size * prod(_kept(t) for t, used in tests if used == {node.name}) for node in required}

    sources = [source for source in match.sources if not source.optional]

    def take(ready: Collection[str]) -> tuple[Condition, ...]:
        taken = tuple(test for test, used in tests if used <= set(ready))
        tests[:] = [(test, used) for test, used in tests if not used <= set(ready)]
        return taken

    def new_nodes(link: Link) -> float:
        return sum(sizes[name] for name in (link.start, link.end) if name not in bound)

    while True:
        moves += map(Test, take(bound))
        if within_reach := [link for link in links if link.start in bound or link.end in bound]:
            links.remove(link := min(within_reach, key=new_nodes))
        elif scan := _next_scan(sources, required, bound, [test for test, _ in tests]):
            moves.append(scan)
            bound.add(scan.source.name)
            continue
        elif waiting := [node for node in required if node.name not in bound]:
            joins = {node.name: _join(node.name, bound, [test for test, _ in tests]) for node in waiting}
            first = min(waiting, key=lambda node: (not node.ids, not joins[node.name], sizes[node.name]))
            if not (first.ids or joins[first.name]) and sizes[first.name] == first.size:
                first = _in_stored_order(first, links, variables)
            moves.append(Start(first, take([first.name]), joins[first.name]))
            bound.add(first.name)
            continue
        elif optional:
            link = optional.pop(0)
        elif source := next((each for each in match.sources if each.name not in bound), None):
            moves.append(Scan(source, _join(source.name, bound, list(conjuncts(source.where)))))
            bound.add(source.name)
            continue
        else:
            return moves
        near, far = (link.start, link.end) if link.start in bound else (link.end, link.start)
        steps = link.steps if near == link.start else tuple(step.reverse() for step in link.steps)
        moves.append(Follow(link, near, far, steps, None if far in bound else variables[far]))
        bound.update((far, link.edge))


def pairings(match: Match) -> float:
    """About how many combinations there are of the parts of a match that nothing joins, or 0 if it is all one."""
    if len(match.nodes) < 2:
        return 0
    starts = [move for move in plan(match, free_variables(match)) if isinstance(move, Start) and not move.join]
    return prod(start.variable.size * prod(map(_kept, start.tests)) for start in starts) if len(starts) > 1 else 0


def _next_scan(sources: list[Source], nodes: list[Variable], bound: set[str], tests: list[Condition]) -> Scan | None:
    """A source comes as soon as it joins what is bound, or has the nodes of a variable. Otherwise it comes last."""
    waiting = [node.name for node in nodes if node.name not in bound]
    scans = [Scan(source, _join(source.name, bound, tests)) for source in sources if source.name not in bound]

    def has_nodes(scan: Scan) -> bool:
        joins = (_join(name, {scan.source.name}, tests) for name in waiting)
        return any(join and isinstance(join[0], Element) for join in joins)

    ready = [scan for scan in scans if scan.join] or [*filter(has_nodes, scans)] or ([] if waiting else scans)
    return next(iter(ready), None)


def _in_stored_order(node: Variable, links: list[Link], variables: Mapping[str, Variable]) -> Variable:
    """With nothing to narrow a node, all its edges are read. That is quicker from where they start, and as short."""
    for link in links:
        src, dst = (
            (link.start, link.end) if {step.direction for step in link.steps} == {"out"} else (link.end, link.start)
        )
        if dst == node.name and len(link.steps) == 1 and not link.repeat and variables[src].size <= link.size:
            return variables[src]
    return node


def _kept(test: Condition) -> float:
    is_equality = isinstance(test, OneOf) or (isinstance(test, Compare) and test.operator == "=")
    return _KEPT_BY_EQUALITY if is_equality else _KEPT_BY_OTHER


def _is_costly(test: Condition) -> bool:
    return any(isinstance(part, Exists | Within) for part in walk(test))


def _join(name: str, bound: set[str], tests: list[Condition]) -> tuple[Expression, Expression] | None:
    for test in tests:
        if isinstance(test, Compare) and test.operator == "=":
            for own, other in ((test.left, test.right), (test.right, test.left)):
                if free_variables(own) == {name} and set() < free_variables(other) <= bound:
                    return own, other
    return None
