"""What a reading hands on to the next question: its actions, its constants and its answers."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple
from typing import Literal as OneOf

from pydantic import Base64Bytes, BaseModel, ValidationError

from explorer_service.reading.catalog import Catalog, Item
from explorer_service.reading.grammar.actions import actions_of
from explorer_service.reading.grammar.forms import Form, find, rewritten
from explorer_service.reading.grammar.naming import name_of
from explorer_service.reading.linking.literals import Literal, Match
from jev_graph import InvalidArgumentError, Seed
from jev_graph.v1.query_pb2 import Query
from service_runtime.language.calendar import Period
from service_runtime.language.numbers import Number
from service_runtime.language.spelling import quote

_ANSWERS = "them"


class _Match(BaseModel):
    values: list[bool | int | float | str] = []
    # Each node's name, by its id.
    nodes: dict[str, str] = {}


class _Constant(BaseModel):
    text: str
    number: Number | None = None
    unit: str = ""
    period: Period | None = None
    matches: dict[str, _Match] = {}
    rows: Base64Bytes | None = None


class _Trace(BaseModel):
    version: OneOf[1]
    actions: list[str] = []
    constants: list[_Constant] = []


class Previous(NamedTuple):
    actions: list[str]
    literals: list[Literal]

    @property
    def period(self) -> Period | None:
        return next((each.period for each in self.literals if each.period), None)


def handed_on(form: Form) -> Previous:
    kept = {each: replace(each, words=range(0), inherited=True) for each in find(form, Literal)}
    form = rewritten(form, lambda part: kept[part] if isinstance(part, Literal) else part)
    return Previous([*map(name_of, actions_of(form))], list(kept.values()))


def trace_of(form: Form) -> str:
    """The text that a Reading carries."""
    actions, literals = handed_on(form)
    trace = _Trace(version=1, actions=actions, constants=[*map(_constant, literals)])
    return trace.model_dump_json(exclude_defaults=True)


def _constant(literal: Literal) -> _Constant:
    matches = {
        name_of(item): _Match(values=[*match.values], nodes={seed.node_id: seed.name for seed in match.seeds})
        for item, match in literal.matches.items()
    }
    fields: dict[str, Any] = {name: getattr(literal, name) for name in ("text", "number", "unit", "period")}
    constant = _Constant(**fields, matches=matches)
    return constant.model_copy(update={"rows": literal.rows.SerializeToString()}) if literal.rows else constant


def read_previous(trace: str, query: Query, catalog: Catalog) -> Previous:
    """With no trace, only its answers can be followed."""
    if strange := {label for node in query.match.nodes for label in node.labels} - catalog.kinds.keys():
        message = f"the previous reading does not fit this graph, which has no label {quote(min(strange))}"
        raise InvalidArgumentError("UNKNOWN_LABEL", message)
    items = {name_of(item): item for item in (catalog.anything, *catalog.items)}
    try:
        read = _Trace.model_validate_json(trace) if trace else _Trace(version=1)
        literals = [_literal(each, items) for each in read.constants]
    except (ValidationError, ValueError):
        raise InvalidArgumentError(
            "INVALID_REQUEST", "the previous reading's trace is not one that a result gave"
        ) from None
    return Previous(read.actions, [*literals, *answers_of(query, catalog)])


def _literal(constant: _Constant, items: dict[str, Item]) -> Literal:
    matches = {
        items[name]: Match(
            1, tuple(match.values), tuple(Seed(node, 1, name=said) for node, said in match.nodes.items())
        )
        for name, match in constant.matches.items()
        if name in items
    }
    rows = Query.FromString(constant.rows) if constant.rows else None
    return Literal(constant.text, range(0), constant.number, constant.unit, constant.period, matches, set(), True, rows)


def answers_of(query: Query, catalog: Catalog) -> Iterator[Literal]:
    """A literal for the nodes or the values of its first column, if it lists any."""
    first = query.columns[0].value if query.columns and not query.yes_no else None
    labels = {node.name: node.labels[0] if node.labels else "" for node in query.match.nodes}
    if first is None or not (kind := catalog.kinds.get(labels.get(first.variable or first.property.of, "\0"))):
        return
    if item := kind if first.variable else catalog.fields[kind].get(first.property.key):
        rows = Query()
        rows.CopyFrom(query)
        rows.group_by.extend(
            each.value for each in rows.columns[1:] if query.group_by and each.value.HasField("property")
        )
        del rows.columns[1:]
        yield Literal(_ANSWERS, matches={item: Match(1)}, inherited=True, rows=rows)
