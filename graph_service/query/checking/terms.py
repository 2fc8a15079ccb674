"""Checks conditions and expressions, which may hold further queries."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from graph_service.query import tree
from graph_service.query.checking import calls, names
from graph_service.query.checking.aggregates import AGGREGATES, Place, aggregate, window
from graph_service.query.checking.matches import MatchChecker, Sight
from graph_service.query.checking.operands import Operand, Reader, Sort, any_item, invalid, mismatch
from graph_service.query.dates import Clock
from graph_service.query.functions import pattern_parts
from graph_service.query.profile import Profile
from graph_service.query.tree import Condition, Constant, Expression, Operator, Query, Select
from jev_graph import InvalidArgumentError
from jev_graph.v1 import query_pb2 as pb
from service_runtime.language.spelling import quote, unknown
from service_runtime.serving.limits import check_limit

_ARITHMETIC: dict[str, Any] = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/"}
_OPERATORS: dict[str, Operator] = {
    "equal": "=",
    "not_equal": "=",
    "less": "<",
    "at_most": "<=",
    "greater": ">",
    "at_least": ">=",
    "contains": "contains",
    "starts_with": "starts_with",
    "ends_with": "ends_with",
}
_END_WORDS = {"src": "from", "dst": "to"}
_LONGEST_PATTERN = 1_000


@dataclass
class TermChecker:
    """`values` checks a sub-query that has one column, which is read as a sort if one is given."""

    profile: Profile
    reader: Reader
    clock: Clock
    names: Iterator[str]
    matches: MatchChecker
    values: Callable[[pb.Query, Sight, Sort | None], tuple[Query, Operand]]

    def order_key(self, operand: Operand) -> Expression:
        if operand.sort == "edge":
            raise mismatch(f"the edge {quote(operand.words)} has no order: order by one of its properties")
        if isinstance(operand.expression, tree.Element):
            return tree.Name(operand.expression.variable)
        if operand.sort != "node":
            return self.reader.ordered(operand)
        node = tree.Variable(next(self.names), operand.labels, size=self.profile.nodes)
        found = tree.Match((node,), (), tree.Compare("=", tree.Element(node.name), operand.expression))
        return tree.ValueOf(Select(found, (tree.Name(node.name),)))

    def condition(self, message: pb.Condition, place: Place) -> Condition:
        if not (kind := message.WhichOneof("kind")):
            raise invalid("a condition is empty, or of a kind that this server does not know")
        part = getattr(message, kind)
        match kind:
            case "all_of" | "any_of" | "none_of":
                if not (tests := tuple(self.condition(each, place) for each in part.conditions)):
                    raise invalid(f"`{kind}` needs at least one condition")
                if kind == "all_of":
                    return tree.all_of(tests)
                either = tests[0] if len(tests) == 1 else tree.AnyOf(tests)
                return either if kind == "any_of" else tree.Not(either)
            case "between":
                return self._between(*(self.operand(each, place) for each in (part.value, part.low, part.high)))
            case "among":
                return self._among(part, place)
            case "missing":
                return tree.Missing(self.reader.key(self.operand(part, place)))
            case "exists":
                where = part.where if part.HasField("where") else None
                return tree.Exists(self.matches.check(part.match, where, place.sight)[0])
            case "labelled":
                if not (labels := names.known_labels(part.labels, self.profile)):
                    raise invalid("`labelled` needs at least one label")
                return tree.Labelled(names.find_node(part.variable, place.sight).variable, labels)
        left, right = self.operand(part.left, place), self.operand(part.right, place)
        if kind == "like":
            return self._like(left, right, part.ignore_case)
        test = self.reader.compare(_OPERATORS[kind], left, right, part.ignore_case)
        return tree.Not(test) if kind == "not_equal" else test

    def _like(self, text: Operand, pattern: Operand, ignore_case: bool) -> Condition:
        if not (isinstance(pattern.expression, Constant) and isinstance(given := pattern.expression.value, str)):
            raise invalid("the pattern of `like` is constant text")
        check_limit("characters of a pattern", len(given), _LONGEST_PATTERN)
        parts = pattern_parts(given.lower() if ignore_case else given)
        plain = "".join(f"\\{sign}" if sign in "%_\\" and not wild else sign for sign, wild in parts)
        value = self.reader.read(text, "text")
        return any_item(text, tree.Like(tree.Lowered(value) if ignore_case else value, plain))

    def _between(self, value: Operand, low: Operand, high: Operand) -> Condition:
        if isinstance(low.expression, Constant) and isinstance(high.expression, Constant):
            # One item of a list must be within both bounds.
            bounds = self.reader.against(">=", value, low), self.reader.against("<=", value, high)
            return any_item(value, tree.all_of(bounds))
        return tree.all_of([self.reader.compare(">=", value, low), self.reader.compare("<=", value, high)])

    def _among(self, message: pb.Among, place: Place) -> Condition:
        operand = self.operand(message.value, place)
        if message.HasField("query") == bool(message.values):
            raise invalid("`among` needs either `values` or a `query`")
        if message.HasField("query"):
            query, _ = self.values(message.query, place.sight, operand.sort)
            if tree.windows([operand.expression]) and tree.free_variables(query):
                raise invalid("a window can be `among` only the rows of a query that uses no outer variable")
            return tree.Within(self.reader.single(operand), query)
        values = [self.operand(value, place) for value in message.values]
        if not all(isinstance(value.expression, Constant) for value in values):
            raise invalid("the `values` of `among` are constants: use `any_of` for others")
        return self.reader.among(operand, values)

    def operand(self, message: pb.Expression, place: Place) -> Operand:
        if not (kind := message.WhichOneof("kind")):
            raise invalid("an expression is empty, or of a kind that this server does not know")
        part = getattr(message, kind)
        match kind:
            case "variable":
                declared = names.find(part, place.sight)
                element, labels = tree.Element(declared.variable), declared.owners if declared.stated else ()
                return Operand(element, "edge" if declared.is_edge else "node", part, labels=labels)
            case "relation":
                return Operand(tree.Relation(names.find_edge(part, place.sight).variable), "text", "relation")
            case "src" | "dst":
                edge = names.find_edge(part, place.sight)
                return Operand(tree.End(edge.variable, kind), "node", _END_WORDS[kind], labels=edge.ends)
            case "property":
                return names.find_property(part.of, part.key, place.sight, self.profile)
            case "name":
                return Operand(tree.Name(names.find_node(part, place.sight).variable), "text", f"{part}.name")
            case "column":
                if part not in place.columns:
                    raise invalid(unknown("column", part, place.columns) if place.columns else "no column is in sight")
                return place.columns[part]
            case "text":
                return Operand(Constant(part, "text"), "text", quote(part))
            case "boolean":
                return Operand(Constant(part, "boolean"), "boolean", str(part).lower())
            case "number" | "integer":
                if not math.isfinite(part):
                    raise invalid(f"{part} is not a finite number")
                number = int(part) if part == int(part) and abs(part) < 2**53 else part
                return Operand(Constant(number, "number"), "number", str(number))
            case "add" | "subtract" | "multiply" | "divide":
                left, right = self.operand(part.left, place), self.operand(part.right, place)
                words = f"{_bracketed(left)} {_ARITHMETIC[kind]} {_bracketed(right)}"
                if kind == "subtract" and any(side.sort == "date" or side.period for side in (left, right)):
                    return Operand(self.reader.days_between(left, right), "number", words)
                sides = (self.reader.single(side, "number") for side in (left, right))
                return Operand(tree.Arithmetic(_ARITHMETIC[kind], *sides), "number", words)
            case "query":
                return self._value_of(part, place)
        return self._computed(kind, part, place)

    def _computed(self, kind: Any, part: Any, place: Place) -> Operand:
        operand = partial(self.operand, place=place)
        if kind in AGGREGATES:
            return aggregate(kind, part, place, self)
        match kind:
            case "window":
                return window(part, place, self)
            case "now":
                return Operand(Constant(self.clock.now, "date"), "date", "now")
            case "period":
                return calls.period(operand(part.of), part.unit, self.reader)
            case "shift":
                return calls.shift(operand(part.of), part.count, part.unit, self.reader)
            case "call":
                return calls.call(part.function, [*map(operand, part.arguments)], self.reader)
            case "cases":
                tests = [self.condition(each.when, place) for each in part.cases]
                values = [operand(each.then) if each.HasField("then") else calls.NULL for each in part.cases]
                values.append(operand(part.otherwise) if part.HasField("otherwise") else calls.NULL)
                return calls.cases(tests, values, self.reader)
            case "metric":
                raise InvalidArgumentError("UNKNOWN_METRIC", f"the graph defines no metric {quote(part.name)}")
        return calls.date_part(kind, operand(part), self.reader)

    def _value_of(self, message: pb.Query, place: Place) -> Operand:
        query, column = self.values(message, place.sight, None)
        if isinstance(query, tree.Paths):
            source = tree.Source(next(self.names), query)
            query = Select(tree.Match(sources=(source,)), (tree.Property(source.name, "0"),), limit=1, cuts_ties=True)
        is_extreme = isinstance(query, Select) and query.limit == 1 and [key.column for key in query.order[:1]] == [0]
        if not isinstance(query, Select) or not (is_extreme or tree.has_one_row(query)):
            raise invalid("this sub-query could give several values: make it an aggregate, or test with `among`")
        return replace(column, expression=tree.ValueOf(query), profile=None)


def _bracketed(operand: Operand) -> str:
    return f"({operand.words})" if isinstance(operand.expression, tree.Arithmetic) else operand.words
