"""Finds the constants that stand for a question's numbers, in whatever unit the query has them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from explorer_service.answering.verified.constants import Constant, Scalar, Values
from explorer_service.answering.verified.question import Filling, Question
from explorer_service.reading.catalog import Catalog, Field
from explorer_service.reading.grammar.compiling.parts import compared
from explorer_service.reading.grammar.compiling.parts import constant as constant_fields
from jev_graph.v1 import query_pb2 as pb
from service_runtime.language.numbers import Number
from service_runtime.language.units import UNITS, factor

_COUNTS = ("limit", "offset", "most", "count")
_MOST_COUNT = 2**31
_SIGNIFICANT_DIGITS = 15
# They make a percentage, or keep a quotient's fraction, far more often than a question's number.
_USUAL_OPERANDS = (0, 1, 100)
_COMPARING = frozenset("than least most over under above below exactly".split())
_RANKING = frozenset("top bottom first last".split())


@dataclass
class NumberSlot:
    """With no `constants`, only the same number fits. `scale` takes the number to a constant's unit."""

    words: range
    number: Number
    constants: list[Constant]
    catalog: Catalog
    scale: float = 1

    def fill(self, asked: Question, span: range) -> Filling | None:
        old, new = self.number, asked.numbers.get(span)
        if not new or new.ordinal != old.ordinal:
            return None
        units = {old.unit, new.unit}
        # A sum of money is often said without its currency.
        converted = 1.0 if len(units) == 1 or units == {"", "money"} else factor(new.unit, old.unit)
        if converted is None or (new.unscaled is not None and old.unscaled is None and self._measures_length):
            return None
        if (new.value, converted) == (old.value, 1):
            return Filling(span)
        amount = float(f"{new.value * converted * self.scale:.{_SIGNIFICANT_DIGITS}g}")
        values = {each: _written(each, amount, converted) for each in self.constants}
        edits = {constant: Values((value,)) for constant, value in values.items() if value is not None}
        if not edits or len(edits) < len(values):
            return None
        keys = {each: _key_of(each, self.catalog) for each in edits}
        if any(each.refers and not key for each, key in keys.items()):
            return None
        checks = [_has_node(key, edits[each].values[0]) for each, key in keys.items() if key]
        return Filling(span, dict(edits), checks=tuple(checks))

    @property
    def _measures_length(self) -> bool:
        return any(each.field and factor(each.field.unit, "m") for each in self.constants)


def _written(constant: Constant, amount: float, converted: float) -> Scalar | None:
    whole = int(amount) if amount.is_integer() else None
    if constant.role in _COUNTS:
        if whole is None or not 0 < whole < _MOST_COUNT or converted != 1:
            return None
        return whole - 1 if constant.role == "offset" else -whole if str(constant.value).startswith("-") else whole
    if constant.role == "fraction":
        return amount if 0 <= amount <= 1 else None
    if abs(amount) >= 10**_SIGNIFICANT_DIGITS:
        return None
    number = amount if whole is None else whole
    return str(number) if isinstance(constant.value, str) else number


def _key_of(constant: Constant, catalog: Catalog) -> Field | None:
    """The key by which it picks a node."""
    if constant.role not in ("equal", "among"):
        return None
    if constant.refers:
        return catalog.key_field(constant.refers)
    return constant.field if constant.field and constant.field.is_key else None


def _has_node(key: Field, value: Scalar) -> pb.Query:
    """An order that is not there has no total, not even 0."""
    test = compared({"property": {"of": "it", "key": key.name}}, "=", constant_fields(value))
    match = pb.Match(nodes=[pb.Variable(name="it", labels=[key.holder.name])])
    return pb.Query(match=match, where=pb.Condition(**test), yes_no=True)


def _amount(constant: Constant, number: Number, before: set[str]) -> float | None:
    """What a question would call the constant, if it could be this number at all."""
    value, role = constant.value, constant.role
    if isinstance(value, str):
        return int(value) if value.isdecimal() and str(int(value)) == value and constant.test else None
    if (constant.field and constant.field.truths) or (role == "operand" and value in _USUAL_OPERANDS):
        return None
    if role == "limit":
        is_other = number.ordinal or number.unit or before & _COMPARING or (value == 1 and not before & _RANKING)
        return None if is_other else value
    if role == "offset":
        return value + 1 if number.ordinal else None
    return abs(value) if role == "count" else value


def number_slot(taught: Question, span: range, constants: Sequence[Constant], catalog: Catalog) -> NumberSlot:
    number = taught.numbers[span]
    amounts = {each: _amount(each, number, taught.before(span)) for each in constants}
    # Nothing tells the unit of a 0.
    scales = [*filter(None, (factor(number.unit, unit) for unit in UNITS))] if number.value else []
    for scale in dict.fromkeys([1.0, *scales, *([0.01] if number.ordinal else [])]):
        own = [
            constant
            for constant, amount in amounts.items()
            if amount is not None and math.isclose(amount, number.value * scale)
            if (constant.role == "fraction" and scale != 1) or scale == 1 or (constant.test and not number.ordinal)
        ]
        if own:
            is_clear = len({each.about for each in own}) == 1 and (number.value or not number.unit)
            return NumberSlot(span, number, own if is_clear else [], catalog, scale)
    return NumberSlot(span, number, [], catalog)
