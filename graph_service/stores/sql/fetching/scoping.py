"""A filter's tests as a person would write them. A row has one label, and a foreign key leads to one row."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from graph_service.query import tree
from graph_service.query.tree import TRUE, Condition, Link, Match, Part, Query

_FALSE = tree.Not(TRUE)
# SQLite joins at most 64 tables, and each link may take two.
_MOST_LINKS = 24


def simplified(query: Query, labels: Mapping[str, set[str]], one_out: Collection[str]) -> Query:
    """`labels` are those that each variable can have. No row has two edges of a type in `one_out` leaving it."""
    optional = {part.end for part in tree.walk(query) if isinstance(part, Link) and part.optional}

    def simple(part: Part) -> Part:
        match part:
            case tree.Labelled(variable, wanted) if variable in labels:
                if labels[variable].isdisjoint(wanted):
                    return _FALSE
                return TRUE if labels[variable] <= set(wanted) and variable not in optional else part
            case tree.Not(inner) if inner == _FALSE:
                return TRUE
            case tree.AnyOf(tests):
                left = tuple(test for test in tests if test != _FALSE) or (_FALSE,)
                return TRUE if TRUE in left else left[0] if len(left) == 1 else tree.AnyOf(left)
            case tree.AllOf(tests):
                return _FALSE if _FALSE in tests else tree.all_of(tests)
            case Match():
                return _with_joins(part, one_out)
        return part

    return tree.rewritten(query, simple)


def _with_joins(match: Match, one_out: Collection[str]) -> Match:
    """A join lets the database start from the scope's one row, where a sub-query would be run for every row."""
    own = {node.name for node in match.nodes} - {link.end for link in match.links if link.optional}
    tests: list[Condition] = []
    for test in tree.conjuncts(match.where):
        path = test.match if isinstance(test, tree.Exists) and test.hidden else Match()
        steps = [step for link in path.links for step in link.steps]
        is_to_one = steps and all(step.direction == "out" and step.type in one_out for step in steps)
        if is_to_one and path.where == TRUE and path.links[0].start in own and len(match.links) < _MOST_LINKS:
            match = _along(match, path, tests)
        else:
            tests.append(test)
    return replace(match, where=tree.all_of(dict.fromkeys(tests)))


def _along(match: Match, path: Match, tests: list[Condition]) -> Match:
    """With the path's links, but for those that it has already. The test of where the path ends joins `tests`."""
    here = path.links[0].start
    for link, node in zip(path.links, path.nodes, strict=True):
        if known := _reached(match, here, link):
            here = known
            tests += [tree.OneOf(tree.Element(known), node.ids)] if node.ids else []
        else:
            match = replace(match, nodes=(*match.nodes, node), links=(*match.links, replace(link, start=here)))
            here = node.name
    return match


def _reached(match: Match, here: str, wanted: Link) -> str:
    for link in (link for link in match.links if not link.optional):
        if link.start == here and link.steps == wanted.steps:
            return link.end
        if link.end == here and link.steps == tuple(step.reverse() for step in wanted.steps):
            return link.start
    return ""
