"""Expressions and conditions as Cypher, whose null behaves as a missing value does."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from graph_service.query import tree
from graph_service.query.functions import SPARE_DECIMALS
from graph_service.query.tree import Part
from graph_service.stores.neo4j import calls
from graph_service.stores.neo4j.encoding import id_of
from graph_service.stores.neo4j.terms import DeclinedError, Terms

Inner: TypeAlias = tree.Exists | tree.ValueOf | tree.Within

_OPERATORS = {"contains": "CONTAINS", "starts_with": "STARTS WITH", "ends_with": "ENDS WITH"}


def _scaled(number: str, scale: int) -> str:
    """Doubles add whole numbers with no error, so cents are added."""
    return f"({number}) * 1e{scale}" if scale else number


def _unscaled(total: str, scale: int) -> str:
    return f"round(toFloat({total}), {SPARE_DECIMALS}) / 1e{scale}" if scale else total


@dataclass(frozen=True)
class Expressions:
    """`inner` compiles a sub-query. `slots` are the parts that a variable holds: keys, aggregates and list items.

    The variable of one of the `sources` holds a list of cells.
    """

    terms: Terms
    edges: Collection[str]
    sources: Collection[str]
    inner: Callable[[Inner], str]
    slots: Mapping[Part, str] = field(default_factory=dict)

    def holding(self, slots: Mapping[Part, str]) -> "Expressions":
        return replace(self, slots={**self.slots, **slots})

    def of(self, part: Part) -> str:
        if part in self.slots:
            return self.slots[part]
        return self._value(part) if isinstance(part, tree.Expression) else self._truth(part)

    def key(self, part: Part) -> str:
        """For where equal values must fall together."""
        is_raw = isinstance(part, tree.Property) and part not in self.slots
        return self.terms.key(self.of(part)) if is_raw else self.of(part)

    def _id(self, variable: str) -> str:
        return id_of(variable, f"startNode({variable})" if variable in self.edges else "")

    def _itself(self, part: Part) -> str | None:
        """The variable of a node or an edge, which is cheaper to compare and to count than its id."""
        return part.variable if isinstance(part, tree.Element) and part not in self.slots else None

    def _value(self, part: tree.Expression) -> str:
        terms = self.terms
        match part:
            case tree.Constant(value):
                return terms.constant(value)
            case tree.Null():
                return "null"
            case tree.Element(variable):
                return self._id(variable)
            case tree.Relation(variable):
                return f"type({variable})"
            case tree.End(variable, side):
                return id_of(f"{'startNode' if side == 'src' else 'endNode'}({variable})")
            case tree.Property(variable, key) if variable in self.sources:
                return f"{variable}[{int(key)}]"
            case tree.Typed(tree.Property(variable) as stored) if variable in self.sources:
                return terms.typed(self.of(stored), part)
            case tree.Property(variable, key):
                return terms.stored(variable, key, self._id(variable))
            case tree.Typed(tree.Property(variable, key) as stored):
                return terms.typed(self.slots.get(stored) or terms.native(variable, key, self._id(variable)), part)
            case tree.Lowered(operand):
                return f"toLower({self.of(operand)})"
            case tree.Arithmetic("/", left, right):
                return terms.finite(f"toFloat({self.of(left)}) / toFloat({self.of(right)})")
            case tree.Arithmetic(sign, left, right):
                return terms.finite(f"{self.of(left)} {sign} {self.of(right)}")
            case tree.DatePart(name, operand):
                return calls.date_part(name, self.of(operand), terms)
            case tree.Period(unit, operand):
                return calls.period(unit, self.of(operand), terms)
            case tree.Seconds(operand):
                return calls.seconds(self.of(operand), terms)
            case tree.Shift(operand, count, length):
                return calls.shifted(self.of(operand), count, length, terms)
            case tree.Call(function, arguments):
                return calls.call(function, [*map(self.of, arguments)], terms)
            case tree.Cases(cases, otherwise):
                listed = " ".join(f"WHEN {self.of(case.when)} THEN {self.of(case.then)}" for case in cases)
                return f"CASE {listed} ELSE {self.of(otherwise) if otherwise else 'null'} END"
            case tree.ValueOf():
                return f"head({self.inner(part)})"
        raise DeclinedError

    def _truth(self, part: Part) -> str:
        match part:
            case tree.AllOf(conditions):
                return f"({' AND '.join(map(self.of, conditions)) or 'true'})"
            case tree.AnyOf(conditions):
                return f"({' OR '.join(map(self.of, conditions)) or 'false'})"
            case tree.Not(condition):
                return f"(NOT {self.of(condition)})"
            case tree.Compare("=", left, right) if self._itself(left) and self._itself(right):
                return f"({self._itself(left)} = {self._itself(right)})"
            case tree.Compare(sign, left, right):
                return f"({self.of(left)} {_OPERATORS.get(sign, sign)} {self.of(right)})"
            case tree.Like(operand, pattern):
                return calls.like(self.of(operand), pattern, self.terms)
            case tree.OneOf(operand, values):
                return f"({self.of(operand)} IN {self.terms.constant(list(values))})"
            case tree.Within(operand):
                return f"({self.of(operand)} IN {self.inner(part)})"
            case tree.Missing(operand):
                return f"({self._itself(operand) or self.of(operand)} IS NULL)"
            case tree.Labelled(variable, labels):
                return f"coalesce({self.terms.labelled(variable, labels)}, false)"
            case tree.Exists():
                return self.inner(part)
            case tree.AnyItem(stored, condition, in_text=False):
                item, items = self.terms.fresh(), self.terms.items(self.of(stored))
                return f"any({item} IN {items} WHERE {self.holding({stored: item}).of(condition)})"
        raise DeclinedError

    def operand(self, aggregate: tree.Aggregate) -> str:
        of, value = aggregate.operand, "true"
        if of:
            value = self._itself(of) or (self.key if aggregate.distinct or aggregate.once_per else self.of)(of)
        if aggregate.once_per:
            value = self.terms.applied("[{}, {}]".format, value, aggregate.once_per.variable)
        return f"CASE WHEN {self.of(aggregate.where)} THEN {value} END" if aggregate.where else value

    def aggregate(self, aggregate: tree.Aggregate, operand: str) -> tuple[list[str], str]:
        """What to gather of each group, and the aggregate's value from that."""
        one, argument = self.terms.fresh(), f"{'DISTINCT ' * aggregate.distinct}{operand}"
        if aggregate.once_per:
            return [f"collect(DISTINCT {operand}) AS {one}"], self._of_pairs(aggregate, one)
        if aggregate.function == "percentile":
            return [f"percentileCont({argument}, {self.terms.constant(aggregate.fraction)}) AS {one}"], one
        if function := {"count": "count", "least": "min", "greatest": "max"}.get(aggregate.function):
            return [f"{function}({argument}) AS {one}"], one
        # Cypher's sum of nothing is 0, and its running mean rounds at each step, which would break ties.
        many = self.terms.fresh()
        if aggregate.function == "deviation":
            return [
                f"stDev({argument}) AS {one}",
                f"count({argument}) AS {many}",
            ], f"CASE WHEN {many} > 1 THEN {one} END"
        value = _unscaled(one, aggregate.scale) if aggregate.function == "sum" else f"toFloat({one}) / {many}"
        added = f"{'DISTINCT ' * aggregate.distinct}{_scaled(operand, aggregate.scale)}"
        gathered = [f"sum({added}) AS {one}", f"count({argument}) AS {many}"]
        return gathered, self.terms.finite(f"CASE WHEN {many} > 0 THEN {value} END")

    def _of_pairs(self, aggregate: tree.Aggregate, pairs: str) -> str:
        """Each is a value, and what it was taken once for."""
        function, scale = aggregate.function, aggregate.scale
        if function == "count":
            return f"size({pairs})"
        if function not in ("sum", "mean"):
            raise DeclinedError
        so_far, pair = self.terms.fresh(), self.terms.fresh()
        start, added = "0.0" if scale else "0", _scaled(f"{pair}[0]", scale)
        total = f"reduce({so_far} = {start}, {pair} IN {pairs} | {so_far} + {added})"
        value = _unscaled(total, scale) if function == "sum" else f"toFloat({total}) / size({pairs})"
        return self.terms.finite(f"CASE WHEN size({pairs}) > 0 THEN {value} END")
