"""The repair desk's tools, on made-up records."""

from jev_graph.workflow import State, ToolError

_WARRANTY_MONTHS_LEFT = {"KD-1001": 14, "KD-1002": 0}


def look_up_warranty(serial: str) -> dict[str, int]:
    """How many months of warranty a product has left."""
    if serial not in _WARRANTY_MONTHS_LEFT:
        raise ToolError(f"no product has the serial number {serial}")
    return {"months_left": _WARRANTY_MONTHS_LEFT[serial]}


def book_repair(serial: str, state: State) -> str:
    """Books a repair, and gives its ticket number."""
    state["ticket"] = ticket = f"R-{serial}"
    return ticket
