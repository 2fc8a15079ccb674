"""Checks a match: its variables, its steps and its sources."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from graph_service.query import tree
from graph_service.query.checking.names import Declared, find_node, known_labels, known_types
from graph_service.query.checking.operands import Operand, invalid
from graph_service.query.profile import Profile
from graph_service.query.tree import Condition, Element, Link, Match, Variable, all_of
from jev_graph import Step
from jev_graph.v1 import query_pb2 as pb
from service_runtime.language.spelling import quote
from service_runtime.serving.limits import check_limit

Sight = Mapping[str, Declared]

_MOST_STEPS, _MOST_LEAST = 32, 32


class Always(NamedTuple):
    """What the nodes with a label, or the edges of a type, must satisfy as `variable` to be part of a path."""

    owner: str
    is_edge: bool
    variable: str
    test: pb.Condition


@dataclass
class MatchChecker:
    """`names` gives the tree's variables. `condition` checks one that may be unset, and `rows` a source's query."""

    profile: Profile
    names: Iterator[str]
    condition: Callable[[pb.Condition | None, Sight], Condition]
    rows: Callable[[pb.Query], tuple[tree.Query, tuple[Operand, ...]]]
    warnings: dict[str, None]
    always: Sequence[Always]

    def check(self, message: pb.Match, where: pb.Condition | None, outer: Sight) -> tuple[Match, Sight]:
        """The match, and the variables in sight inside it."""
        check_limit("steps of a match", len(message.steps), _MOST_STEPS)
        sight = dict(outer)
        nodes = [self._variable(node, message, sight) for node in message.nodes]
        links = [self._link(step, sight) for step in message.steps]
        sources = [self._source(source, sight) for source in message.sources]
        tests = [self.condition(where, sight)]
        # Optional steps run after the others, in their order.
        order = sorted(range(len(links)), key=lambda number: links[number].optional)
        unbound = _optional_variables(message, outer) | {each.name for each in message.sources if each.optional}
        checked: list[Link] = []
        for step, link in ((message.steps[number], links[number]) for number in order):
            if step.start in unbound or (step.end in unbound and not step.optional):
                late = quote(step.start if step.start in unbound else step.end)
                raise invalid(f"{late} may be missing, so only a later optional step can start from it")
            unbound -= {step.end, step.edge}
            known = {name: declared for name, declared in sight.items() if name not in unbound}
            own = [self.condition(step.where if step.HasField("where") else None, known)]
            if message.distinct_edges:
                own += _apart(link, checked)
            checked.append(replace(link, where=all_of(own)) if link.optional else link)
            tests += [] if link.optional else own
        for number, source in enumerate(message.sources):
            unbound -= {source.name}
            known = {name: each for name, each in sight.items() if not (source.optional and name in unbound)}
            test = self.condition(source.where if source.HasField("where") else None, known)
            sources[number] = replace(sources[number], where=test if source.optional else tree.TRUE)
            tests += [] if source.optional else [test]
        return _anchored(Match(tuple(nodes), tuple(checked), all_of(tests), tuple(sources))), sight

    def _source(self, message: pb.Source, sight: dict[str, Declared]) -> tree.Source:
        query, columns = self.rows(message.query)
        name = next(self.names)
        cells = tuple(
            replace(column, expression=tree.Property(name, str(number), bool(column.profile and column.profile.nested)))
            for number, column in enumerate(columns)
        )
        self._declare(message.name, Declared(name, False, (), True, message.optional, cells=cells), sight)
        return tree.Source(name, query, message.optional)

    def _declare(self, name: str, declared: Declared, sight: dict[str, Declared]) -> None:
        if not name or name in sight:
            raise invalid(f"the variable {quote(name)} is declared twice" if name else "a variable needs a name")
        sight[name] = declared

    def _variable(self, node: pb.Variable, match: pb.Match, sight: dict[str, Declared]) -> Variable:
        labels = known_labels(node.labels, self.profile)
        owners = labels or self._likely_labels(node.name, match)
        optional = any(step.optional and step.end == node.name for step in match.steps)
        self._declare(node.name, declared := Declared(next(self.names), False, owners, bool(labels), optional), sight)
        ids = tuple(dict.fromkeys(node.ids))
        size = len(ids) or sum(self.profile.labels[label].count for label in labels or self.profile.labels)
        return Variable(declared.variable, labels, ids, size)

    def _likely_labels(self, name: str, match: pb.Match) -> tuple[str, ...]:
        likely = set(self.profile.labels)
        for step in match.steps:
            if name in (step.start, step.end) and not step.HasField("repeat") and not step.optional:
                likely &= {ends[name != step.start] for ends in self._ends(step)}
        return tuple(sorted(likely or self.profile.labels))

    def _ends(self, step: pb.MatchStep) -> set[tuple[str, str]]:
        """The pairs of labels that the step was seen to lead from and to."""
        relations = (self.profile.relations[name] for name in known_types(step.types, self.profile))
        joins = {
            join
            for relation in (relations if step.types else self.profile.relations.values())
            for join in relation.joins
        }
        turned = {(dst, src) for src, dst in joins}
        return joins | turned if step.either_way else turned if step.backward else joins

    def _link(self, step: pb.MatchStep, sight: dict[str, Declared]) -> Link:
        start, end = find_node(step.start, sight), find_node(step.end, sight)
        if step.backward and step.either_way:
            raise invalid("a step is backward or either way, not both")
        types = known_types(step.types, self.profile) or tuple(self.profile.relations)
        forward = [Step(name, "in" if step.backward else "out") for name in types]
        steps = (*forward, *(each.reverse() for each in forward if step.either_way))
        ends = tuple(dict.fromkeys((*start.owners, *end.owners))) if start.stated and end.stated else ()
        edge, repeat = Declared(next(self.names), True, types, bool(step.types), step.optional, ends), None
        if step.HasField("repeat"):
            repeat = self._repeat(step, types)
        elif step.edge:
            self._declare(step.edge, edge, sight)
        if not repeat and step.types:
            self._warn_if_turned(step, start, end)
        size = sum(self.profile.relations[name].count for name in types)
        return Link(start.variable, end.variable, edge.variable, steps, step.optional, repeat=repeat, size=size)

    def _repeat(self, step: pb.MatchStep, types: Collection[str]) -> tree.Repeat:
        least = step.repeat.least if step.repeat.HasField("least") else 1
        most = step.repeat.most if step.repeat.HasField("most") else None
        check_limit("repeat.least", least, _MOST_LEAST)
        if step.edge:
            raise invalid("a repeated step has no one edge to name")
        if most is not None and most < least:
            raise invalid(f"a step cannot repeat at least {least} and at most {most} times")
        via = next(self.names)
        return tree.Repeat(least, most, via, *self.on_the_way(via, types))

    def on_the_way(self, via: str, types: Collection[str]) -> tuple[Condition, Condition]:
        """The tests of the nodes and of the edges, each as `via`, in a path along those types."""
        of_nodes, of_edges = list[Condition](), list[Condition]()
        for owner, is_edge, variable, message in self.always:
            if is_edge and owner not in types:
                continue
            test = self.condition(message, {variable: Declared(via, is_edge, (owner,), True)})
            has_type = tree.Compare("=", tree.Relation(via), tree.Constant(owner, "text"))
            is_owned = has_type if is_edge else tree.Labelled(via, (owner,))
            (of_edges if is_edge else of_nodes).append(tree.AnyOf((tree.Not(is_owned), test)))
        return all_of(of_nodes), all_of(of_edges)

    def _warn_if_turned(self, step: pb.MatchStep, start: Declared, end: Declared) -> None:
        ends = self._ends(step)

        def joins(one: Declared, other: Declared) -> bool:
            return any((not one.stated or a in one.owners) and (not other.stated or b in other.owners) for a, b in ends)

        if not joins(start, end) and joins(end, start):
            way = f"from {quote(step.start)} to {quote(step.end)}"
            self.warnings[f"the step {way} is the wrong way round for {quote(step.types[0])}: turn it"] = None


def _optional_variables(match: pb.Match, outer: Sight) -> set[str]:
    ends = [step.end for step in match.steps if step.optional]
    for name in ends:
        if name in outer or ends.count(name) > 1:
            raise invalid(f"an optional step must lead to a variable of its own, which {quote(name)} is not")
    return {*ends, *(step.edge for step in match.steps if step.optional and step.edge)}


def _apart(link: Link, earlier: list[Link]) -> Iterator[Condition]:
    if link.repeat:
        raise invalid("distinct_edges does not go with a repeated step")
    for other in earlier:
        if {step.type for step in link.steps} & {step.type for step in other.steps}:
            differs = tree.Not(tree.Compare("=", Element(link.edge), Element(other.edge)))
            yield tree.AnyOf((tree.Missing(Element(other.edge)), differs)) if other.optional else differs


def _anchored(match: Match) -> Match:
    """A variable that must equal some ids has those ids, so that the match starts there."""
    optional = {link.end for link in match.links if link.optional}
    nodes = {node.name: node for node in match.nodes}
    for test in tree.conjuncts(match.where):
        if isinstance(test, tree.OneOf) and isinstance(test.operand, Element):
            node = nodes.get(test.operand.variable)
            if node and not node.ids and node.name not in optional:
                nodes[node.name] = replace(node, ids=tuple(map(str, test.values)), size=len(test.values))
    return replace(match, nodes=tuple(nodes.values()))
