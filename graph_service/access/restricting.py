"""Adds a caller's filter to a query. This is the one place, so no store's pushdown has to know of filters."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import count

from graph_service.query import tree
from graph_service.query.tree import Condition, Link, Match, Part, Query, Variable, all_of
from graph_service.stores.filtering import Filter, NodeFilter, expressed
from jev_graph import Step


def restricted(query: Query, wanted: Filter) -> Query:
    if not wanted:
        return query
    names = (f"f{number}" for number in count())

    # Equal parts stay equal, as a group's key and its column must.
    @cache
    def passes(variable: str, allowed: NodeFilter) -> Condition:
        return expressed(allowed, _Tests(variable, names))

    def restrict(match: Part) -> Part:
        if isinstance(match, tree.Paths):
            steps = tuple(step for step in match.steps if wanted.follows(step.type))
            ends = all_of([match.ends, passes(match.via, wanted.starts)])
            through = all_of([match.through, passes(match.via, wanted.nodes)])
            return replace(match, steps=steps, ends=ends, through=through)
        if not isinstance(match, Match):
            return match
        tests = {node.name: passes(node.name, wanted.starts if node.ids else wanted.nodes) for node in match.nodes}
        links = []
        for link in match.links:
            link = replace(link, steps=tuple(step for step in link.steps if wanted.follows(step.type)))
            if link.optional:
                link = replace(link, where=all_of([link.where, tests.pop(link.end)]))
            if link.repeat:
                through = all_of([link.repeat.through, passes(link.repeat.via, wanted.nodes)])
                link = replace(link, repeat=replace(link.repeat, through=through))
            links.append(link)
        return tree.narrowed(replace(match, links=tuple(links)), *tests.values())

    return tree.rewritten(query, restrict)


@dataclass(frozen=True)
class _Tests:
    variable: str
    names: Iterator[str]

    def labelled(self, labels: Sequence[str]) -> Condition:
        return tree.Labelled(self.variable, tuple(labels))

    def linked(self, steps: Sequence[Step], node_id: str, others: str = "") -> Condition:
        if not steps:
            return tree.OneOf(tree.Element(self.variable), (node_id,))
        nodes = [Variable(next(self.names)) for _ in steps]
        nodes[-1] = replace(nodes[-1], labels=(others,)) if others else replace(nodes[-1], ids=(node_id,))
        where = tree.Not(tree.OneOf(tree.Element(nodes[-1].name), (node_id,))) if others else tree.TRUE
        starts = [self.variable, *(node.name for node in nodes)]
        links = (Link(starts[n], nodes[n].name, next(self.names), (step,)) for n, step in enumerate(steps))
        return tree.Exists(Match(tuple(nodes), tuple(links), where), hidden=True)

    def negated(self, test: Condition) -> Condition:
        return tree.Not(test)

    def any_of(self, tests: Sequence[Condition]) -> Condition:
        return tests[0] if len(tests) == 1 else tree.AnyOf(tuple(tests))

    def all_of(self, tests: Sequence[Condition]) -> Condition:
        return all_of(tests)
