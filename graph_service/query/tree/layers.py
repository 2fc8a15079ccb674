"""Parts a query that has windows in two: the rows that its windows look at, and what is made of those."""

from dataclasses import replace
from typing import Any

from graph_service.query.tree.parts import (
    TRUE,
    Case,
    Cases,
    Compare,
    Condition,
    Constant,
    Expression,
    Not,
    Part,
    Query,
    Select,
)
from graph_service.query.tree.walking import windows

_YES, _NO = Constant(True, "boolean"), Constant(False, "boolean")


def has_windows(select: Select) -> bool:
    return select.qualify != TRUE or bool(windows(select.columns))


def layered(select: Select) -> tuple[Select, Select]:
    """The first has no window. The `columns` and `qualify` of the second are made only of the first's columns."""
    inputs: dict[Expression, None] = {}

    def over_inputs(part: Any) -> Any:
        if isinstance(part, tuple):
            return tuple(map(over_inputs, part))
        if not isinstance(part, Part) or isinstance(part, Constant | Query) or part == TRUE:
            return part
        if isinstance(part, Expression) and not windows([part]):
            inputs[part] = None
            return part
        if isinstance(part, Condition) and not windows([part]):
            return Compare("=", over_inputs(Cases((Case(part, _YES), Case(Not(part), _NO)))), _YES)
        return replace(part, **{name: over_inputs(value) for name, value in part.fields().items()})

    outer = replace(select, columns=over_inputs(select.columns), qualify=over_inputs(select.qualify))
    return Select(select.match, tuple(inputs) or (_YES,), select.keys, select.having), outer
