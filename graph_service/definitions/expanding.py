"""Writes the definitions out in a query. What is left names only stored things, so it is checked like any query."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count

from google.protobuf.message import Message

from graph_service.definitions.formulas import (
    Formula,
    Glossary,
    Hop,
    M,
    Owner,
    children,
    copied,
    negated,
    only_if,
    parts,
    present,
    renamed,
    require,
    variables_in,
)
from graph_service.definitions.widening import Joins, is_unjoined, widen
from graph_service.query.checking.matches import Always
from graph_service.query.checking.operands import invalid
from graph_service.query.checking.sizes import check_size
from graph_service.query.profile import Profile
from jev_graph import InvalidArgumentError
from jev_graph.v1 import query_pb2 as pb
from service_runtime.language.spelling import quote, unknown
from service_runtime.serving.limits import check_limit

_MOST_BYTES = 1 << 18
_NEVER = pb.Condition(equal=pb.Comparison(left=pb.Expression(number=0), right=pb.Expression(number=1)))
_OF_KIND = {
    "number": pb.Expression(number=0),
    "text": pb.Expression(text=""),
    "boolean": pb.Expression(boolean=False),
    "date": pb.Expression(now=pb.Now()),
}


@dataclass(frozen=True)
class _Declared:
    """A variable of `match`. `names` are its stated labels or types. An edge has its `step`, and a node `joins`."""

    names: tuple[str, ...]
    match: pb.Match
    optional: bool
    step: pb.MatchStep | None = None
    joins: Joins = field(default_factory=dict)

    def may_be(self, owner: Owner) -> bool:
        return owner.is_edge == (self.step is not None) and owner.name in (self.names or (owner.name,))

    def test_of(self, variable: str, owner: Owner) -> pb.Condition | None:
        """That it is of the owner, unless it is sure to be."""
        if self.names == (owner.name,):
            return None
        if owner.is_edge:
            sides = pb.Comparison(left=pb.Expression(relation=variable), right=pb.Expression(text=owner.name))
            return pb.Condition(equal=sides)
        return pb.Condition(labelled=pb.Labelled(variable=variable, labels=[owner.name]))


_Sight = Mapping[str, _Declared | None]


def _declared_in(match: pb.Match, joins: Joins) -> dict[str, _Declared | None]:
    optional = {step.end for step in match.steps if step.optional}
    nodes = {
        node.name: _Declared(tuple(node.labels), match, node.name in optional, None, joins) for node in match.nodes
    }
    edges = {step.edge: _Declared(tuple(step.types), match, step.optional, step) for step in match.steps if step.edge}
    return {**nodes, **edges, **dict.fromkeys(source.name for source in match.sources)}


class Expansion:
    """Of one query, for a caller who may see what `profile` has."""

    def __init__(self, glossary: Glossary, profile: Profile) -> None:
        self._glossary, self._profile = glossary, profile
        self._numbers, self._bytes = count(1), 0
        self._ends: dict[tuple[int, str, Hop], tuple[str, _Declared]] = {}

    def of(self, message: pb.Query) -> pb.Query:
        self._visit(query := copied(message), {})
        if self._glossary.always:
            # The innermost come first, since adding to a condition copies what is inside it.
            for part in reversed(list(parts(query))):
                if isinstance(part, pb.Query | pb.SubMatch):
                    self._narrow(part)
        if self._bytes:
            check_size(query)
        return query

    def on_paths(self, query: pb.Query) -> list[Always]:
        """The filters that always apply, if the query passes nodes and edges that it has no variable for."""
        known = [formula for formula in self._glossary.always if formula.owner.holders(self._profile)]
        if not (known and any(isinstance(part, pb.Repeat | pb.ShortestPaths) for part in parts(query))):
            return []
        via = self._new_name("via")
        return [Always(*formula.owner, via, self._test(formula, via)) for formula in known]

    def _visit(self, message: Message, sight: _Sight) -> None:
        if isinstance(message, pb.Query | pb.SubMatch):
            joins = widen(message, self._glossary.metrics) if isinstance(message, pb.Query) else {}
            sight = {**sight, **_declared_in(message.match, joins)}
        if isinstance(message, pb.Query):
            self._keep_headings(message, sight)
        elif isinstance(message, pb.Condition) and (test := self._filter(message, sight)):
            return message.CopyFrom(test)
        elif isinstance(message, pb.Expression) and message.HasField("property"):
            return message.CopyFrom(value) if (value := self._field(message.property, sight)) else None
        for child in children(message):
            self._visit(child, sight)
        if isinstance(message, pb.Expression) and message.HasField("metric"):
            message.CopyFrom(self._metric(message.metric, sight))
        return None

    def _keep_headings(self, query: pb.Query, sight: _Sight) -> None:
        for column in query.columns:
            named = column.value.property
            if column.value.HasField("metric"):
                column.name = column.name or column.value.metric.name
            elif self._formulas(named, sight):
                column.name = column.name or f"{named.of}.{named.key}"
                # Two copies of a sub-query would not be known for one value, which groups need.
                for order in (each for each in query.order_by if each.value == column.value):
                    if sum(each.name == column.name for each in query.columns) == 1:
                        order.value.column = column.name

    def _formulas(self, named: pb.Property, sight: _Sight) -> list[Formula]:
        if not (declared := sight.get(named.of)):
            return []
        is_edge = declared.step is not None
        names = declared.names or (self._profile.relations if is_edge else self._profile.labels)
        found = (self._glossary.fields.get((Owner(name, is_edge), named.key)) for name in names)
        return [formula for formula in found if formula and formula.is_open_to(self._profile)]

    def _field(self, named: pb.Property, sight: _Sight) -> pb.Expression | None:
        if not (formulas := self._formulas(named, sight)) or not (declared := sight[named.of]):
            return None
        value = pb.Expression()
        for formula in formulas:
            own = self._written(formula, formula.value, {formula.variable: named.of})
            if test := declared.test_of(named.of, formula.owner):
                value.cases.cases.add(when=test, then=own)
            else:
                value = own
        if len(declared.names) != 1 and self._is_also_stored(named.key, declared, formulas):
            value.cases.otherwise.property.CopyFrom(named)
        # Where there is no node there is no value, even if the formula gives one for missing properties.
        return only_if(present(named.of), value) if declared.optional else value

    def _is_also_stored(self, key: str, declared: _Declared, formulas: list[Formula]) -> bool:
        everyone = self._profile.labels if declared.step is None else self._profile.relations
        others = set(declared.names or everyone) - {formula.owner.name for formula in formulas}
        return any(key in everyone[name].properties for name in others if name in everyone)

    def _filter(self, test: pb.Condition, sight: _Sight) -> pb.Condition | None:
        """The filter's own test, which a store can use an index for, where a named filter is asked to hold."""
        named, wanted = test.equal.left.property, test.equal.right
        if not (wanted.HasField("boolean") and (formulas := self._formulas(named, sight))):
            return None
        declared, formula = sight[named.of], formulas[0]
        if not (declared and formula.test) or declared.optional or len(declared.names) != 1:
            return None
        own = self._written(formula, formula.test, {formula.variable: named.of})
        return own if wanted.boolean else negated(own)

    def _metric(self, asked: pb.Metric, sight: _Sight) -> pb.Expression:
        metric = self._glossary.metrics.get(asked.name)
        if not (metric and metric.formula.is_open_to(self._profile)):
            known = (name for name, each in self._glossary.metrics.items() if each.formula.is_open_to(self._profile))
            raise InvalidArgumentError("UNKNOWN_METRIC", unknown("metric", asked.name, known))
        formula, declared = metric.formula, sight.get(asked.of)
        if not (declared and declared.may_be(formula.owner)):
            kind = "an edge of" if formula.owner.is_edge else "a node with the label"
            raise invalid(f"the metric {quote(asked.name)} needs `of` to be {kind} {quote(formula.owner.name)}")
        variables = {name: self._end(asked.of, declared, path) for name, path in formula.paths.items()}
        value = self._written(formula, formula.value, variables | {formula.variable: asked.of})
        tests = declared.test_of(asked.of, formula.owner), asked.where if asked.HasField("where") else None
        for aggregate in [each for each in parts(value, within_queries=False) if isinstance(each, pb.Aggregate)]:
            for test in filter(None, tests):
                require(aggregate, test)
        for path in () if variables_in(asked) else formula.coarser:
            if is_unjoined(asked.of, path, declared.joins):
                self._take_all(value, path, {variables[name]: way for name, way in formula.paths.items()})
        return value

    def _take_all(self, value: pb.Expression, path: tuple[Hop, ...], paths: Mapping[str, tuple[Hop, ...]]) -> None:
        """Makes a sub-query of each aggregate of the rows that `path` leads to. `paths` are by variable."""

        def alone(aggregate: pb.Expression) -> pb.Query:
            query, label = pb.Query(), path[-1].end.name
            start = query.match.nodes.add(name=self._new_name(label), labels=[label]).name
            declared, read = _Declared((label,), query.match, False), sorted(variables_in(aggregate) & paths.keys())
            own = {name: self._end(start, declared, paths[name][len(path) :]) for name in read}
            query.columns.add(value=renamed(aggregate, lambda name: own.get(name, name)))
            return query

        for part in [each for each in parts(value, within_queries=False) if isinstance(each, pb.Expression)]:
            if any(isinstance(each, pb.Aggregate) and paths.get(each.once_per) == path for each in children(part)):
                part.query.CopyFrom(alone(part))

    def _end(self, variable: str, declared: _Declared, path: tuple[Hop, ...]) -> str:
        """A step that is added is optional and leads to one node, so the match has the rows that it had."""
        match = declared.match
        for hop in path:
            if step := declared.step if hop.start.is_edge else None:
                if step.either_way:
                    raise invalid("a metric that reads the ends of an edge needs a step that has a direction")
                variable = step.start if (hop.way == "src") != step.backward else step.end
                continue
            if joined := declared.joins.get((variable, hop)):
                variable = joined
                continue
            if match.distinct_edges:
                raise invalid("a metric that reads several labels does not go with `distinct_edges`")
            if (key := (id(match), variable, hop)) not in self._ends:
                end = match.nodes.add(name=self._new_name(hop.end.name), labels=[hop.end.name]).name
                match.steps.add(start=variable, end=end, types=[hop.type], backward=hop.way == "in", optional=True)
                self._ends[key] = end, declared  # which keeps the match's id in use
            variable = self._ends[key][0]
        return variable

    def _new_name(self, stem: str) -> str:
        return f"{stem} #{next(self._numbers)}"

    def _written(self, formula: Formula, part: M, variables: Mapping[str, str]) -> M:
        self._bytes += part.ByteSize()
        check_limit("bytes of definitions in a query", self._bytes, _MOST_BYTES)
        part, suffix = copied(part), self._new_name("")
        for value in [each for each in parts(part) if isinstance(each, pb.Expression) and each.HasField("property")]:
            if kind := formula.kinds.get((value.property.of, value.property.key)):
                holders = formula.owners[value.property.of].holders(self._profile)
                # None of this caller's nodes has the property, so a query may not name it.
                if holders and holders.count and not holders.sampled and value.property.key not in holders.properties:
                    value.CopyFrom(only_if(_NEVER, _OF_KIND[kind]))
        return renamed(part, lambda name: variables.get(name, name + suffix))

    def _narrow(self, holder: pb.Query | pb.SubMatch) -> None:
        match = holder.match
        optional = {step.end: step for step in match.steps if step.optional}
        for node in match.nodes:
            for test in self._always(node.name, _Declared(tuple(node.labels), match, False)):
                require(optional.get(node.name, holder), test)
        for step in (step for step in match.steps if not step.HasField("repeat")):
            edge = step.edge or self._new_name("edge")
            for test in self._always(edge, _Declared(tuple(step.types), match, False, step)):
                step.edge = edge
                require(step, test)

    def _always(self, variable: str, declared: _Declared) -> Iterator[pb.Condition]:
        for formula in self._glossary.always:
            owner = formula.owner
            if not (owner.holders(self._profile) and (declared.may_be(owner) or self._may_share(declared, formula))):
                continue
            test, is_owned = self._test(formula, variable), declared.test_of(variable, owner)
            yield pb.Condition(any_of=pb.Conditions(conditions=[negated(is_owned), test])) if is_owned else test

    def _test(self, formula: Formula, variable: str) -> pb.Condition:
        if not formula.is_open_to(self._profile):
            owner = quote(formula.owner.name)
            raise invalid(f"the filter that always applies to {owner} needs what this caller cannot see")
        assert formula.test
        return self._written(formula, formula.test, {formula.variable: variable})

    def _may_share(self, declared: _Declared, formula: Formula) -> bool:
        """Whether nodes with other labels may have the formula's too, as their properties suggest."""
        if self._profile.keys.tables or declared.step is not None or formula.owner.is_edge:
            return False
        labels = self._profile.labels
        held = {key for label in declared.names if label in labels for key in labels[label].properties}
        return held.issuperset(key for variable, key in formula.kinds if variable == formula.variable)
