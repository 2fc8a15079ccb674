"""Takes the constants and ids out of a query, so that others of its shape can use its statement."""

from collections.abc import Sequence
from dataclasses import replace

from graph_service.query import tree
from graph_service.stores.relational.layout import DeclinedError
from graph_service.stores.sqlite.layout import id_list

# Half of a surrogate pair, which no label, type or key can hold.
MARK = "\ud800"


class Blanks:
    """`values` gives what each mark stands for."""

    def __init__(self) -> None:
        self._marks: dict[tuple[type, tree.Scalar], str] = {}
        self.values: dict[str, tree.Scalar] = {}

    def _mark(self, value: tree.Scalar) -> str:
        if isinstance(value, str) and "\0" in value:
            raise DeclinedError
        mark = self._marks.setdefault((type(value), value), f"{MARK}{len(self._marks)}")
        self.values[mark] = value
        return mark

    def _ids(self, ids: Sequence[tree.Scalar]) -> tuple[str, ...]:
        """Several become one mark, for their list, and a second that only says so."""
        listed = (self._mark(id_list(map(str, ids))), MARK) if len(ids) > 1 else ()
        return listed or tuple(map(self._mark, ids))

    def blank(self, part: tree.Part) -> tree.Part:
        match part:
            case tree.Constant(value):
                return replace(part, value=self._mark(value))
            case tree.Variable(ids=ids) if ids:
                return replace(part, ids=self._ids(ids))
            case tree.OneOf(tree.Element(), values):
                return replace(part, values=self._ids(values))
            case tree.OneOf(_, values):
                return replace(part, values=tuple(map(self._mark, values)))
        return part
