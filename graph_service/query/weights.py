"""Whether a query is light enough to hand to a database, which has no limit on what it makes of one."""

from math import prod

from graph_service.query import tree
from graph_service.query.tree import Call, Constant, Part

# How many times a statement may write an operand out, for the kinds of part that do so more than once.
_REPEATS = {tree.Shift: 8, tree.Period: 4, tree.DatePart: 4, tree.Seconds: 4}
_CALL_REPEATS = {"round": 3, "remainder": 3, "substring": 6, "power": 8, "sqrt": 2, "number": 3, "replace": 2}
_MOST_COPIES, _MOST_GROWTH = 4_096, 1_000_000
_LONG_TEXT = 10_000


def is_light(query: tree.Query) -> bool:
    """No database's own search for paths goes from both ends within a limit of work."""
    if any(isinstance(part, tree.Paths) for part in tree.walk(query)):
        return False
    calls = [part for part in tree.walk(query) if isinstance(part, Call)]
    return _copies(query) <= _MOST_COPIES and prod(map(_growth, set(calls))) <= _MOST_GROWTH


def _copies(part: Part) -> int:
    own = _CALL_REPEATS.get(part.function, 1) if isinstance(part, Call) else _REPEATS.get(type(part), 1)
    return own * max(map(_copies, part.children), default=1)


def _growth(call: Call) -> float:
    """How many times as long as its longest argument its text can be."""
    if call.function == "replace":
        _, old, new = (len(str(each.value)) if isinstance(each, Constant) else None for each in call.arguments)
        return max((_LONG_TEXT if new is None else new) / (old or 1), 1)
    return sum(not isinstance(each, Constant) for each in call.arguments) if call.function == "concat" else 1
