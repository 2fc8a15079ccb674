"""Works out what a query groups by."""

from collections.abc import Iterable, Iterator, Sequence

from graph_service.query import tree
from graph_service.query.checking.operands import invalid
from graph_service.query.tree import Expression, Part, free_variables


def is_fixed(expression: Part, keys: Sequence[Expression], local: set[str]) -> bool:
    """Whether it has one value in each group. `local` are the variables that vary within the groups."""
    if expression in keys or not free_variables(expression) & local:
        return True
    if isinstance(expression, tree.Element | tree.Name | tree.Property | tree.ValueOf):
        return all(tree.Element(name) in keys for name in free_variables(expression) & local)
    return all(is_fixed(child, keys, local) for child in tree.children(expression))


def implied_keys(parts: Iterable[Part], keys: Sequence[Expression], local: set[str]) -> Iterator[Expression]:
    """The values outside aggregates that are no keys yet. Each follows from the keys, so it splits no group."""
    for part in parts:
        if part in keys or isinstance(part, tree.Aggregate) or not free_variables(part) & local:
            continue
        if isinstance(part, tree.Exists | tree.Labelled | tree.AnyItem | tree.Select | tree.Combination):
            raise invalid("`having` tests aggregates and what the rows are grouped by: test the rest in `where`")
        if not isinstance(part, Expression) or tree.aggregates([part]):
            yield from implied_keys(tree.children(part), keys, local)
        elif is_fixed(part, keys, local):
            yield part
        else:
            raise invalid("a value beside an aggregate varies within a group: aggregate it, or add it to `group_by`")
