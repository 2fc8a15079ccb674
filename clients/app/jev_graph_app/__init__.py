"""jev-graph in one process: `explore` for one question, `Session` for many, and `open_memory` for an agent's memory."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jev_graph_app._memory import open_memory
    from jev_graph_app._session import Session, explore

__all__ = ["Session", "explore", "open_memory"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `jev-graph --help` does not load the services.
    if name in __all__:
        return getattr(import_module("._memory" if name == "open_memory" else "._session", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
