"""The constants of a query, each with what it is compared to, and the way to put others in their places."""

import dataclasses
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from types import MappingProxyType
from typing import Any, NamedTuple, TypeAlias

from explorer_service.reading.catalog import Catalog, Field, Kind
from explorer_service.reading.grammar.compiling.parts import constant as constant_fields
from jev_graph._shared.client import value_text
from jev_graph._shared.wire import inner_messages, parts
from jev_graph.v1 import query_pb2 as pb

Scalar: TypeAlias = str | int | float

_MIRRORED = {"less": "greater", "greater": "less", "at_most": "at_least", "at_least": "at_most"}
EQUALITIES = ("equal", "not_equal", "among")
TEXT_TESTS = ("contains", "starts_with", "ends_with")


@dataclass(frozen=True, eq=False)
class Constant:
    """`role` is its test, read with the constant on the right. Or it is "id", "operand", or the name of its field.

    `holder` is the message that holds it, or for an id the list, and `slot` its field or place there. `labels`
    are those of the variable that it is tested against, and `refers` is what a foreign key leads to.
    Constants of one `group` are in one conjunction.
    """

    value: Scalar
    role: str
    holder: Any
    slot: str | int = ""
    test: pb.Condition | None = None
    against: pb.Expression = dataclasses.field(default_factory=pb.Expression)
    group: object = None
    labels: tuple[str, ...] = ()
    field: Field | None = None
    refers: Kind | None = None

    @property
    def variable(self) -> str:
        """The one whose id, name or property it is tested against."""
        own = (part.variable or part.name or part.property.of for part in _expressions(self.against))
        found = set(filter(None, own))
        return found.pop() if len(found) == 1 else ""

    @property
    def about(self) -> tuple[str, ...]:
        """Equal for constants that bound one thing, under whatever variables."""
        if not self.test:
            return (self.role,)
        return tuple(part.property.key or part.WhichOneof("kind") or "" for part in _expressions(self.against))


class Values(NamedTuple):
    """Any of these, in a constant's place."""

    values: tuple[Scalar, ...]


class Nodes(NamedTuple):
    """In place of a test of a node's name or key, a test of which node it is."""

    ids: tuple[str, ...]


class Range(NamedTuple):
    """In place of an equality. With `of_date`, it tests the date that the other side is a part of."""

    low: Scalar
    high: Scalar
    of_date: bool


Edit: TypeAlias = Values | Nodes | Range
Edits: TypeAlias = dict[Constant, Edit]
_Scope: TypeAlias = Mapping[str, tuple[str, ...]]


def _expressions(message: Any) -> Iterator[pb.Expression]:
    return (part for part in parts(message) if isinstance(part, pb.Expression))


def _value(expression: pb.Expression) -> Scalar | None:
    kind = expression.WhichOneof("kind")
    value = getattr(expression, kind) if kind in ("text", "number", "integer") else None
    return int(value) if isinstance(value, float) and value.is_integer() else value


def constants_of(
    message: Any, catalog: Catalog, scope: _Scope = MappingProxyType({}), group: object = None
) -> Iterator[Constant]:
    if isinstance(message, pb.Query | pb.SubMatch):
        own = {node.name: tuple(node.labels) for node in message.match.nodes}
        scope = {**scope, **own, **{step.edge: tuple(step.types) for step in message.match.steps if step.edge}}
    yield from _own(message)
    tested = list(_tested(message, group or message)) if isinstance(message, pb.Condition) else []
    yield from (_described(each, catalog, scope) for each in tested)
    if tested:
        inner = [each for each in inner_messages(next(inner_messages(message))) if not _is_constant(each)]
    else:
        inner = list(inner_messages(message))
    joins = isinstance(message, pb.Condition) and message.HasField("all_of")
    group = (group or message) if joins else group if isinstance(message, pb.Conditions) else None
    for each in inner:
        if isinstance(each, pb.Expression) and (value := _value(each)) is not None:
            yield Constant(value, "operand", each, against=_beside(each, message))
        else:
            yield from constants_of(each, catalog, scope, group)


def _is_constant(message: Any) -> bool:
    return isinstance(message, pb.Expression) and _value(message) is not None


def _beside(operand: pb.Expression, message: Any) -> pb.Expression:
    if isinstance(message, pb.Operands):
        return message.right if operand == message.left else message.left
    return pb.Expression()


def _own(message: Any) -> Iterator[Constant]:
    """Those that are no expressions."""
    for field, value in message.ListFields():
        if field.name in ("ids", "start_ids", "end_ids"):
            labels = tuple(getattr(message, "labels", ()))
            yield from (Constant(each, "id", value, place, labels=labels) for place, each in enumerate(value))
        elif field.name in ("limit", "offset", "fraction", "most", "count") and not field.message_type:
            yield Constant(value, field.name, message, field.name)


def _tested(test: pb.Condition, group: object) -> Iterator[Constant]:
    kind = test.WhichOneof("kind") or ""
    sides: list[tuple[str, pb.Expression, pb.Expression]] = []
    if kind == "between":
        sides = [("at_least", test.between.value, test.between.low), ("at_most", test.between.value, test.between.high)]
    elif kind == "among":
        sides = [(kind, test.among.value, each) for each in test.among.values]
    elif kind and isinstance(both := getattr(test, kind), pb.Comparison):
        sides = [(kind, both.left, both.right), (_MIRRORED.get(kind, kind), both.right, both.left)]
    for role, against, holder in sides:
        if (value := _value(holder)) is not None and not _is_constant(against):
            yield Constant(value, role, holder, "", test, against, group)


def _described(constant: Constant, catalog: Catalog, scope: _Scope) -> Constant:
    labels, against = scope.get(constant.variable, ()), constant.against
    while against.call.function in ("trim", "lower", "upper"):
        against = against.call.arguments[0]
    holders = (catalog.kinds.get(label) or catalog.relations.get(label) for label in labels or [""])
    fields = (catalog.fields[holder].get(against.property.key) for holder in holders if holder)
    refers = (catalog.referred(label, against.property.key) for label in labels)
    return replace(
        constant, labels=labels, field=next(filter(None, fields), None), refers=next(filter(None, refers), None)
    )


def _expression(value: Scalar | datetime) -> pb.Expression:
    return pb.Expression(**constant_fields(value))


def _among(test: pb.Condition, value: pb.Expression, values: tuple[Scalar, ...]) -> None:
    listed = [*map(_expression, values)]
    new = pb.Condition(among=pb.Among(value=value, values=listed))
    if not listed[1:]:
        new = pb.Condition(equal=pb.Comparison(left=value, right=listed[0]))
    test.CopyFrom(pb.Condition(none_of=pb.Conditions(conditions=[new])) if test.HasField("not_equal") else new)


def put(constant: Constant, edit: Edit) -> None:
    """Changes the query that the constant is of."""
    test, against = constant.test, constant.against
    match edit:
        case Nodes(ids) if test:
            _among(test, pb.Expression(variable=constant.variable), ids)
        case Range(low, high, of_date) if test:
            date = against.year if against.HasField("year") else against.period.of
            bounds = pb.Between(value=date if of_date else against, low=_expression(low), high=_expression(high))
            test.CopyFrom(pb.Condition(between=bounds))
        case Values(values) if constant.role == "id":
            constant.holder[constant.slot] = values[0]
            constant.holder.extend(values[1:])
        case Values(values) if isinstance(constant.slot, str) and constant.slot:
            setattr(constant.holder, constant.slot, values[0])
        case Values(values) if test and values[1:] and constant.role in ("equal", "not_equal"):
            _among(test, against, values)
        case Values(values):
            constant.holder.CopyFrom(_expression(values[0]))
            if test and constant.role == "among":
                test.among.values.extend(map(_expression, values[1:]))


def rename_columns(query: pb.Query, edits: Edits) -> None:
    """A heading such as "sales_2023" must not outlive its constant."""
    new = {
        value_text(constant.value).casefold(): value_text(edit.values[0] if isinstance(edit, Values) else edit[0])
        for constant, edit in edits.items()
        if not isinstance(edit, Nodes)
    }
    if not (new := {old: text for old, text in new.items() if old}):
        return
    olds = re.compile(rf"(?<![^\W_])(?:{'|'.join(map(re.escape, new))})(?![^\W_])", re.IGNORECASE)
    headings = {
        each.name: olds.sub(lambda old: new.get(old[0].casefold(), old[0]), each.name) for each in query.columns
    }
    if len({*headings.values()}) == len(headings):
        for column in query.columns:
            column.name = headings[column.name]
        for part in (part for each in (query.having, query.qualify, *query.order_by) for part in _expressions(each)):
            if part.column in headings and part.column:
                part.column = headings[part.column]


def has_now(query: pb.Query) -> bool:
    return any(part.HasField("now") for part in _expressions(query))


def fix_now(query: pb.Query, now: datetime) -> None:
    """A reading's query means the same on any later day."""
    for part in [part for part in _expressions(query) if part.HasField("now")]:
        part.shift.CopyFrom(pb.Shift(of=pb.Expression(text=f"{now:%Y-%m-%dT%H:%M:%S}"), unit=pb.TIME_UNIT_SECOND))
