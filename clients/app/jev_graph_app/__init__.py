"""jev-graph in one process: `explore` for one question, and `Session` for many."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jev_graph_app._session import Session, explore

__all__ = ["Session", "explore"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `jev-graph --help` does not load the services.
    if name in __all__:
        from jev_graph_app import _session

        return getattr(_session, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
