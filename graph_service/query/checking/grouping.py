"""Works out what a query groups by."""

from collections.abc import Iterable, Iterator, Sequence

from graph_service.query import tree
from graph_service.query.checking.operands import invalid
from graph_service.query.tree import Expression, Part, free_variables

_OF_VARIABLES = tree.Element, tree.Name, tree.Relation, tree.End, tree.Property, tree.Labelled, tree.Link


def is_key(column: Expression, local: set[str]) -> bool:
    """Whether the rows are grouped by it, if they are grouped at all."""
    return not (tree.aggregates([column]) or tree.windows([column])) and bool(free_variables(column) & local)


def is_fixed(expression: Part, keys: Sequence[Expression], local: set[str], within: bool = False) -> bool:
    """Whether it has one value wherever the keys have. `local` are the variables that vary from row to row.

    It is `within` a sub-query, whose aggregates are its own.
    """
    if expression in keys:
        return True
    if isinstance(expression, tree.Aggregate | tree.Window) and not within:
        return False
    if isinstance(expression, _OF_VARIABLES):
        return all(tree.Element(name) in keys for name in free_variables(expression) & local)
    within = within or isinstance(expression, tree.Query)
    return all(is_fixed(child, keys, local, within) for child in expression.children)


def implied_keys(parts: Iterable[Part], keys: Sequence[Expression], local: set[str]) -> Iterator[Expression]:
    """The values outside aggregates that are no keys yet. Each follows from the keys, so it splits no group."""
    for part in parts:
        if part in keys or isinstance(part, tree.Aggregate) or not free_variables(part) & local:
            continue
        if isinstance(part, tree.Exists | tree.Labelled | tree.AnyItem | tree.Query):
            raise invalid("a group has only its aggregates and what it is grouped by: test the rest in `where`")
        if not isinstance(part, Expression) or tree.aggregates([part]) or tree.windows([part]):
            yield from implied_keys(part.children, keys, local)
        elif is_fixed(part, keys, local):
            yield part
        else:
            raise invalid("a value beside an aggregate varies within a group: aggregate it, or add it to `group_by`")
