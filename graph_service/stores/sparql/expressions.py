"""Expressions and conditions as SPARQL."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from graph_service.query import tree
from graph_service.query.tree import Part
from graph_service.stores.sparql import calls, patterns, terms
from graph_service.stores.sparql.terms import MISSING
from graph_service.stores.sparql.vocabulary import DeclinedError, Vocabulary

Inner: TypeAlias = tree.Exists | tree.ValueOf | tree.Within

_FUNCTIONS = {"contains": "CONTAINS", "starts_with": "STRSTARTS", "ends_with": "STRENDS"}
# An expression cannot name a value, so each level of arithmetic repeats its operands.
_MOST_CHARACTERS = 100_000


def kind_of(expression: tree.Expression | None) -> str:
    """A stored property is of "any" kind."""
    match expression:
        case tree.Constant(kind=kind) | tree.Typed(kind=kind) | tree.Null(kind=kind) | tree.Call(kind=kind):
            return kind
        case tree.Element():
            return "element"
        case tree.Property():
            return "any"
        case tree.Name() | tree.Lowered() | tree.Period():
            return "text"
        case tree.Cases(cases, otherwise):
            values = [*(case.then for case in cases), otherwise or cases[0].then]
            return kind_of(next((each for each in values if not isinstance(each, tree.Null)), values[0]))
        case tree.Aggregate("least" | "greatest", operand):
            return kind_of(operand)
        case tree.ValueOf(query):
            return kind_of(query.columns[0])
    return "number"


@dataclass(frozen=True)
class Expressions:
    """`inner` compiles a sub-query. `slots` are the parts whose values are at hand, such as a group's keys.

    `nodes` has the term to use in a pattern for each node in sight.
    """

    vocabulary: Vocabulary
    names: Iterator[str]
    edges: Collection[str]
    inner: Callable[[Inner, "Expressions"], str]
    nodes: Mapping[str, str] = field(default_factory=dict)
    slots: Mapping[Part, str] = field(default_factory=dict)

    def holding(self, slots: Mapping[Part, str]) -> "Expressions":
        return replace(self, slots={**self.slots, **slots})

    def of(self, part: Part) -> str:
        if part in self.slots:
            return self.slots[part]
        text = self._value(part) if isinstance(part, tree.Expression) else self._truth(part)
        if isinstance(part, tree.Arithmetic | tree.Call) and len(text) > _MOST_CHARACTERS:
            raise DeclinedError
        return text

    def _value(self, part: tree.Expression) -> str:
        match part:
            case tree.Constant(value):
                return terms.constant(value)
            case tree.Element(variable):
                return f"?{variable}"
            case tree.Property(variable) if variable in self.edges:
                return MISSING
            case tree.Typed(stored):
                return terms.typed(self.of(stored), part)
            case tree.Lowered(operand):
                return f"LCASE({self.of(operand)})"
            case tree.Arithmetic(sign, left, right):
                return terms.arithmetic(sign, self.of(left), self.of(right))
            case tree.DatePart(name, operand):
                return calls.date_part(name, self.of(operand))
            case tree.Period(unit, operand):
                return calls.period(unit, self.of(operand))
            case tree.Call(_, arguments):
                return calls.call(part, [*map(self.of, arguments)])
            case tree.Cases((first, *others), otherwise):
                rest = tree.Cases(tuple(others), otherwise) if others else otherwise
                test = f"COALESCE({self.of(first.when)}, false)"
                return f"IF({test}, {self.of(first.then)}, {self.of(rest) if rest else MISSING})"
            case tree.Null():
                return MISSING
            case tree.ValueOf():
                return self.inner(part, self)
        # A name, or a property with several values, which has no slot.
        raise DeclinedError

    def _truth(self, part: Part) -> str:
        match part:
            case tree.AllOf(conditions):
                return f"({' && '.join(map(self.of, conditions)) or 'true'})"
            case tree.AnyOf(conditions):
                return f"({' || '.join(map(self.of, conditions)) or 'false'})"
            case tree.Not(condition):
                return f"(!{self.of(condition)})"
            case tree.Compare(sign, left, right) if sign in _FUNCTIONS:
                return f"{_FUNCTIONS[sign]}({self.of(left)}, {self.of(right)})"
            case tree.Compare("=", left, right) if kind_of(left) == "element":
                # An optimiser may take a variable to equal itself, even where it is unbound.
                return f"(STR({self.of(left)}) = STR({self.of(right)}))"
            case tree.Compare(sign, left, right):
                return f"({self.of(left)} {sign} {self.of(right)})"
            case tree.OneOf(operand, values) if kind_of(operand) == "element":
                return patterns.among(self.of(operand), [*map(str, values)])
            case tree.OneOf(operand, values):
                return f"({self.of(operand)} IN ({', '.join(map(terms.constant, values))}))"
            case tree.Like(operand, pattern):
                return calls.like(self.of(operand), pattern)
            case tree.Missing(operand):
                return terms.is_missing(self.of(operand))
            case tree.Labelled(variable, labels):
                return patterns.labelled(self.nodes[variable], labels, self.vocabulary)
            case tree.Exists() | tree.Within():
                return self.inner(part, self)
            case tree.AnyItem(in_text=False):
                return self._any_item(part)
        raise DeclinedError

    def _any_item(self, part: tree.AnyItem) -> str:
        """The condition compares the property, so it is unknown if there are no items."""
        stored, term = part.property, next(self.names)
        if stored in self.slots or stored.variable in self.edges:
            return self.of(part.condition)
        items = patterns.literals(self.nodes[stored.variable], stored.key, term, self.vocabulary)
        test = self.holding({stored: terms.stored(term, self.vocabulary.literals[stored.key])}).of(part.condition)
        all_fail = f"EXISTS {{ {items} }} && NOT EXISTS {{ {items} FILTER(COALESCE({test}, true)) }}"
        return f"IF(EXISTS {{ {items} FILTER({test}) }}, true, IF({all_fail}, false, {MISSING}))"
